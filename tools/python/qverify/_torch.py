"""Between NumPy and PyTorch. It never imports torch: a caller that has tensors has done so."""

import sys
from typing import Any

import numpy as np

from qverify._wire import Array, numpy_type

# PyTorch cannot exchange these with NumPy, so they pass as integers of the same width.
AS_BITS = {"bfloat16": "int16", "float4_e2m1fn_x2": "uint8"} | dict.fromkeys(
    ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"],
    "uint8",
)


def is_imported() -> bool:
    return "torch" in sys.modules


def type_name(dtype: Any) -> str:
    """Of a NumPy type or a PyTorch one."""
    is_of_torch = is_imported() and isinstance(dtype, sys.modules["torch"].dtype)
    return str(dtype).removeprefix("torch.") if is_of_torch else np.dtype(dtype).name


def to_numpy(value: Any) -> Any:
    """Anything but a tensor stays as it is. Packed float4 becomes its bytes."""
    if not is_imported() or not isinstance(value, sys.modules["torch"].Tensor):
        return value
    tensor, name = value.detach().cpu(), type_name(value.dtype)
    if name not in AS_BITS:
        return tensor.numpy()
    bits = tensor.view(getattr(sys.modules["torch"], AS_BITS[name])).numpy()
    return bits if name.endswith("_x2") else bits.view(numpy_type(name))


def to_torch(value: Any, device: str) -> Any:
    """An array, a scalar or a type of NumPy's.

    Where PyTorch has no such type, integers are held in 8 bits, a small float gives its bits as
    uint8, and the type itself is its name.
    """
    torch = sys.modules["torch"]
    if isinstance(value, np.dtype):
        return getattr(torch, value.name, value.name)
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array: Array = np.array(value)
    name = array.dtype.name
    if name in AS_BITS:
        return torch.from_numpy(array.view(AS_BITS[name])).view(getattr(torch, name)).to(device)
    if name.startswith(("float6_", "float4_")):
        array = array.view(np.uint8)
    elif name.endswith(("int2", "int4")):
        array = array.astype(name[:-1] + "8")
    return torch.from_numpy(array).to(device)
