"""Cases and tensors, between the wire protocol and NumPy."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

NATIVE_TYPES = ("float32", "float16", "int8", "uint8", "int16", "uint16", "int32", "int64")
# The types that NumPy lacks, and the wider ones that hold their values.
HOLDERS = {
    "bfloat16": "float32",
    "int2": "int8",
    "int4": "int8",
    "uint2": "uint8",
    "uint4": "uint8",
}
# These are arrays of the package ml_dtypes, whose bytes are those of the case format.
SMALL_FLOATS = (
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
)


def numpy_type(name: str) -> np.dtype[Any]:
    if name in NATIVE_TYPES:
        return np.dtype(name)
    # An adapter that has only NumPy's types does not install it.
    import ml_dtypes

    found: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return found


class Unsupported(Exception):
    """An implementation does not offer this case. That counts as skipped, never as passed."""


@dataclass
class Case:
    op: str
    attrs: dict[str, Any]
    inputs: dict[str, Array]
    types: dict[str, str]  # Of the inputs, as the case format names them.
    derived: dict[str, Array]  # `multiplier` and `shift`, under a fixed-point profile.

    @property
    def x(self) -> Array:
        return self.inputs["x"]

    def scale(self, side: str = "") -> Array:
        """Such as `scale` or `input_scale`, as float32, which holds a scale of any type."""
        return self.inputs[side + "scale"].astype(np.float32)

    def number(self, name: str) -> Any:
        """The first value of an input, which is 0 if it is absent."""
        return self.inputs[name].flat[0].item() if name in self.inputs else 0


def array_of(dtype: str, shape: Any, data: Any) -> Array:
    if dtype == "bfloat16":
        bits = np.frombuffer(data, np.uint16).astype(np.uint32) << 16
        return bits.view(np.float32).reshape(shape)
    return np.frombuffer(data, numpy_type(HOLDERS.get(dtype, dtype))).reshape(shape)


def decode(tensor: Json) -> Array:
    return array_of(tensor["dtype"], tensor["shape"], bytearray(base64.b64decode(tensor["base64"])))


def read_case(request: Json) -> Case:
    return Case(
        request["op"],
        request["attrs"],
        {name: decode(tensor) for name, tensor in request["inputs"].items()},
        {name: tensor["dtype"] for name, tensor in request["inputs"].items()},
        {name: decode(tensor) for name, tensor in request.get("derived", {}).items()},
    )


def stored(array: Array, wanted: str | None = None) -> tuple[str, Array]:
    """Its type's name, and its elements as the case format stores them.

    An array of the type that holds `wanted` (see HOLDERS) is stored as `wanted`: int8 as int4, for
    example. The array may also have a type of the package ml_dtypes.
    """
    name = array.dtype.name
    if name not in (*NATIVE_TYPES, *HOLDERS, *SMALL_FLOATS):
        raise TypeError(f"{name} is not a type of the case format")
    elements = array.astype(HOLDERS.get(name, name), order="C", copy=False)
    if wanted and HOLDERS.get(wanted) == name:
        name = wanted
    if name != "bfloat16":
        return name, elements
    bits = elements.reshape(-1).view(np.uint32)
    if (bits & 0xFFFF).any():
        raise ValueError("a value has more bits than bfloat16 holds")
    return name, (bits >> 16).astype(np.uint16)


def encode(array: Array, wanted: str | None = None) -> Json:
    dtype, elements = stored(array, wanted)
    data = base64.b64encode(elements.tobytes()).decode()
    return {"dtype": dtype, "shape": list(array.shape), "base64": data}
