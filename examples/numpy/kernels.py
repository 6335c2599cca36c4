"""TensorFlow Lite's arithmetic in NumPy, as a program that qverify can check.

qverify check --impl 'cmd:python3 kernels.py' --profile tflite
"""

import base64
import json
import sys
from typing import Any

import numpy as np

Json = dict[str, Any]
Array = Any
Arrays = dict[str, Array]

TYPES = {"float32", "int8", "uint8", "int16", "int32"}


class UnsupportedError(Exception):
    pass


def decode(tensor: Json) -> Array:
    """Integers are widened, so that no sum of them wraps."""
    if tensor["dtype"] not in TYPES:
        raise UnsupportedError(f"the type {tensor['dtype']}")
    array = np.frombuffer(base64.b64decode(tensor["base64"]), tensor["dtype"])
    return array.reshape(tensor["shape"]).astype(
        np.int64 if array.dtype.kind in "iu" else array.dtype
    )


def encode(array: Array, dtype: str) -> Json:
    data = base64.b64encode(array.astype(dtype).tobytes()).decode()
    return {"dtype": dtype, "shape": array.shape, "base64": data}


def along(parameter: Array, axis: int, rank: int) -> Array:
    """Shapes a scalar or a vector so that it broadcasts along an axis."""
    if parameter.ndim == 0:
        return parameter
    return parameter.reshape([-1 if i == axis % rank else 1 for i in range(rank)])


def spread(attrs: Json, inputs: Arrays) -> Arrays:
    if "block_size" in attrs:
        raise UnsupportedError("blocks")
    x = inputs.pop("x")
    return {"x": x, **{k: along(v, attrs.get("axis", 0), x.ndim) for k, v in inputs.items()}}


def rescale(x: Array, multiplier: Array, shift: Array) -> Array:
    """x * multiplier * 2^(shift - 31), rounded twice: ties up, then ties away from zero."""
    high = ((x << np.clip(shift, 0, 31)) * multiplier + 2**30) >> 31
    right = np.maximum(-shift, 0)
    return np.sign(high) * ((abs(high) + (1 << right >> 1)) >> right)


def quantize(attrs: Json, inputs: Arrays) -> Array:
    p = spread(attrs, inputs)
    quotient = (p["x"] / p["scale"]).astype(np.float64)
    return np.trunc(quotient + np.copysign(0.5, quotient)).astype(np.int64) + p["zero_point"]


def dequantize(attrs: Json, inputs: Arrays) -> Array:
    p = spread(attrs, inputs)
    return (p["x"] - p["zero_point"]).astype(np.float32) * p["scale"]


def requantize(attrs: Json, inputs: Arrays) -> Array:
    p = spread(attrs, inputs)
    scaled = rescale(p["x"] - p["input_zero_point"], p["multiplier"], p["shift"])
    return scaled + p["output_zero_point"]


def accumulate(attrs: Json, x: Array, w: Array) -> Array:
    """x is [N, groups, I, H, W] and w [groups, I, O, H, W]. Returns NCHW."""
    (sh, sw), (dh, dw) = attrs["strides"], attrs["dilation"]
    rows, columns = (x.shape[3] - 1) * sh + 1, (x.shape[4] - 1) * sw + 1
    height = rows + dh * (w.shape[3] - 1) + attrs["output_padding"][0]
    width = columns + dw * (w.shape[4] - 1) + attrs["output_padding"][1]
    sums = np.zeros((len(x), len(w), w.shape[2], height, width), np.int64)
    for kh, kw in np.ndindex(w.shape[3:]):
        window = sums[..., kh * dh : kh * dh + rows : sh, kw * dw : kw * dw + columns : sw]
        window += np.einsum("ngihw,gio->ngohw", x, w[..., kh, kw])
    top, left, bottom, right = attrs["padding"]
    return sums.reshape(len(x), -1, height, width)[..., top : height - bottom, left : width - right]


def conv2d_transpose(attrs: Json, inputs: Arrays) -> Array:
    if attrs["dtype"] != "int32" and attrs["input_type"] == "int16":
        raise UnsupportedError("requantizing 16-bit data")
    groups = attrs["groups"]
    x = np.einsum(attrs["data_layout"] + "->NCHW", inputs["x"]) - inputs["input_zero_point"]
    w = np.einsum(attrs["kernel_layout"] + "->IOHW", inputs["w"])
    x = x.reshape(len(x), groups, -1, *x.shape[2:])
    w = w.reshape(groups, -1, *w.shape[1:])
    zero = np.broadcast_to(inputs["kernel_zero_point"], groups * w.shape[2])
    y = accumulate(attrs, x, w - zero.reshape(groups, 1, -1, 1, 1))
    p = {name: along(value, 1, 4) for name, value in inputs.items() if value.ndim < 2}
    y = y + p.get("bias", 0)
    if attrs["dtype"] != "int32":
        y = rescale(y, p["multiplier"], p["shift"]) + p["output_zero_point"]
    return np.einsum("NCHW->" + attrs["out_layout"], y)


KERNELS = {
    kernel.__name__: kernel for kernel in (quantize, dequantize, requantize, conv2d_transpose)
}


def answer(case: Json) -> Json:
    try:
        attrs = case["attrs"]
        if case["op"] not in KERNELS or attrs["dtype"] not in TYPES:
            raise UnsupportedError("this operator or output type")
        attrs["input_type"] = case["inputs"]["x"]["dtype"]
        tensors = case["inputs"] | case.get("derived", {})
        y = KERNELS[case["op"]](attrs, {name: decode(value) for name, value in tensors.items()})
    except UnsupportedError as what:
        return {"unsupported": str(what)}
    if "qmin" in attrs:
        y = np.clip(y, attrs["qmin"], attrs["qmax"])
    return {"outputs": {"y": encode(np.asarray(y), attrs["dtype"])}}


if __name__ == "__main__":
    np.seterr(all="ignore")
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
