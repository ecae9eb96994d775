"""Writes small ONNX files without the onnx package. The numbers are those of the fields in onnx.proto."""

import struct
from collections.abc import Sequence

Shape = Sequence[int | str]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)


def field(number: int, *parts: bytes | str | int) -> bytes:
    """One integer, or text and nested fields."""
    if parts and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    body = b"".join(part if isinstance(part, bytes) else str(part).encode() for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def port(number: int, name: str, shape: Shape, element_type: int = 1) -> bytes:
    """A graph's input (11) or output (12)."""
    axes = [field(1, field(1 if isinstance(size, int) else 2, size)) for size in shape]
    return field(number, field(1, name), field(2, field(1, field(1, element_type), field(2, *axes))))


def onnx_model(shape: Shape, *contents: bytes) -> bytes:
    """A graph from x to y, which both have `shape`."""
    return field(1, 8) + field(7, port(11, "x", shape), port(12, "y", shape), *contents) + field(8, field(2, 13))


def node(operator: str, name: str, inputs: str, output: str, *attributes: bytes) -> bytes:
    wires = [field(1, wire) for wire in inputs.split(" ")]
    return field(1, *wires, field(2, output), field(3, name), field(4, operator), *attributes)


def listed(name: str, *values: int) -> bytes:
    return field(5, field(1, name), *(field(8, value) for value in values), field(20, 7))


def subgraph(name: str, *contents: bytes) -> bytes:
    return field(5, field(1, name), field(6, *contents), field(20, 5))


def weights(name: str, shape: Sequence[int], values: Sequence[float], integer: bool = False) -> bytes:
    data = struct.pack(f"<{len(values)}{'q' if integer else 'f'}", *values)
    return field(5, *(field(1, size) for size in shape), field(2, 7 if integer else 1), field(8, name), field(9, data))
