"""The Python of ggml's package gguf: Q8_0, Q4_0 and MXFP4, and NVFP4 on the way back."""

from importlib.metadata import version
from typing import Any

import numpy as np
from gguf import GGMLQuantizationType, quants
from rows import dequantized_blocks, from_rows, rows_of, whole_blocks

import qverify
from qverify import Case, Unsupported

# By the types of the codes and of the scales.
FORMATS = {
    ("int8", "float16"): GGMLQuantizationType.Q8_0,
    ("int4", "float16"): GGMLQuantizationType.Q4_0,
    ("float4_e2m1fn", "float8_e8m0fnu"): GGMLQuantizationType.MXFP4,
    ("float4_e2m1fn", "float8_e4m3fn"): GGMLQuantizationType.NVFP4,
}


def outputs_of(case: Case, stored: Any) -> tuple[Any, Any]:
    """A stored block is its scale, and then its codes. Nibbles have the first half in their low
    bits."""
    dtype = case.attrs["dtype"]
    width = 1 if dtype == "float4_e2m1fn" else 2
    blocks = stored.reshape(-1, width + (32 if dtype == "int8" else 16))
    scale, codes = blocks[:, :width].copy(), blocks[:, width:]
    if dtype != "int8":
        codes = np.concatenate([codes & 0xF, codes >> 4], 1)
    if width == 2:
        scale, codes = scale.view(np.float16), codes.view(np.int8) - (8 if dtype == "int4" else 0)
    return from_rows(case, codes), from_rows(case, scale)


def quantize_blocks(case: Case) -> Any:
    with np.errstate(all="ignore"):
        stored = quants.quantize(
            rows_of(case), FORMATS[case.attrs["dtype"], case.attrs["scale_dtype"]]
        )
    return outputs_of(case, stored)


def dequantize(case: Case) -> Any:
    kind, size = FORMATS.get((case.types["x"], case.types["scale"])), case.attrs["block_size"]
    is_nvfp4 = kind == GGMLQuantizationType.NVFP4
    if kind is None or size != (16 if is_nvfp4 else 32):
        raise Unsupported("ggml has no such format")
    codes = rows_of(case).view(np.uint8).reshape(-1, size)
    scales = rows_of(case, "scale").view(np.uint8).reshape(len(codes), -1)
    if kind == GGMLQuantizationType.Q4_0:
        codes = codes + 8
    if kind != GGMLQuantizationType.Q8_0:
        codes = codes[:, : size // 2] & 0xF | codes[:, size // 2 :] << 4
    # NVFP4 stores four blocks together, with their scales first.
    group = 4 if is_nvfp4 else 1
    padding = ((0, -len(codes) % group), (0, 0))
    parts = [np.pad(part, padding).reshape(-1, group * part.shape[1]) for part in (scales, codes)]
    with np.errstate(all="ignore"):
        y = quants.dequantize(np.concatenate(parts, 1), kind)
    return from_rows(case, y.reshape(-1)[: case.x.size])


if __name__ == "__main__":
    CODES = ["int8", "int4", "float4_e2m1fn"]
    SCALES = ["float16", "float8_e8m0fnu"]
    qverify.serve(
        version=f"gguf {version('gguf')}, with NumPy {np.__version__}",
        profile="ggml",
        supports={
            "quantize_blocks": {"input": "float32", "output": CODES, "scale_type": SCALES}
            | whole_blocks(32),
            "dequantize": {"input": CODES, "output": "float32", "has_tensor_scale": False}
            | {"scale_type": [*SCALES, "float8_e4m3fn"], **dequantized_blocks(16, 32)},
        },
        quantize_blocks=quantize_blocks,
        dequantize=dequantize,
    )
