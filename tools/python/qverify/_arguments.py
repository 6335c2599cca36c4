"""The names of the operators' arguments, and their values as Python spells them."""

from typing import Any

import numpy as np

from qverify._wire import Array

REAL_INPUTS = {"min", "max", "scale", "input_scale", "kernel_scale", "output_scale", "gradients"}
ZERO_POINTS = {"zero_point", "input_zero_point", "kernel_zero_point", "output_zero_point"}
INPUTS = {"x", "w", "bias", "multiplier", "shift"} | REAL_INPUTS | ZERO_POINTS

ATTRIBUTE_DEFAULTS = {
    "scheme": "affine",
    "num_bits": 8,
    "narrow_range": False,
    "form": "args",
    "learnable": False,
    "grad_factor": 1,
    "strides": [1, 1],
    "dilation": [1, 1],
    "groups": 1,
    "padding": [0, 0, 0, 0],
    "output_padding": [0, 0],
    "data_layout": "NCHW",
    "kernel_layout": "IOHW",
}
ATTRIBUTES = {"dtype", "qmin", "qmax", "axis", "block_size", "out_layout", *ATTRIBUTE_DEFAULTS}


def as_input(name: str, value: Any) -> Array:
    """Python's numbers become float32 or int32. An array is never rounded."""
    array = np.asarray(value)
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, float):
        if array.dtype != np.float64:
            return array
        if not np.array_equal(array, array.astype(np.float32), equal_nan=True):
            raise ValueError(
                f"{name}: float32 cannot hold these float64 values; convert them first"
            )
    if name in REAL_INPUTS or array.dtype.kind == "f":
        return array.astype(np.float32)
    return np.asarray(value, np.int32)


def as_attribute(name: str, value: Any) -> Any:
    if name == "dtype" and not isinstance(value, str):
        return np.dtype(value).name
    return np.asarray(value).tolist()


def split(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Into attributes and inputs. None stands for one that is left out."""
    given = {name: value for name, value in arguments.items() if value is not None}
    attrs = {name: as_attribute(name, value) for name, value in given.items() if name not in INPUTS}
    return attrs, {name: as_input(name, value) for name, value in given.items() if name in INPUTS}
