"""The forms in which a function may return small floats."""

import math

import numpy as np

from qverify._wire import Array, numpy_type


def unpacked(packed: Array, shape: tuple[int, ...]) -> Array | None:
    """Two codes to a byte, the first in the low bits: row by row, or throughout. None if not so."""
    pairs = np.stack([packed & 0xF, packed >> 4], axis=-1)
    if shape and packed.shape == (*shape[:-1], (shape[-1] + 1) // 2):
        return pairs.reshape(*shape[:-1], 2 * packed.shape[-1])[..., : shape[-1]]
    count = math.prod(shape)
    is_throughout = packed.size == (count + 1) // 2 and (packed.ndim == 1 or count % 2 == 0)
    return pairs.reshape(-1)[:count].reshape(shape) if is_throughout else None


def as_small_floats(array: Array, dtype: str, shape: tuple[int, ...]) -> Array:
    """From their bits as uint8, which for float4 may be packed, or from their values as reals.

    Anything else stays as it is, for the gate to report.
    """
    if array.dtype == np.uint8:
        is_packed = dtype == "float4_e2m1fn" and array.shape != shape
        bits = unpacked(array, shape) if is_packed else array
        return array if bits is None else bits.view(numpy_type(dtype))
    if array.dtype.name not in ("float16", "bfloat16", "float32", "float64"):
        return array
    values = array.astype(np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        codes = values.astype(numpy_type(dtype))
    kept = codes.astype(np.float64)
    is_lost = (kept != values) & ~(np.isnan(kept) & np.isnan(values))
    if is_lost.any():
        raise ValueError(f"the function returned {values[is_lost][0]}, which {dtype} lacks")
    return codes
