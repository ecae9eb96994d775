"""Writes tiny ONNX models, with sidecars, in which nearly every byte is structure and not a weight."""

import json
from pathlib import Path

import onnx


def write(name: str, graph: str, sidecar: dict[str, object] | None = None) -> None:
    path = Path(__file__).parent / f"{name}.onnx"
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph), path)
    if sidecar:
        path.with_suffix(".tactus.json").write_text(json.dumps(sidecar) + "\n")


write(
    "spectral",
    """g (float[1,5,1,2] x, float[1,5,1,2] h) => (float[1,5,1,2] y, float[1,5,1,2] h_out) {
        s = Add(x, h)
        h_out = Sigmoid(s)
        y = Mul(x, h_out)
    }""",
    {"sample_rate": 16000, "stft": {"size": 8, "hop": 4, "window": "sqrt-hann"}, "state": {"h": "h_out"}},
)
write(
    "window",
    "g (float[N,3] x) => (float[N,2] y) <float[3,2] w = {1, 2, 3, 4, 5, 6}> { y = MatMul(x, w) }",
    {"window": {"size": 3, "shift": 2, "stride": 2}, "delay": 3},
)
write(
    "rates",
    """g (float[1,1,T] x, float[1] gain) => (float[1,1,T] y)
    <float[1,1,4] w = {1, 2, 3, 4}, float[3] scales = {1, 1, 2}, int64[6] pads = {0, 0, 2, 0, 0, 1}> {
        p = Pad<mode = "reflect">(x, pads)
        c = Conv<strides = [2], dilations = [1], pads = [1, 0]>(p, w)
        m = MaxPool<kernel_shape = [2], strides = [2]>(c)
        r = Resize<mode = "linear">(m, , scales)
        t = ConvTranspose<strides = [2], pads = [1, 1]>(r, w)
        y = Mul(t, gain)
    }""",
    {"version": 1, "alignment": 2, "knobs": [{"input": "gain", "index": 0, "name": "Gain", "min": 0, "max": 2}]},
)
write(
    "flow",
    """g (float[T] x) => (float[T] y) <float[3] ring = {0, 0, 0}, int64 trips = {3}, bool go = {1}> {
        last, y = Scan<num_scan_inputs = 1, body = step (float[3] r, float v) => (float[3] next, float out)
        <int64[1] at = {1}, float zero = {0}> {
            next = ScatterND(r, at, v)
            sum = ReduceSum<keepdims = 0>(next)
            out = Loop<body = pass (int64 i, bool c, float a) => (bool more, float b) {
                more = Less(zero, a)
                b = If<then_branch = yes () => (float p) { p = Sin(a) },
                       else_branch = no () => (float q) { q = Neg(a) }>(more)
            }>(trips, go, sum)
        }>(ring, x)
    }""",
)
