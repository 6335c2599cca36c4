"""The values of the operators' arguments, as Python spells them."""

from typing import Any

import numpy as np

from qverify._signatures import signature
from qverify._torch import to_numpy, type_name
from qverify._wire import Array

REAL_ROLES = {"reals", "gradients", "scale", "tensor scale", "lower bound", "upper bound"}


def as_input(name: str, role: str, value: Any) -> Array:
    """Python's numbers become float32 or int32. An array is never rounded."""
    value = to_numpy(value)
    array = np.asarray(value)
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, float):
        if array.dtype != np.float64:
            return array
        if not np.array_equal(array, array.astype(np.float32), equal_nan=True):
            raise ValueError(
                f"{name}: float32 cannot hold these float64 values; convert them first"
            )
    if role in REAL_ROLES or array.dtype.kind == "f":
        return array.astype(np.float32)
    return np.asarray(value, np.int32)


def as_attribute(name: str, value: Any) -> Any:
    if name.endswith("dtype") and not isinstance(value, str):
        return type_name(value)
    return np.asarray(value).tolist()


def split(op: str, arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Into attributes and inputs. None stands for one that is left out."""
    roles = signature(op).roles
    given = {name: value for name, value in arguments.items() if value is not None}
    attrs = {name: as_attribute(name, value) for name, value in given.items() if name not in roles}
    inputs = {name: as_input(name, roles[name], given[name]) for name in given if name in roles}
    return attrs, inputs
