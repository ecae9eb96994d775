"""A model past a limit is refused in words, in a process that may not have much memory or time."""

import json
import os
import resource
import unittest
from collections.abc import Iterator
from itertools import pairwise

from harness import SANITIZED, CliTest, linear_model
from onnx_files import listed, node, onnx_model, port, subgraph, weights

WAVE = (1, 1, "T")


def filled(name: str, *shape: int) -> bytes:
    """A constant that takes a few bytes in the file, whatever its size."""
    sizes = weights(f"{name}.shape", [len(shape)], shape, integer=True)
    return sizes + node("ConstantOfShape", name, f"{name}.shape", name)


def added_to_the_audio(wire: str) -> bytes:
    return node("ReduceMax", "most", wire, "most") + node("Add", "add", "x most", "y")


def chain(count: int, operator: str, others: str = "", *attributes: bytes) -> bytes:
    wires = ["x", *map(str, range(1, count)), "y"]
    return b"".join(node(operator, b, a + others, b, *attributes) for a, b in pairwise(wires))


def onnx_cases() -> Iterator[tuple[str, bytes]]:
    yield "nodes", chain(200_001, "Tanh")
    yield "axes", filled("c", *[1] * 13) + added_to_the_audio("c")
    yield "elements", filled("c", 1 << 20, 1 << 20) + added_to_the_audio("c")
    parts = [filled(f"c{n}", (1 << 24) - n) + node("ReduceMax", "", f"c{n}", f"m{n}") for n in range(12)]
    yield "constants", b"".join(parts) + node("Sum", "", " ".join(f"m{n}" for n in range(12)) + " x", "y")
    yield "operations", filled("c", 2048, 2048) + node("MatMul", "", "c c", "p") + added_to_the_audio("p")
    far = listed("dilations", 1 << 19) + listed("pads", 1 << 19, 0)
    wide = weights("up", [4096, 1, 1], [1] * 4096) + weights("down", [1, 4096, 2], [1] * 8192)
    yield (
        "history",
        wide + node("Conv", "", "x up", "a") + node("Tanh", "", "a", "b") + node("Conv", "", "b down", "y", far),
    )
    pair = weights("w", [1, 1, 2], [1, 1])
    yield "latency", pair + chain(3, "Conv", " w", listed("dilations", 1 << 19), listed("pads", 0, 1 << 19))
    yield "strides", pair + chain(3, "Conv", " w", listed("strides", 1000))
    yield "knobs", port(11, "k", [257]) + added_to_the_audio("k")
    ports = (
        port(11, "i", [], 7) + port(11, "go", [], 9) + port(11, "a", [1]) + port(12, "go", [], 9) + port(12, "b", [1])
    )
    loop = node("Loop", "", "n  k", "last", subgraph("body", ports, node("Sin", "", "a", "b")))
    yield "loop", weights("n", [], [1 << 30], integer=True) + port(11, "k", [1]) + loop + added_to_the_audio("last")


def cases() -> Iterator[tuple[str, bytes | str]]:
    for name, contents in onnx_cases():
        yield f"{name}.onnx", onnx_model(WAVE, contents)
    yield "channels.onnx", onnx_model([1, 65, "T"], node("Tanh", "", "x", "y"))
    yield "brackets.json", '{"layers": ' + "[" * 1_000_000
    yield "numbers.nam", '{"weights": [' + "0," * 20_000_000 + "0]}"
    model = json.loads(linear_model([1]))
    for _ in range(20):
        model = model | {"architecture": "Sequential", "config": {"models": [model]}, "weights": []}
    yield "nested.nam", json.dumps(model)


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@unittest.skipIf(SANITIZED, "a sanitizer reserves more address space than the cap")
class Limits(CliTest):
    def test_each_limit(self) -> None:
        for name, contents in cases():
            with self.subTest(name):
                self.put(name, contents)
                self.refuse(1, "up to 64" if name == "channels.onnx" else "limit", "inspect", name, preexec_fn=confine)

    def test_the_size_of_the_file(self) -> None:
        os.truncate(self.folder / "wire.nam", 2 << 30)
        self.refuse(1, "limit", "inspect", "wire.nam", preexec_fn=confine)


if __name__ == "__main__":
    unittest.main()
