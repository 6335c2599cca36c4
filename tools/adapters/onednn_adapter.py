"""oneDNN's reorders and its convolutions, each with the implementation that it prefers."""

from typing import Any

import numpy as np
import onednn_c_api as dnnl
from onednn_c_api import BIAS, DST, SRC, WEIGHTS, Primitive, dims

import qverify
from qverify import Case, Unsupported

BYTES = ["int8", "uint8"]
CONVERSION = {"granularity": "tensor", "scale_type": "float32"}
SUPPORTS: dict[str, dict[str, Any]] = {
    "quantize": {"input": "float32", "output": BYTES, "clamp": "none", **CONVERSION},
    "dequantize": {"input": BYTES, "output": "float32", **CONVERSION},
    "conv2d_transpose": {
        "input": BYTES,
        "kernel": "int8",
        "output": BYTES,
        "has_kernel_zero_point": False,
        "has_output_padding": False,
        "layouts": "NHWC",
        "kernel_layout": "IOHW",
        "bias": ["none", "int32", "float32"],
        "clamp": "none",
    },
}


for forward in ("conv2d", "depthwise_conv2d"):
    SUPPORTS[forward] = SUPPORTS["conv2d_transpose"] | {"kernel_layout": "OIHW"}
    del SUPPORTS[forward]["has_output_padding"]


def set_parameters(primitive: Primitive, role: int, case: Case, side: str, mask: int = 0) -> None:
    primitive.quantize(role, case.scale(side), case.inputs.get(side + "zero_point", 0), mask)


def reorder(case: Case) -> Any:
    if case.x.size == 0:
        raise Unsupported("a reorder of nothing")
    x = case.x.reshape(case.x.shape or (1,))
    y = np.empty(x.shape, case.attrs["dtype"])
    with Primitive() as primitive:
        set_parameters(primitive, DST if case.op == "quantize" else SRC, case, "")
        choice = primitive.choose_reorder(primitive.give(SRC, x), primitive.give(DST, y))
        return primitive.result(choice, y).reshape(case.x.shape)


def weights_of(case: Case) -> Any:
    """As OIHW, or as GOIHW if there are groups."""
    w, groups = case.inputs["w"], case.attrs.get("groups", case.x.shape[3])
    grouped = w.reshape(groups, -1, *w.shape[1:])
    if case.op == "conv2d_transpose":
        grouped = grouped.swapaxes(1, 2).copy()
    return grouped if groups > 1 else grouped[0]


def real_bias(case: Case, channels: int) -> Any:
    bias = case.inputs["bias"]
    if bias.dtype != np.float32:
        bias = bias.astype(np.float32) * (case.scale("input_") * case.scale("kernel_"))
    return np.broadcast_to(bias, channels).copy()


def convolution(case: Case) -> Any:
    attrs, weights = case.attrs, weights_of(case)
    strides, gaps = np.array(attrs["strides"]), np.array(attrs["dilation"]) - 1
    begin, end = np.reshape(attrs["padding"], (2, 2))
    reach = (np.array(weights.shape[-2:]) - 1) * (gaps + 1) + 1
    image, has_groups = np.array(case.x.shape[1:3]), weights.ndim == 5
    if case.op == "conv2d_transpose":
        name, algorithm = "deconvolution_forward", dnnl.DIRECT_DECONVOLUTION
        size = (image - 1) * strides + reach - begin - end
    else:
        name, algorithm = "convolution_forward", dnnl.DIRECT_CONVOLUTION
        size = (image + begin + end - reach) // strides + 1
    channels = int(np.prod(weights.shape[:-3]))
    y = np.empty((len(case.x), *size, channels), attrs["dtype"])
    with Primitive() as primitive:
        set_parameters(primitive, SRC, case, "input_")
        set_parameters(primitive, WEIGHTS, case, "kernel_", 3 if has_groups else 1)
        set_parameters(primitive, DST, case, "output_")
        tensors = [
            primitive.give(SRC, case.x.transpose(0, 3, 1, 2)),
            primitive.describe(weights, any_format=True),
            primitive.give(BIAS, real_bias(case, channels)) if "bias" in case.inputs else None,
            primitive.give(DST, y.transpose(0, 3, 1, 2)),
        ]
        kind = dnnl.ENGINE, dnnl.INFERENCE, algorithm
        geometry = map(dims, (strides, gaps, begin, end))
        choice = primitive.choose(name, *kind, *tensors, *geometry)
        if "gemm" in dnnl.implementation_of(choice).replace("brgemm", ""):
            raise Unsupported("it falls back to a matrix product, which divides by the scale")
        if case.op != "conv2d_transpose" and dnnl.implementation_of(choice).startswith("ref"):
            raise Unsupported("it falls back to its reference code, which divides by the scale")
        primitive.pack_weights(choice, weights)
        return primitive.result(choice, y)


if __name__ == "__main__":
    qverify.serve(
        version=f"oneDNN {dnnl.version()}",
        profile="onednn-avx2" if dnnl.runs_avx2_kernels() else "onednn",
        supports=SUPPORTS,
        quantize=reorder,
        dequantize=reorder,
        conv2d_transpose=convolution,
        conv2d=convolution,
        depthwise_conv2d=convolution,
    )
