"""Exports small networks of the kinds that people train, for ExportTests.cpp.

Needs PyTorch, onnx and onnxscript; the tests need only the files that it writes. Each file also holds an input
of another length than the export's, PyTorch's output for it, and the least latency that is possible.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

EXPORTED_SAMPLES, TEST_SAMPLES, LONGEST_PERIOD = 192, 240, 16


class Net(nn.Module):
    """A function of the audio and of some layers."""

    def __init__(self, function: Callable[..., Tensor], *layers: nn.Module) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, *self.layers)


def padded_unet() -> nn.Module:
    """Pads to a length that its strides divide, and crops again."""

    def run(x: Tensor, down: nn.Module, lstm: nn.Module, up: nn.Module) -> Tensor:
        length = x.shape[-1]
        skip = functional.glu(down(functional.pad(x, (0, (length - 5) // 4 * 4 + 8 - length))), 1)
        return up(skip + lstm(skip.permute(2, 0, 1))[0].permute(1, 2, 0))[..., :length]

    return Net(run, nn.Conv1d(1, 4, 8, 4), nn.LSTM(2, 2), nn.ConvTranspose1d(2, 1, 8, 4))


def cumulative_norm() -> nn.Module:
    def norm(x: Tensor) -> Tensor:
        counts = torch.arange(3, 3 * (x.shape[2] + 1), 3).to(x.dtype)
        return x / (x.pow(2).sum(1, keepdim=True).cumsum(2) / counts + 0.01).sqrt()

    return nn.Sequential(nn.Conv1d(1, 3, 4, 4), Net(norm), nn.ConvTranspose1d(3, 1, 4, 4))


def shuffle() -> nn.Module:
    """Folds time into channels and back, negating every other frame of some as a filter bank does."""

    def run(x: Tensor, conv: nn.Module) -> Tensor:
        bands = conv(x.view(1, -1, 4).transpose(1, 2))
        signs = torch.ones_like(bands)
        signs[:, 1::2, ::2] = -1
        return functional.gelu(bands * signs).transpose(1, 2).reshape(1, 1, -1)

    return Net(run, nn.utils.parametrizations.weight_norm(nn.Conv1d(4, 4, 3, padding=1)))


def interpolation() -> nn.Module:
    down = nn.AvgPool1d(6, 4, 1, count_include_pad=False)
    return nn.Sequential(nn.Conv1d(1, 2, 1), down, nn.Upsample(scale_factor=4, mode="linear"), nn.Conv1d(2, 1, 1))


def emphasis() -> nn.Module:
    def run(x: Tensor, conv: nn.Module) -> Tensor:
        y = torch.cat([x[..., :1], x[..., 1:] - 0.9 * x[..., :-1]], -1)
        y[..., 1:] += x[..., :-1] * x[..., 1:]
        return conv(torch.cat([y[..., :1].repeat(1, 1, 2), y, y[..., -1:]], -1))

    return Net(run, nn.Conv1d(1, 1, 4))


def band_attention() -> nn.Module:
    """Attends across the bands of each frame, and writes the result by index."""

    def run(x: Tensor, analysis: nn.Module, attention: nn.Module, synthesis: nn.Module) -> Tensor:
        bands = analysis(x).view(3, 4, -1).permute(0, 2, 1)
        y = attention(bands, bands, bands, need_weights=False)[0].clone()
        y[..., 0] = bands[..., 1]
        return synthesis(y.permute(0, 2, 1).reshape(1, 12, -1))

    return Net(run, nn.Conv1d(1, 12, 4, 4), nn.MultiheadAttention(4, 2), nn.ConvTranspose1d(12, 1, 4, 4))


def overlap_add() -> nn.Module:
    def run(x: Tensor, linear: nn.Module) -> Tensor:
        frames = linear(x[0].unfold(1, 8, 4)).transpose(1, 2)
        return functional.fold(frames, (1, frames.shape[2] * 4 + 4), (1, 8), stride=(1, 4))[0]

    return Net(run, nn.Linear(8, 8))


def spectral_gate() -> nn.Module:
    def run(x: Tensor, synthesis: nn.Module) -> Tensor:
        window = torch.hann_window(8, dtype=x.dtype) + 0.1
        spectrum = torch.stft(x[0], 8, 4, window=window, pad_mode="constant", return_complex=False)
        return synthesis(torch.cat([spectrum[..., 0], spectrum[..., 1].tanh()], 1))

    return Net(run, nn.ConvTranspose1d(10, 1, 8, 4, 4))


class Follower(nn.Module):
    """Loops over the samples twice: by index into a tensor, and from one list to another."""

    def forward(self, x: Tensor) -> Tensor:
        levels, level = torch.zeros_like(x), torch.zeros(1, 1)
        for t in range(x.size(2)):
            level = 0.9 * level + x[:, :, t].abs().float()
            levels[:, :, t] = level
        outputs, last = [], torch.zeros(1, 1)
        for sample in (x / (1 + levels)).unbind(2):
            last = torch.tanh(0.5 * last + sample.float())
            outputs.append(last)
        return torch.stack(outputs, 2)


def unpadded_wavenet() -> nn.Module:
    """Pads once, at the input, and crops each residual and skip."""

    def run(x: Tensor, widen: nn.Module, head: nn.Module, *layers: nn.Module) -> Tensor:
        length, skips = x.shape[-1], []
        x = widen(functional.pad(x, (14, 0)))
        for layer in layers:
            z = torch.tanh(layer(x))
            skips.append(z[..., -length:])
            x = x[..., -z.shape[-1] :] + z
        return head(sum(skips))

    return Net(run, nn.Conv1d(1, 3, 1), nn.Conv1d(3, 1, 1), *(nn.Conv1d(3, 3, 3, dilation=d) for d in (1, 2, 4)))


def codec() -> nn.Module:
    return nn.Sequential(nn.Conv1d(1, 16, 8, 4, 2), nn.ELU(), nn.ConvTranspose1d(16, 1, 8, 4, 2))


@dataclass
class Export:
    name: str
    dynamo: bool = False
    fixed_length: bool = False
    opset: int = 17
    dtype: torch.dtype = torch.float32
    external: bool = False


SCRIPT, FIXED = Export("script"), Export("script-fixed", fixed_length=True)
DYNAMO = Export("dynamo", dynamo=True, opset=20)
DYNAMO_FIXED = Export("dynamo-fixed", dynamo=True, fixed_length=True, opset=23)
EXPORTS: dict[Callable[[], nn.Module], list[Export]] = {
    padded_unet: [Export("opset11", opset=11)],
    cumulative_norm: [SCRIPT, FIXED],
    shuffle: [SCRIPT, DYNAMO_FIXED],
    interpolation: [FIXED, DYNAMO, DYNAMO_FIXED],
    emphasis: [FIXED, DYNAMO],
    band_attention: [SCRIPT, DYNAMO, DYNAMO_FIXED],
    overlap_add: [DYNAMO, DYNAMO_FIXED],
    spectral_gate: [SCRIPT],
    unpadded_wavenet: [SCRIPT],
    Follower: [SCRIPT],
    codec: [
        Export("opset9", opset=9),
        Export("float16", dtype=torch.float16),
        Export("float64", dtype=torch.float64),
        Export("external", dynamo=True, opset=20, external=True),
    ],
}


def least_latency(net: nn.Module) -> int:
    """Changes the input from one sample on, and finds the first output that notices."""
    x = torch.randn(1, 1, TEST_SAMPLES, dtype=torch.float64)
    leads = [0]
    for start in range(100, 100 + LONGEST_PERIOD):
        changed = torch.cat([x[..., :start], x[..., start:] + 1], -1)
        leads.append(start - int((net(changed) != net(x)).flatten().nonzero()[0]))
    return max(leads)


def remove_notes(graph: onnx.GraphProto) -> None:
    """The exporters record stack traces and local paths."""
    del graph.value_info[:], graph.metadata_props[:]
    for item in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
        item.doc_string = ""
    for node in graph.node:
        node.name = ""
        for attribute in node.attribute:
            if attribute.HasField("g"):
                remove_notes(attribute.g)


@torch.no_grad()
def write(make: Callable[[], nn.Module], export: Export) -> None:
    torch.manual_seed(1)
    net = make().eval().to(export.dtype)
    path = Path(__file__).with_name(f"{make.__name__.lower().replace('_', '-')}-{export.name}.onnx")
    example = (torch.randn(1, 1, EXPORTED_SAMPLES).to(export.dtype),)
    any_length = not export.fixed_length
    torch.onnx.export(
        torch.jit.script(net) if isinstance(net, Follower) else net,
        example,
        path,
        input_names=["audio"],
        opset_version=export.opset,
        dynamo=export.dynamo,
        external_data=False,
        dynamic_shapes=({2: torch.export.Dim.DYNAMIC},) if any_length and export.dynamo else None,
        dynamic_axes={"audio": {2: "time"}} if any_length and not export.dynamo else None,
    )
    exact = copy.deepcopy(net).double()
    x = torch.randn(1, 1, TEST_SAMPLES) / 2
    facts = {"test_input": x, "test_output": exact(x.double()), "test_latency": torch.tensor(least_latency(exact))}
    model = onnx.load(path)
    remove_notes(model.graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(t.float().numpy(), n) for n, t in facts.items())
    weights = path.with_suffix(".onnx.data")
    weights.unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=export.external, location=weights.name, size_threshold=256)


if __name__ == "__main__":
    for maker, exports in EXPORTS.items():
        for each in exports:
            write(maker, each)
