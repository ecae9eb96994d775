"""What the factory models' scripts share: the training loop, the error measure and the export."""

import json
from collections.abc import Callable, Mapping

import onnx
import torch
from signals import RATE, RESOURCES
from torch import Tensor, nn

torch.set_num_threads(1)
torch.set_flush_denormal(True)
torch.manual_seed(0)


def fit(model: nn.Module, batch_loss: Callable[[], Tensor], steps: int, peak_rate: float) -> None:
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_rate, total_steps=steps, pct_start=0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss())
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()


def error_db(estimate: Tensor, truth: Tensor, floor: float = 1e-10) -> Tensor:
    """Each clip's error-to-signal ratio."""
    energy = truth.square().sum(-1).clamp_min(1e-9)  # a clip may be silent
    return 10 * torch.log10((estimate - truth).square().sum(-1) / energy + floor).flatten()


def export(model: nn.Module, name: str, inputs: Mapping[str, Tensor], sidecar: Mapping[str, object]) -> None:
    path = RESOURCES / "Models" / f"{name}.onnx"
    torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["output"],
        dynamic_axes={"audio": {2: "time"}, "output": {2: "time"}},
        opset_version=17,
        dynamo=False,
    )
    saved = onnx.load(path)
    onnx.helper.set_model_props(saved, {"tactus": json.dumps({"sample_rate": RATE, **sidecar})})
    onnx.save(saved, path)
