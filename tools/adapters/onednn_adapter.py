"""oneDNN's reorders, convolutions, products and pools, as it prefers to run them."""

from typing import Any

import numpy as np
import onednn_c_api as dnnl
from onednn_c_api import BIAS, DST, SRC, WEIGHTS, Primitive, dims

import qverify
from qverify import Case, Unsupported

BYTES = ["int8", "uint8"]
CONVERSION = {"granularity": "tensor", "scale_type": "float32"}
WEIGHTED = {
    "input": BYTES,
    "kernel": "int8",
    "output": BYTES,
    "has_kernel_zero_point": False,
    "bias": ["none", "int32", "float32"],
    "clamp": "none",
}
CONVOLUTION = {**WEIGHTED, "layouts": "NHWC", "kernel_layout": "OIHW"}
POOL = {"input": BYTES, "same_parameters": True, "data_layout": "NHWC", "clamp": "none"}
SUPPORTS: dict[str, dict[str, Any]] = {
    "quantize": {"input": "float32", "output": BYTES, "clamp": "none", **CONVERSION},
    "dequantize": {"input": BYTES, "output": "float32", **CONVERSION},
    "conv2d_transpose": {**CONVOLUTION, "kernel_layout": "IOHW", "has_output_padding": False},
    "conv2d": CONVOLUTION,
    "depthwise_conv2d": CONVOLUTION,
    "fully_connected": WEIGHTED,
    "matmul": WEIGHTED,
    "average_pool2d": {**POOL, "count_padding": False},
    "max_pool2d": POOL,
}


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
    w = case.inputs["w"]
    groups = case.x.shape[3] if case.op == "depthwise_conv2d" else case.attrs["groups"]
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


def product(case: Case) -> Any:
    """Both dense operators are its matmul, whose tensors have one rank."""
    w = case.inputs["w"].T if case.op == "fully_connected" else case.inputs["w"]
    x = case.x.reshape(-1, len(w)) if w.ndim == 2 else case.x
    rank = max(x.ndim, w.ndim)
    x, w = (np.array(one, ndmin=rank, order="C") for one in (x, w))
    rows = *np.broadcast_shapes(x.shape[:-2], w.shape[:-2]), x.shape[-2]
    y = np.empty((*rows, w.shape[-1]), case.attrs["dtype"])
    bias = np.array(real_bias(case, w.shape[-1]), ndmin=rank) if "bias" in case.inputs else None
    with Primitive() as primitive:
        set_parameters(primitive, SRC, case, "input_")
        set_parameters(primitive, WEIGHTS, case, "kernel_", 1 << (rank - 1))
        set_parameters(primitive, DST, case, "output_")
        tensors = [
            primitive.give(SRC, x),
            primitive.give(WEIGHTS, w),
            None if bias is None else primitive.give(BIAS, bias),
            primitive.give(DST, y),
        ]
        choice = primitive.choose("matmul", dnnl.ENGINE, *tensors)
        if dnnl.implementation_of(choice).startswith("ref"):
            raise Unsupported("it falls back to its reference code")
        primitive.result(choice, y)
    return y.reshape(*case.x.shape[:-1], -1) if rank == 2 else y


def pool(case: Case) -> Any:
    attrs = case.attrs
    begin, end = np.reshape(attrs["padding"], (2, 2))
    if (np.maximum(begin, end) >= attrs["window"]).any():
        raise Unsupported("its padding is less than the window")
    size = (case.x.shape[1:3] + begin + end - attrs["window"]) // attrs["strides"] + 1
    y = np.empty((len(case.x), *size, case.x.shape[3]), attrs["dtype"])
    algorithm = dnnl.MAX_POOL if case.op == "max_pool2d" else dnnl.AVERAGE_POOL
    with Primitive() as primitive:
        tensors = [
            primitive.give(role, one.transpose(0, 3, 1, 2))
            for role, one in ((SRC, case.x), (DST, y))
        ]
        geometry = map(dims, (attrs["strides"], attrs["window"], (0, 0), begin, end))
        kind = dnnl.ENGINE, dnnl.INFERENCE, algorithm
        choice = primitive.choose("pooling_forward", *kind, *tensors, *geometry)
        if case.op == "average_pool2d" and not dnnl.implementation_of(choice).startswith("jit"):
            raise Unsupported("it falls back to plain code, which divides by the count")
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
        fully_connected=product,
        matmul=product,
        average_pool2d=pool,
        max_pool2d=pool,
    )
