"""PyTorch has no operator for float8, so this is what its users write: a division and a cast."""

from typing import Any

import numpy as np
import torch

from qverify import Case, Unsupported

TYPES = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]


def tensor(values: Any, dtype: str) -> Any:
    if dtype in TYPES:
        return torch.from_numpy(np.array(values).view(np.uint8)).view(getattr(torch, dtype))
    return torch.from_numpy(np.array(values)).to(getattr(torch, dtype))


def scale_of_each(case: Case) -> Any:
    """In the shape of x, since a tensor of no axes would not take part in choosing the type."""
    scale, shape = case.inputs["scale"], case.x.shape
    if scale.ndim > 0 and "block_size" in case.attrs:
        blocks = np.arange(shape[case.attrs["axis"]]) // case.attrs["block_size"]
        scale = np.take(scale, blocks, case.attrs["axis"])
    elif scale.ndim > 0:
        scale = scale.reshape(-1, *[1] * (len(shape) - 1 - case.attrs["axis"] % len(shape)))
    return tensor(np.broadcast_to(scale, shape), case.types["scale"])


def quantize(case: Case) -> Any:
    dtype, x, scale = case.attrs["dtype"], tensor(case.x, case.types["x"]), scale_of_each(case)
    if x.dtype not in (torch.float32, scale.dtype):
        raise Unsupported("a narrow x and its scale must have one type")
    if dtype == "float8_e8m0fnu":
        x = x.float()
    q, codes = x / scale, getattr(torch, dtype)
    if case.attrs["saturate"] and dtype != "float8_e4m3fn":
        q = q.clamp(-torch.finfo(codes).max, torch.finfo(codes).max)
    return q.to(codes)


def dequantize(case: Case) -> Any:
    y = tensor(case.x, case.types["x"]).float() * scale_of_each(case).float()
    return y.to(getattr(torch, case.attrs["dtype"]))
