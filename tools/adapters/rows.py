"""For libraries that quantize blocks along the rows of a matrix, and pack their codes."""

from typing import Any

import numpy as np

from qverify import Case


def rows_of(case: Case, name: str = "x") -> Any:
    """An input as a matrix, with the axis of its blocks last."""
    moved = np.moveaxis(case.inputs[name], case.attrs["axis"], -1)
    return np.ascontiguousarray(moved).reshape(-1, moved.shape[-1])


def from_rows(case: Case, rows: Any) -> Any:
    """The reverse, for codes, scales or values."""
    others = np.moveaxis(case.x, case.attrs["axis"], -1).shape[:-1]
    return np.moveaxis(rows.reshape(*others, -1), -1, case.attrs["axis"])


def in_pairs(codes: Any) -> Any:
    """Two neighbours to a byte, the first in the low bits."""
    return codes[..., 0::2] & 0xF | codes[..., 1::2] << 4


def from_pairs(packed: Any) -> Any:
    return np.stack([packed & 0xF, packed >> 4], -1).reshape(*packed.shape[:-1], -1)


def whole_blocks(*sizes: int) -> dict[str, Any]:
    return {"block_size": list(sizes), "short_block": False, "elements": {"min": 1}}


def dequantized_blocks(*sizes: int) -> dict[str, Any]:
    return whole_blocks(*sizes) | {"granularity": "block", "zero_point": "none"}
