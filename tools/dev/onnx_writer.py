"""Writes small .onnx models for the tests, which do not have the onnx package."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9, "float16": 10}
TYPES |= {"float64": 11, "uint32": 12, "int4": 22, "float8_e4m3fn": 17, "float8_e5m2": 19}


class Node(NamedTuple):
    """It is named after its one output. An attribute of bytes is a graph."""

    kind: str
    inputs: Sequence[str]
    output: str
    attributes: Mapping[str, Any] = {}


def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number: int, *values: Any) -> bytes:
    """A protobuf field, repeated for each value."""
    encoded = b""
    for one in values:
        if isinstance(one, int):
            encoded += varint(number << 3) + varint(one)
        elif isinstance(one, float):
            encoded += varint(number << 3 | 5) + struct.pack("<f", one)
        else:
            data = one.encode() if isinstance(one, str) else one
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def value(name: str, dtype: str = "", shape: Sequence[int | str] | None = None) -> bytes:
    """An input or an output. An extent that is a word is open."""
    if not dtype:
        return field(1, name)
    extents = [field(1 if isinstance(extent, int) else 2, extent) for extent in shape or ()]
    stated = b"" if shape is None else field(2, field(1, *extents))
    return field(1, name) + field(2, field(1, field(1, TYPES[dtype]) + stated))


def stored(name: str, dtype: str, shape: Sequence[int], data: bytes) -> bytes:
    return field(1, *shape) + field(2, TYPES[dtype]) + field(8, name) + field(9, data)


def attribute(name: str, given: Any) -> bytes:
    values = given if isinstance(given, list) else [given]
    single = {float: (2, 1), int: (3, 2), str: (4, 3), bytes: (6, 5)}
    listed = {float: (7, 6), int: (8, 7)}
    number, kind = (listed if isinstance(given, list) else single)[type(values[0])]
    return field(1, name) + field(number, *values) + field(20, kind)


def graph(
    nodes: Sequence[Node],
    constants: Mapping[str, Any],
    inputs: Sequence[bytes],
    outputs: Sequence[bytes],
) -> bytes:
    """A constant is an array, or what `stored` gives."""
    encoded = [
        field(1, *node.inputs)
        + field(2, node.output)
        + field(3, node.output)
        + field(4, node.kind)
        + field(5, *(attribute(*pair) for pair in node.attributes.items()))
        for node in nodes
    ]
    tensors = [
        one if isinstance(one, bytes) else stored(name, str(one.dtype), one.shape, one.tobytes())
        for name, one in constants.items()
    ]
    parts = field(1, *encoded) + field(2, "graph") + field(5, *tensors)
    return parts + field(11, *inputs) + field(12, *outputs)


def onnx_model(*parts: Any, opset: int = 21) -> bytes:
    """`parts` are those of its graph."""
    return field(1, 10) + field(7, graph(*parts)) + field(8, field(2, opset))


def conv_nodes(
    w: Any, output_scale: float = 0.07, **attributes: Any
) -> tuple[list[Node], dict[str, Any]]:
    """The nodes and the constants of a ConvTranspose and a Relu, from int8 x to int8 y."""
    nodes = [
        Node("DequantizeLinear", ["x", "sx", "z"], "xr"),
        Node("DequantizeLinear", ["w", "sw"], "wr"),
        Node("ConvTranspose", ["xr", "wr"], "conv", attributes),
        Node("Relu", ["conv"], "clamped"),
        Node("QuantizeLinear", ["clamped", "sy", "z"], "y"),
    ]
    scales = {"sx": np.float32(0.02), "sw": np.float32(0.01), "sy": np.float32(output_scale)}
    return nodes, {"w": w, "z": np.int8(-3), **scales}
