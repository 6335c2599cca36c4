"""Writes small .tflite models for the tests, which do not have the flatbuffers package."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int64": 4, "int16": 7, "int8": 9}
SAME, VALID = 0, 1
RELU, RELU6 = 1, 3

# For each kind of node: its code, that of its options, and their fields in order. A field's type
# is a code of the struct module, or "v" for a vector of int32.
WINDOW = "padding:b stride_w:i stride_h:i"
MASKS = "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i"
KINDS = {
    "ADD": (0, 11, "activation:b"),
    "AVERAGE_POOL_2D": (1, 5, f"{WINDOW} window_w:i window_h:i activation:b"),
    "CONCATENATION": (2, 10, "axis:i activation:b"),
    "CONV_2D": (3, 1, f"{WINDOW} activation:b"),
    "DEPTHWISE_CONV_2D": (4, 2, f"{WINDOW} depth_multiplier:i activation:b"),
    "DEQUANTIZE": (6, 0, ""),
    "FULLY_CONNECTED": (9, 8, "activation:b"),
    "RESHAPE": (22, 17, "shape:v"),
    "RESIZE_BILINEAR": (23, 15, "height:i width:i align_corners:b half_pixel_centers:b"),
    "PAD": (34, 0, ""),
    "TRANSPOSE": (39, 0, ""),
    "SQUEEZE": (43, 30, "axes:v"),
    "STRIDED_SLICE": (45, 32, MASKS),
    "SPLIT": (49, 35, "count:i"),
    "ARG_MAX": (56, 40, "output_type:b"),
    "PADV2": (60, 0, ""),
    "SLICE": (65, 0, ""),
    "SIN": (66, 0, ""),
    "ARG_MIN": (79, 57, "output_type:b"),
    "PACK": (83, 59, "count:i axis:i"),
    "UNPACK": (88, 64, "count:i axis:i"),
    "MIRROR_PAD": (100, 77, "is_symmetric:b"),
    "SPLIT_V": (102, 79, "count:i"),
    "QUANTIZE": (114, 0, ""),
}

# Its fields by their places. A field is the bytes of a scalar, a string, an array, a table or a
# list of tables.
Table = dict[int, Any]


class FlatBuffer:
    """Lays each object out before those that it refers to, and gives every field 8 bytes."""

    def __init__(self, root: Table, identifier: bytes) -> None:
        self.data = bytearray(bytes(4) + identifier)
        self.link(0, root)

    def append(self, data: bytes, remainder: int = 0) -> int:
        self.data += bytes((remainder - len(self.data)) % 8) + data
        return len(self.data) - len(data)

    def link(self, place: int, target: Any) -> None:
        start = self.table(target) if isinstance(target, dict) else self.vector(target)
        struct.pack_into("<I", self.data, place, start - place)

    def vector(self, items: Any) -> int:
        if isinstance(items, str):
            return self.append(struct.pack("<I", len(items.encode())) + items.encode() + b"\0")
        body = bytes(4 * len(items)) if isinstance(items, list) else items.tobytes()
        start = self.append(struct.pack("<I", len(items)) + body, remainder=4)
        for index, table in enumerate(items if isinstance(items, list) else []):
            self.link(start + 4 + 4 * index, table)
        return start

    def table(self, fields: Table) -> int:
        count = max(fields, default=-1) + 1
        offsets = [8 + 8 * place if place in fields else 0 for place in range(count)]
        layout = self.append(struct.pack(f"<{count + 2}H", 4 + 2 * count, 8 + 8 * count, *offsets))
        start = self.append(bytes(8 + 8 * count))
        struct.pack_into("<i", self.data, start, start - layout)
        for place, field in fields.items():
            at = start + offsets[place]
            if isinstance(field, bytes):
                self.data[at : at + len(field)] = field
            else:
                self.link(at, field)
        return start


def scalar(code: str, number: int) -> bytes:
    return struct.pack(f"<{code}", number)


def ints(values: Any) -> Any:
    return np.array(values, np.int32)


class TfliteGraph:
    """Tensors go by their names. The nodes are called node0, node1 and so on, in their order."""

    def __init__(self) -> None:
        self.tensors: dict[str, Table] = {}
        self.buffers: list[Table] = [{}]
        self.kinds: list[Table] = []
        self.nodes: list[Table] = []

    def tensor(
        self,
        name: str,
        dtype: Any,
        shape: Sequence[int],
        scale: Any = None,
        zero_point: int = 0,
        axis: int = 0,
    ) -> str:
        table = {0: ints(shape), 1: scalar("b", TYPES[np.dtype(dtype).name]), 3: name}
        if scale is not None:
            scales = np.array(scale, np.float32).reshape(-1)
            zero_points = np.full(scales.shape, zero_point, np.int64)
            table[4] = {2: scales, 3: zero_points, 6: scalar("i", axis)}
        self.tensors[name] = table | {8: scalar("b", 1)}
        return name

    def constant(self, array: Any, scale: Any = None, zero_point: int = 0, axis: int = 0) -> str:
        name = f"constant{len(self.buffers)}"
        self.tensor(name, array.dtype, array.shape, scale, zero_point, axis)
        self.tensors[name][2] = scalar("I", len(self.buffers))
        self.buffers.append({0: np.frombuffer(array.tobytes(), np.uint8)})
        return name

    def indexes(self, names: Sequence[str]) -> Any:
        return ints([list(self.tensors).index(name) for name in names])

    def node(self, kind: str, inputs: Sequence[Any], *outputs: str, **options: Any) -> str:
        """An input that is no name is a constant, by default of int32. Returns the first output."""
        names = [
            one
            if isinstance(one, str)
            else self.constant(one if hasattr(one, "dtype") else ints(one))
            for one in inputs
        ]
        code, options_code, fields = KINDS[kind]
        stated: Table = {}
        for place, (name, form) in enumerate(field.split(":") for field in fields.split()):
            if name in options:
                given = options.pop(name)
                stated[place] = ints(given) if form == "v" else scalar(form, given)
        if options:
            raise TypeError(f"{kind} has no {', '.join(options)}")
        node = {0: scalar("I", len(self.kinds)), 1: self.indexes(names), 2: self.indexes(outputs)}
        self.nodes.append(node | ({3: scalar("B", options_code), 4: stated} if fields else {}))
        self.kinds.append({0: scalar("b", code), 2: scalar("i", 1), 3: scalar("i", code)})
        return outputs[0] if outputs else ""

    def save(self, path: Path, inputs: Sequence[str], outputs: Sequence[str]) -> Path:
        tensors = list(self.tensors.values())
        graph = {0: tensors, 1: self.indexes(inputs), 2: self.indexes(outputs), 3: self.nodes}
        model = {0: scalar("I", 3), 1: self.kinds, 2: [graph], 4: self.buffers}
        path.write_bytes(FlatBuffer(model, b"TFL3").data)
        return path
