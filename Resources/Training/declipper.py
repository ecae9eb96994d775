"""Trains the declipper, writes it, and prints what it gains on held-out audio."""

import numpy as np
import torch
from scipy import signal
from signals import Audio, clips
from torch import Tensor, nn
from torch.nn import functional
from training import error_db, export, fit

STEPS = 9_000
CLIP_SAMPLES = 4096
MIDDLE = slice(256, -128)  # away from the padding at a clip's ends


class Declipper(nn.Module):
    """Raises samples that lie near the recent peak, by an amount read from both sides of them.

    The network sees the signal divided by that peak, so any clipping level will do, and silence stays silent.
    """

    def __init__(self, channels: int = 16) -> None:
        super().__init__()
        self.slope = nn.Conv1d(1, 3, 3, padding=1, bias=False)
        self.entry = nn.Conv1d(5, channels, 1)
        dilations = (1, 2, 4, 8, 16, 32, 48, 12, 3, 1)
        self.layers = nn.ModuleList(nn.Conv1d(channels, channels, 3, padding=d, dilation=d) for d in dilations)
        self.exit = nn.Conv1d(channels, 1, 1)
        with torch.no_grad():
            self.exit.weight *= 0.05
            self.exit.bias = nn.Parameter(torch.zeros(1))
            self.slope.weight[:, 0] = torch.tensor([[-3, 0, 3], [-40, 40, 0], [0, -1000, 1000]])
        self.slope.requires_grad_(False)

    def forward(self, audio: Tensor) -> Tensor:
        peak = functional.pad(audio.abs(), (511, 0))
        for dilation in (1, 8, 64):
            peak = functional.max_pool1d(peak, 8, stride=1, dilation=dilation)
        peak = peak + 1e-6
        level = audio / peak
        nearness = functional.relu(level.abs() * 8 - 7)
        slopes = torch.tanh(self.slope(audio) / peak).abs()
        x = self.entry(torch.cat([level.abs(), nearness, slopes], dim=1))
        for layer in self.layers:
            x = x + functional.leaky_relu(layer(x), 0.1)
        restored: Tensor = audio + audio * nearness * self.exit(x)
        return restored


def clipped(clean: Audio, ceiling: Audio | float, resampled: bool) -> Tensor:
    """With `resampled`, the clipping happens at 44.1 kHz, which leaves ripples on the flat tops."""
    if not resampled:
        return as_batch(np.clip(clean, -ceiling, ceiling))
    slower = signal.resample_poly(clean, 147, 160, axis=1)
    lost = signal.resample_poly(np.clip(slower, -ceiling, ceiling) - slower, 160, 147, axis=1)
    return as_batch(clean + lost[:, :CLIP_SAMPLES])


def as_batch(audio: Audio) -> Tensor:
    return torch.tensor(audio, dtype=torch.float32).unsqueeze(1)


def main() -> None:
    random = np.random.default_rng(1)
    model = Declipper()
    clean = clips(random, 2048, CLIP_SAMPLES)
    # A ceiling above 1 clips nothing, which teaches the network to leave clean audio alone.
    ceilings = np.where(random.random((len(clean), 1)) < 0.2, 2, random.uniform(0.2, 0.9, (len(clean), 1)))
    damaged = torch.cat([clipped(clean, ceilings, resampled) for resampled in (False, True)])
    truth = as_batch(clean).repeat(2, 1, 1)

    def batch_loss() -> Tensor:
        chosen = torch.randint(len(truth), (8,))
        start = int(random.integers(CLIP_SAMPLES // 2))
        given, wanted = (x[chosen, :, start : start + CLIP_SAMPLES // 2] for x in (damaged, truth))
        return error_db(model(given)[..., MIDDLE], wanted[..., MIDDLE], floor=1e-4).mean()

    fit(model, batch_loss, STEPS, 3e-3)
    export(model, "declipper", {"audio": damaged[:1]}, {})

    held_out = clips(np.random.default_rng(2), 200, CLIP_SAMPLES)
    for ceiling, resampled in ((0.7, False), (0.5, False), (0.3, False), (0.5, True), (2, False)):
        given, wanted = clipped(held_out, ceiling, resampled), as_batch(held_out)[..., MIDDLE]
        with torch.no_grad():
            before, after = (-error_db(x[..., MIDDLE], wanted).median() for x in (given, model(given)))
        print(f"ceiling {ceiling}, resampled {resampled}: signal-to-distortion ratio {before:.1f} -> {after:.1f} dB")


if __name__ == "__main__":
    main()
