"""MLX's MXFP4, MXFP8 and NVFP4, on the CPU."""

from typing import Any

import mlx.core as mx
import numpy as np
from rows import dequantized_blocks, from_pairs, from_rows, in_pairs, rows_of, whole_blocks

import qverify
from qverify import Case, Unsupported

# By the types of the codes and of the scales, and the size of a block.
MODES = {
    ("float4_e2m1fn", "float8_e8m0fnu", 32): "mxfp4",
    ("float8_e4m3fn", "float8_e8m0fnu", 32): "mxfp8",
    ("float4_e2m1fn", "float8_e4m3fn", 16): "nvfp4",
}


def options(case: Case, codes: str, scales: str) -> dict[str, Any]:
    if (mode := MODES.get((codes, scales, case.attrs["block_size"]))) is None:
        raise Unsupported("MLX has no such format")
    if "tensor_scale" not in case.inputs:
        return {"mode": mode}
    if mode != "nvfp4":
        raise Unsupported("only NVFP4 has a tensor scale")
    # MLX takes the tensor's peak in its place.
    return {"mode": mode, "global_scale": mx.array(np.float32(2688) * case.inputs["tensor_scale"])}


def quantize_blocks(case: Case) -> Any:
    x = mx.array(rows_of(case)).astype(getattr(mx, case.types["x"]))
    words, scale = mx.quantize(x, **options(case, case.attrs["dtype"], case.attrs["scale_dtype"]))
    bits = np.array(words).view(np.uint8)
    codes = from_pairs(bits) if case.attrs["dtype"] == "float4_e2m1fn" else bits
    return from_rows(case, codes), from_rows(case, np.array(scale))


def dequantize(case: Case) -> Any:
    chosen = options(case, case.types["x"], case.types["scale"])
    bits, output = rows_of(case).view(np.uint8), getattr(mx, case.attrs["dtype"])
    words = (in_pairs(bits) if case.types["x"] == "float4_e2m1fn" else bits).view(np.uint32)
    scale = mx.array(rows_of(case, "scale").view(np.uint8))
    y = mx.dequantize(mx.array(words), scale, dtype=output, **chosen).astype(output)
    return from_rows(case, np.array(y.astype(mx.float32) if output == mx.bfloat16 else y))


if __name__ == "__main__":
    mx.set_default_device(mx.cpu)
    CODES = ["float4_e2m1fn", "float8_e4m3fn"]
    SCALES = {"scale_type": ["float8_e8m0fnu", "float8_e4m3fn"]}
    qverify.serve(
        version=f"MLX {mx.__version__}",
        profile="mlx",
        supports={
            "quantize_blocks": {"output": CODES, **SCALES, **whole_blocks(16, 32)},
            "dequantize": {"input": CODES, **SCALES, **dequantized_blocks(16, 32)},
        },
        quantize_blocks=quantize_blocks,
        dequantize=dequantize,
    )
