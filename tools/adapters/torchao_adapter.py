"""torchao's MX formats under one of its scale modes, or its NVFP4, on the CPU."""

import sys
from typing import Any

import numpy as np
import torch
import torchao
from rows import dequantized_blocks, from_pairs, from_rows, in_pairs, rows_of, whole_blocks
from torchao.prototype.mx_formats import constants, mx_tensor, nvfp4_tensor

import qverify
from qverify import Case

ELEMENTS = {
    "float8_e4m3fn": torch.float8_e4m3fn,
    "float8_e5m2": torch.float8_e5m2,
    "float6_e2m3fn": constants.DTYPE_FP6_E2M3,
    "float6_e3m2fn": constants.DTYPE_FP6_E3M2,
    "float4_e2m1fn": torch.float4_e2m1fn_x2,
}
REALS = ["float32", "bfloat16"]
MODES = ["floor", "ceil", "even", "rceil"]


def reals(case: Case) -> Any:
    return torch.from_numpy(rows_of(case)).to(getattr(torch, case.types["x"]))


def tensor_scale(case: Case) -> Any:
    return torch.tensor(case.inputs["tensor_scale"]) if "tensor_scale" in case.inputs else None


def outputs(case: Case, scale: Any, codes: Any) -> tuple[Any, Any]:
    bits = codes.view(torch.uint8).numpy()
    if case.attrs["dtype"] == "float4_e2m1fn":
        bits = from_pairs(bits)
    return from_rows(case, bits), from_rows(case, scale.view(torch.uint8).numpy())


def codes_and_scale(case: Case) -> tuple[Any, Any]:
    dtype, bits = case.types["x"], rows_of(case).view(np.uint8)
    codes = torch.from_numpy(in_pairs(bits) if dtype == "float4_e2m1fn" else bits)
    scale = torch.from_numpy(rows_of(case, "scale").view(np.uint8))
    return (
        codes.view(ELEMENTS[dtype]) if dtype.startswith("float8") else codes,
        scale.view(getattr(torch, case.types["scale"])),
    )


def dequantize_mx(case: Case) -> Any:
    elements, output = ELEMENTS[case.types["x"]], getattr(torch, case.attrs["dtype"])
    y = mx_tensor.to_dtype(*codes_and_scale(case), elements, case.attrs["block_size"], output)
    return from_rows(case, y.float().numpy())


def quantize_nvfp4(case: Case) -> Any:
    return outputs(case, *nvfp4_tensor.nvfp4_quantize(reals(case), 16, tensor_scale(case)))


def dequantize_nvfp4(case: Case) -> Any:
    output = getattr(torch, case.attrs["dtype"])
    tensor = nvfp4_tensor.NVFP4Tensor(*codes_and_scale(case), 16, output, tensor_scale(case))
    return from_rows(case, tensor.dequantize(output).float().numpy())


def is_mended() -> bool:
    """Up to 0.18.0, a block under the lowest scale comes back halved."""
    codes = mx_tensor.to_mx(torch.full((1, 32), 2.0**-119), torch.float8_e4m3fn, 32)[1]
    return bool(codes.float()[0, 0] == 256)


# Variants: floor ceil even rceil nvfp4
def main(variant: str = "floor") -> None:
    if variant not in (*MODES, "nvfp4"):
        sys.exit("the adapters are torchao-floor, -ceil, -even, -rceil and -nvfp4")

    def quantize_mx(case: Case) -> Any:
        elements, mode = ELEMENTS[case.attrs["dtype"]], mx_tensor.ScaleCalculationMode(variant)
        return outputs(
            case, *mx_tensor.to_mx(reals(case), elements, case.attrs["block_size"], mode)
        )

    torch.set_num_threads(1)
    is_mx = variant != "nvfp4"
    codes = list(ELEMENTS) if is_mx else "float4_e2m1fn"
    sizes = (8, 16, 32, 64, 128) if is_mx else (16,)
    scales: dict[str, Any] = {"scale_type": "float8_e8m0fnu" if is_mx else "float8_e4m3fn"}
    if is_mx:
        scales["has_tensor_scale"] = False
    qverify.serve(
        version=f"torchao {torchao.__version__}, with PyTorch {torch.__version__}",
        profile=f"torchao-latest-{variant}" if is_mx and is_mended() else f"torchao-{variant}",
        supports={
            "quantize_blocks": {"input": REALS, "output": codes, **scales, **whole_blocks(*sizes)},
            "dequantize": {"input": codes, "output": REALS, **scales, **dequantized_blocks(*sizes)},
        },
        quantize_blocks=quantize_mx if is_mx else quantize_nvfp4,
        dequantize=dequantize_mx if is_mx else dequantize_nvfp4,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
