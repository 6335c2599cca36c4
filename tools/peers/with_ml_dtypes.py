"""The casts of ml_dtypes, after or before NumPy's arithmetic."""

from collections.abc import Iterator
from functools import partial

import ml_dtypes
import numpy as np
from cases import Case, Variant

VERSION = f"ml_dtypes {ml_dtypes.__version__}"


def variants(case: Case, _peer: str) -> Iterator[Variant]:
    if not case.converts_small_floats():
        return
    scale, reals = case.inputs["scale"], np.empty(case.x.shape, np.float32)
    if case.op == "dequantize":
        codes = case.x.astype(getattr(ml_dtypes, case.x_type))
        run = partial(np.multiply, codes, scale, out=reals)
        yield Variant("", run, run)
        return
    y = np.empty(case.x.shape, getattr(ml_dtypes, case.attrs["dtype"]))

    def quantize() -> object:
        y[...] = np.divide(case.x, scale, out=reals)
        return y

    yield Variant("", quantize, quantize)
