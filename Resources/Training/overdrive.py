"""Trains the overdrive on a simulated circuit, writes it, and prints its error on held-out audio."""

import numpy as np
import torch
from scipy import signal
from signals import RATE, Audio, Random, clips
from torch import Tensor, nn
from torch.nn import functional
from training import error_db, export, fit

STEPS = 12_000
CLIP_SAMPLES = 4096
SETTLING_SAMPLES = 128


def circuit(volts: Audio, drive: Audio) -> Audio:
    """A non-inverting op-amp stage with two diodes across its feedback, then a tone filter.

    `volts` is [clips, samples] and `drive` is [clips]. The stage is solved by backward Euler and Newton's method.
    """
    oversampling = 4
    rate = RATE * oversampling
    ground_ohms, ground_farads = 4.7e3, 47e-9
    feedback_ohms, feedback_farads = 10e3 * 50**drive, 100e-12
    saturation_amps, thermal_volts = 2.5e-9, 0.045
    tone_hertz, output_level = 3400, 0.4

    fine = signal.resample_poly(volts, oversampling, 1, axis=1)
    branch = signal.bilinear([ground_farads, 0], [ground_ohms * ground_farads, 1], rate)
    conductance = feedback_farads * rate + 1 / feedback_ohms
    across = np.zeros(len(volts))
    for step, branch_amps in enumerate(signal.lfilter(*branch, fine).T):
        amps = branch_amps + feedback_farads * rate * across
        size = np.abs(amps)
        # Starting from above, Newton's method cannot overshoot on this convex curve.
        guess = np.minimum(size / conductance, thermal_volts * np.arcsinh(size / (2 * saturation_amps)))
        for _ in range(4):
            excess = conductance * guess + 2 * saturation_amps * np.sinh(guess / thermal_volts) - size
            guess -= excess / (conductance + 2 * saturation_amps / thermal_volts * np.cosh(guess / thermal_volts))
        across = np.sign(amps) * guess
        fine[:, step] += across
    toned = signal.lfilter(*signal.butter(1, tone_hertz, fs=rate), fine)
    return np.asarray(output_level * signal.resample_poly(toned, 1, oversampling, axis=1))


def causal(convolution: nn.Conv1d, x: Tensor) -> Tensor:
    y: Tensor = convolution(functional.pad(x, ((convolution.kernel_size[0] - 1) * convolution.dilation[0], 0)))
    return y


class Overdrive(nn.Module):
    """Filters, gains set by the knob, and tanh layers. With no biases, silence gives silence at any drive."""

    def __init__(self, channels: int = 8) -> None:
        super().__init__()
        self.emphasis = nn.Conv1d(1, channels, 48, bias=False)
        self.log_gain = nn.Linear(1, channels)
        self.layers = nn.ModuleList(nn.Conv1d(channels, channels, 3, dilation=d, bias=False) for d in (1, 2, 1))
        self.tone = nn.Conv1d(channels + 1, 1, 16, bias=False)
        with torch.no_grad():
            # High-passes with spread corners and gains, and a low-pass: random filters train far more slowly.
            poles = torch.linspace(0.88, 0.92, channels)[:, None]
            self.emphasis.weight[:, 0] = -(1 - poles) * poles ** torch.arange(47, -1, -1)
            self.emphasis.weight[:, 0, -1] += 1
            self.log_gain.weight.fill_(3)
            self.log_gain.bias.copy_(torch.linspace(-1.5, 2.5, channels))
            self.tone.weight[:] = 0.01 * 0.64 ** torch.arange(15, -1, -1)
            self.tone.weight[:, -1] *= 14

    def forward(self, audio: Tensor, drive: Tensor) -> Tensor:
        x = torch.tanh(causal(self.emphasis, audio) * torch.exp(self.log_gain(drive)).unsqueeze(-1))
        for layer in self.layers:
            assert isinstance(layer, nn.Conv1d)
            x = x + torch.tanh(causal(layer, x))
        return causal(self.tone, torch.cat([x, audio], dim=1))


def examples(random: Random, drive: Audio) -> tuple[Tensor, Tensor, Tensor]:
    """Input, knob and the circuit's output, with peaks from -40 to +3 dB."""
    dry = clips(random, len(drive), CLIP_SAMPLES) * 10 ** (random.uniform(-40, 3, (len(drive), 1)) / 20)
    audio, knob, wet = (torch.tensor(x, dtype=torch.float32).unsqueeze(1) for x in (dry, drive, circuit(dry, drive)))
    return audio, knob, wet


def main() -> None:
    random = np.random.default_rng(1)
    model = Overdrive()

    def errors(audio: Tensor, knob: Tensor, wet: Tensor) -> Tensor:
        return error_db(model(audio, knob)[..., SETTLING_SAMPLES:], wet[..., SETTLING_SAMPLES:])

    data = examples(random, random.uniform(-0.05, 1.05, 1024))

    def batch_loss() -> Tensor:
        chosen = torch.randint(len(data[0]), (8,))
        return torch.pow(10, errors(*(x[chosen] for x in data)) / 20).mean()

    fit(model, batch_loss, STEPS, 2e-3)
    knob = {"input": "drive", "index": 0, "name": "Drive", "min": 0, "max": 1, "default": 0.5}
    export(model, "overdrive", {"audio": data[0][:1], "drive": data[1][:1]}, {"knobs": [knob]})
    for drive in (0, 0.5, 1):
        held_out = errors(*examples(np.random.default_rng(2), np.full(200, drive)))
        print(f"drive {drive}: error-to-signal ratio {held_out.mean():.1f} dB, worst clip {held_out.max():.1f} dB")


if __name__ == "__main__":
    main()
