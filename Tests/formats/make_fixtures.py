"""Writes small captures with random weights. Each holds, under "reference", what PyTorch computes for it."""

import json
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Json = dict[str, Any]
Module = TypeVar("Module", bound=nn.Module)

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
torch.set_grad_enabled(False)


def random(*shape: int) -> Tensor:
    """Multiples of 1/64, which are short to write and exact in float32."""
    return torch.randint(-48, 49, shape) / 64


AUDIO = random(1, 12)


def randomised(module: Module) -> Module:
    for parameter in module.parameters():
        parameter.copy_(random(*parameter.shape))
    return module


def causal(x: Tensor, weight: Tensor, bias: Tensor | None, dilation: int = 1, groups: int = 1) -> Tensor:
    padded = functional.pad(x, ((weight.shape[2] - 1) * dilation, 0))
    return functional.conv1d(padded, weight, bias, dilation=dilation, groups=groups)


def reference(output: Tensor, **settings: object) -> Json:
    return {"input": AUDIO[0].tolist(), "output": output.flatten().round(decimals=8).tolist(), **settings}


def write(name: str, file: Json, *references: Json) -> None:
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in {**file, "reference": references}.items()]
    (Path(__file__).parent / "Fixtures" / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


class Nam:
    """Makes weights in the order in which a .nam file lists them."""

    def __init__(self) -> None:
        self.weights: list[float] = []

    def keep(self, tensor: Tensor) -> Tensor:
        self.weights += tensor.flatten().tolist()
        return tensor

    def conv(self, x: Tensor, out: int, taps: int = 1, bias: bool = True, dilation: int = 1, groups: int = 1) -> Tensor:
        weight = self.keep(random(out, len(x) // groups, taps))
        return causal(x, weight, self.keep(random(out)) if bias else None, dilation, groups)

    def file(self, architecture: str, **config: object) -> Json:
        return {"version": "0.7.0", "architecture": architecture, "config": config, "weights": self.weights}


def classic_wavenet() -> None:
    nam, x, skips, arrays = Nam(), AUDIO, torch.zeros(1), []
    for channels, head, gated in ((3, 2, False), (2, 1, True)):
        sizes = {"input_size": len(x), "condition_size": 1, "channels": channels, "head_size": head, "kernel_size": 3}
        arrays.append({**sizes, "dilations": [1, 2], "activation": "Tanh", "gated": gated, "head_bias": gated})
        x = nam.conv(x, channels, bias=False)
        for dilation in (1, 2):
            z = nam.conv(x, channels * (1 + gated), 3, dilation=dilation)
            z = z + nam.conv(AUDIO, len(z), bias=False)
            z = z[:channels].tanh() * (z[channels:].sigmoid() if gated else 1)
            x, skips = x + nam.conv(z, channels), skips + z
        skips = nam.conv(skips, head, bias=gated)
    output = skips * nam.keep(torch.tensor(0.25))
    write("classic.nam", nam.file("WaveNet", layers=arrays, head=None, head_scale=0.02), reference(output))


def extended_wavenet() -> None:
    inner = Nam()
    condition = inner.conv(inner.conv(AUDIO, 2, 2).relu(), 2)
    condition_dsp = inner.file("ConvNet", channels=2, dilations=[1], batchnorm=False, activation="ReLU", out_channels=2)

    nam, skips, slopes = Nam(), torch.zeros(1), torch.tensor([0.125, 0.5])
    sites = ["conv_pre", "conv_post", "input_mixin_pre", "input_mixin_post"]
    sites += ["activation_pre", "activation_post", "layer1x1_post", "head1x1_post"]
    films = {f"{site}_film": {"shift": i % 3 > 0, "groups": 1 + i % 2} for i, site in enumerate(sites)}
    x = nam.conv(AUDIO, 4, bias=False)
    for taps, dilation, blended in ((2, 3, True), (3, 1, False)):
        conv = nam.keep(random(4, 2, taps)), nam.keep(random(4))
        mixin = nam.keep(random(4, 1, 1))
        residual_mix = nam.keep(random(4, 1, 1)), nam.keep(random(4))
        skip_mix = nam.keep(random(6, 1, 1)), nam.keep(random(6))
        scale, shift = [], []
        for width, film in zip((4, 4, 2, 4, 4, 2, 4, 6), films.values(), strict=True):
            both = nam.conv(condition, width * (1 + film["shift"]), groups=film["groups"])
            scale.append(both[:width])
            shift.append(both[width:] if film["shift"] else torch.zeros(1))
        z = causal(x * scale[0] + shift[0], *conv, dilation, 2) * scale[1] + shift[1]
        z = z + causal(condition * scale[2] + shift[2], mixin, None, groups=2) * scale[3] + shift[3]
        u, v = (z * scale[4] + shift[4]).chunk(2)
        if blended:
            z = v.sigmoid() * functional.prelu(u[None], slopes)[0] + (1 - v.sigmoid()) * u
        else:
            z = functional.silu(u) * functional.hardswish(v)
        z = z * scale[5] + shift[5]
        x = x + causal(z, *residual_mix, groups=2) * scale[6] + shift[6]
        skips = skips + causal(z, *skip_mix, groups=2) * scale[7] + shift[7]
    output = nam.conv(skips, 2, 2, dilation=2) * 2
    output = nam.conv(functional.softsign(nam.conv(functional.softsign(output), 3, 2)), 1)
    nam.keep(torch.tensor(2.0))

    array = {"input_size": 1, "condition_size": 2, "channels": 4, "bottleneck": 2, **films}
    array |= {"kernel_sizes": [2, 3], "dilations": [3, 1], "groups_input": 2, "groups_input_mixin": 2}
    array |= {"activation": [{"type": "PReLU", "negative_slopes": slopes.tolist()}, "SiLU"]}
    array |= {"gating_mode": ["blended", "gated"], "secondary_activation": [None, "Hardswish"]}
    array |= {"layer1x1": {"active": True, "groups": 2}, "head1x1": {"active": True, "out_channels": 6, "groups": 2}}
    array |= {"head": {"out_channels": 2, "kernel_size": 2, "bias": True, "head_dilation": 2}}
    head = {"channels": 3, "out_channels": 1, "kernel_sizes": [2, 1], "activation": "Softsign"}
    write(
        "extended.nam", nam.file("WaveNet", layers=[array], head=head, condition_dsp=condition_dsp), reference(output)
    )


def slimmable_wavenet() -> None:
    nam = Nam()
    rechannel = nam.keep(random(4, 1, 1))
    shapes = ((4, 4, 2), (4,), (4, 1, 1), (4, 4, 1), (4,))
    layers = [[nam.keep(random(*shape)) for shape in shapes] for _ in range(2)]
    head, scale = nam.keep(random(1, 4, 1)), nam.keep(torch.tensor(0.5))

    def play(n: int) -> Tensor:
        x, skips = causal(AUDIO, rechannel[:n], None), torch.zeros(1)
        for conv, bias, mixin, mix, mix_bias in layers:
            z = (causal(x, conv[:n, :n], bias[:n], 2) + causal(AUDIO, mixin[:n], None)).tanh()
            x, skips = x + causal(z, mix[:n, :n], mix_bias[:n]), skips + z
        return causal(skips, head[:, :n], None) * scale

    array: Json = {"input_size": 1, "condition_size": 1, "channels": 4, "head_size": 1, "head_bias": False}
    array |= {"kernel_size": 2, "dilations": [2, 2]}
    slimmable = {"method": "slice_channels_uniform", "kwargs": {"allowed_channels": [1, 3, 4]}}
    references = (reference(play(n), size=size) for size, n in ((0, 1), (0.33, 1), (0.34, 3), (1, 4)))
    file = nam.file("WaveNet", layers=[{**array, "activation": "Tanh", "slimmable": slimmable}])
    write("slimmable.nam", file, *references)


def nam_lstm() -> None:
    nam, lstm, state = Nam(), randomised(nn.LSTM(1, 3, 2)), (random(2, 3), random(2, 3))
    for i, (to_input, to_hidden, input_bias, hidden_bias) in enumerate(lstm.all_weights):
        for tensor in (torch.cat([to_input, to_hidden], 1), input_bias + hidden_bias, state[0][i], state[1][i]):
            nam.keep(tensor)
    output = nam.conv(lstm(AUDIO.T, state)[0].T, 1)
    write("lstm.nam", nam.file("LSTM", num_layers=2, input_size=1, hidden_size=3), reference(output))


def convnet() -> None:
    nam, x = Nam(), AUDIO
    for dilation in (1, 3):
        x = nam.conv(x, 3, 2, bias=False, dilation=dilation)
        statistics = [nam.keep(tensor) for tensor in (random(3), random(3).abs(), random(3), random(3))]
        nam.keep(torch.tensor(0.125))
        mean, variance, scale, shift = statistics
        x = functional.batch_norm(x.T, mean, variance, scale, shift, eps=0.125).T.tanh()
    output = nam.conv(x, 1)
    file = nam.file("ConvNet", channels=3, dilations=[1, 3], batchnorm=True, activation="Tanh")
    write("convnet.nam", file, reference(output))


def with_knobs(audio: Tensor, *knobs: float) -> Tensor:
    return torch.cat([audio, torch.tensor(knobs).reshape(-1, 1).expand(-1, audio.shape[1])]).T


def state_dict(name: str, network: nn.LSTM | nn.GRU, *knobs: float) -> None:
    model = randomised(nn.ModuleDict({"rec": network, "lin": nn.Linear(network.hidden_size, 1)}))
    output = model["lin"](network(with_knobs(AUDIO, *knobs))[0]).T + AUDIO
    sizes = {key: getattr(network, key) for key in ("input_size", "hidden_size", "num_layers")}
    tensors = {key: value.tolist() for key, value in model.state_dict().items()}
    file = {"model_data": {"unit_type": network.mode, "skip": 1, **sizes}, "state_dict": tensors}
    write(name, file, reference(output, knobs=knobs))


def layer(kind: str, x: Tensor, *weights: Tensor, **settings: object) -> Json:
    return {"type": kind, "shape": [None, None, x.shape[1]], "weights": [w.tolist() for w in weights], **settings}


def recurrent_layers() -> None:
    lstm, gru, dense = randomised(nn.LSTM(3, 2)), randomised(nn.GRU(2, 3)), randomised(nn.Linear(3, 1))
    audio = AUDIO * 10 ** (-6 / 20)
    x = lstm(with_knobs(audio, 0.25, 1))[0]
    to_input, to_hidden, input_bias, hidden_bias = lstm.all_weights[0]
    layers = [layer("lstm", x, to_input.T, to_hidden.T, input_bias + hidden_bias, activation="tanh")]
    x = gru(x)[0]
    from_input, from_hidden, *biases = (tensor[[3, 4, 5, 0, 1, 2, 6, 7, 8]] for tensor in gru.all_weights[0])
    layers.append(layer("gru", x, from_input.T, from_hidden.T, torch.stack(biases), activation="tanh"))
    x = dense(x)
    layers.append(layer("dense", x, dense.weight.T, dense.bias, activation=""))
    file = {"in_shape": [None, None, 3], "in_skip": 1, "in_gain": -6, "out_gain": 3, "layers": layers}
    write("recurrent.aidax", file, reference((x.T + audio) * 10 ** (3 / 20), knobs=[0.25, 1]))


def feedforward_layers() -> None:
    weight, bias = random(2, 4), random(4)
    x = functional.elu(with_knobs(AUDIO, 0.75) @ weight + bias)
    layers = [layer("time-distributed-dense", x, weight, bias, activation="elu")]
    weight, bias = random(3, 2, 6), random(6)
    x = causal(x.T, weight.permute(2, 1, 0), bias, 2, 2).T.tanh()
    layers.append(layer("conv1d", x, weight, bias, kernel_size=[3], dilation=[2], groups=2, activation="tanh"))
    scale, shift, mean, variance = random(6), random(6), random(6), random(6).abs()
    x = functional.batch_norm(x, mean, variance, scale, shift, eps=0.125)
    layers.append(layer("batchnorm", x, scale, shift, mean, variance, epsilon=0.125))
    for slopes in (random(1, 6), random(1, 1)):
        x = functional.prelu(x, slopes[0])
        layers.append(layer("prelu", x, slopes))

    weight, bias, mean, variance = random(2, 3, 2, 2), random(2), random(2), random(2).abs()
    image = functional.pad(x.reshape(1, -1, 3, 2).permute(0, 3, 1, 2), (1, 1, 2, 0))
    image = functional.conv2d(image, weight.permute(3, 2, 0, 1), bias, stride=(1, 2), dilation=(2, 1))
    x = functional.batch_norm(image, mean, variance, eps=0.125).permute(0, 2, 3, 1).reshape(-1, 4)
    sizes = {"num_filters_in": 2, "num_features_in": 3, "num_filters_out": 2, "dilation": 2, "strides": 2}
    layers.append(layer("conv2d", x, weight, bias, kernel_size_time=2, kernel_size_feature=3, padding="same", **sizes))
    layers.append(layer("batchnorm2d", x, mean, variance, epsilon=0.125, num_filters_in=2))

    layers += [layer("activation", x, activation=name) for name in ("relu", "softmax")]
    weight = random(4, 1)
    x = (x.relu().softmax(1) @ weight).sigmoid()
    layers.append(layer("dense", x, weight, activation="sigmoid"))
    write("feedforward.json", {"in_shape": [None, None, 2], "layers": layers}, reference(x, knobs=[0.75]))


if __name__ == "__main__":
    for make in (classic_wavenet, extended_wavenet, slimmable_wavenet, nam_lstm, convnet):
        make()
    state_dict("guitarml-lstm.json", nn.LSTM(3, 3, 2), 0.25, 0.5)
    state_dict("guitarml-gru.json", nn.GRU(1, 3, 2))
    recurrent_layers()
    feedforward_layers()
