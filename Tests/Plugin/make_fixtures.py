"""Writes the ONNX models in Data. Needs the onnx and numpy packages."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DATA = Path(__file__).parent / "Data"


def gain_model(shape: list[int | str], gain: float) -> onnx.ModelProto:
    graph = helper.make_graph(
        [helper.make_node("Mul", ["x", "gain"], ["y"])],
        "gain",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(np.array([gain], np.float32), "gain")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def main() -> None:
    onnx.save(gain_model([1, 129, 1, 2], 0.5), DATA / "spectral.onnx")
    (DATA / "external.onnx.data").unlink(missing_ok=True)
    onnx.save(
        gain_model([1, 1, "T"], 0.25),
        DATA / "external.onnx",
        save_as_external_data=True,
        location="external.onnx.data",
        size_threshold=0,
    )


if __name__ == "__main__":
    main()
