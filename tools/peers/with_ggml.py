"""ggml's CPU back end, from a libggml-cpu.so that the loader can find. It packs its nibbles."""

import ctypes
import os
from collections.abc import Iterator
from functools import partial

import numpy as np
from cases import Array, Case, Variant

try:
    LIBRARY = ctypes.CDLL("libggml-cpu.so", os.RTLD_LAZY)
except OSError as error:
    raise ImportError(str(error)) from error

VERSION = "the libggml-cpu.so on the loader's path"
FORMATS = {
    ("int8", "float16"): "q8_0",
    ("int4", "float16"): "q4_0",
    ("float4_e2m1fn", "float8_e8m0fnu"): "mxfp4",
    ("float4_e2m1fn", "float8_e4m3fn"): "nvfp4",
}


def variants(case: Case, _peer: str) -> Iterator[Variant]:
    name = FORMATS.get((case.attrs.get("dtype", ""), case.attrs.get("scale_dtype", "")))
    if name is None:
        return
    stored = np.empty(2 * case.x.size, np.uint8)
    arrays = [array.ctypes.data_as(ctypes.c_void_p) for array in (case.x, stored)]
    run = partial(getattr(LIBRARY, f"quantize_row_{name}"), *arrays, ctypes.c_int64(case.x.size))

    def output() -> Array:
        """A block is a float16 and its codes. Nibbles have the first half in their low bits."""
        run()
        width = 34 if name == "q8_0" else 18
        codes = stored[: case.x.size // 32 * width].reshape(-1, width)[:, 2:]
        return codes if name == "q8_0" else np.concatenate([codes & 0xF, codes >> 4], 1) - 8

    # The timed float4 cases follow torchao, whose scales and ties are others.
    yield Variant(name, run, output if name.startswith("q") else None)
