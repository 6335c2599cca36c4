"""PyTorch on the CPU, with one of its quantized engines."""

import sys
from typing import Any

import numpy as np
import pytorch_float8
import torch
from torch.ao.quantization import observer
from torch.nn import functional

import qverify
from qverify import Case, Unsupported

CODES = {"int8": torch.qint8, "uint8": torch.quint8, "int32": torch.qint32}
ANY_CODES = [*CODES, *pytorch_float8.TYPES]


def tensor(case: Case, name: str) -> Any:
    values = torch.from_numpy(case.inputs[name])
    return values.to(torch.bfloat16) if case.types[name] == "bfloat16" else values


def array(values: Any) -> Any:
    values = values.int_repr() if values.is_quantized else values.detach()
    return (values.float() if values.dtype == torch.bfloat16 else values).numpy()


def parameters(case: Case, side: str = "") -> list[Any]:
    """The scale and the zero point, in one shape."""
    given = case.scale(side), case.inputs.get(side + "zero_point", 0)
    return [torch.tensor(values) for values in np.broadcast_arrays(*given)]


def quantized(case: Case, name: str, side: str, axis: int) -> Any:
    codes, (scale, zero_point) = tensor(case, name), parameters(case, side)
    if scale.ndim == 0:
        return torch._make_per_tensor_quantized_tensor(codes, scale.item(), zero_point.item())
    return torch._make_per_channel_quantized_tensor(
        codes, scale.double(), zero_point.long(), axis % codes.ndim
    )


def require_plain(case: Case, reals: str) -> None:
    if "block_size" in case.attrs or {reals, case.types["scale"]} != {"float32"}:
        raise Unsupported("integer codes have no blocks, and go with float32")


def quantize(case: Case) -> Any:
    if case.attrs["dtype"] not in CODES:
        return pytorch_float8.quantize(case)
    require_plain(case, case.types["x"])
    x, dtype, (scale, zero_point) = tensor(case, "x"), CODES[case.attrs["dtype"]], parameters(case)
    if scale.ndim == 0:
        return array(torch.quantize_per_tensor(x, scale.item(), zero_point.item(), dtype))
    axis = case.attrs["axis"] % x.ndim
    return array(torch.quantize_per_channel(x, scale.double(), zero_point.long(), axis, dtype))


def dequantize(case: Case) -> Any:
    if case.types["x"] not in CODES:
        return pytorch_float8.dequantize(case)
    require_plain(case, case.attrs["dtype"])
    return array(quantized(case, "x", "", case.attrs.get("axis", 0)).dequantize())


def choose_qparams(case: Case) -> Any:
    attrs, low, high = case.attrs, tensor(case, "min"), tensor(case, "max")
    if (low > high).any():
        raise Unsupported("min is above max")
    limits, levels = np.iinfo(attrs["dtype"]), {}
    if (attrs["qmin"], attrs["qmax"]) != (limits.min, limits.max):
        if not attrs["qmin"] <= 0 <= attrs["qmax"]:
            raise Unsupported("its levels include 0")
        levels = {"quant_min": attrs["qmin"], "quant_max": attrs["qmax"]}
    scheme = getattr(torch, f"per_channel_{attrs['scheme']}")
    watching = observer.PerChannelMinMaxObserver(
        0, getattr(torch, attrs["dtype"]), scheme, **levels
    )
    watching(torch.stack([low.flatten(), high.flatten()], 1))
    scale, zero_point = watching.calculate_qparams()
    return array(scale.reshape(low.shape)), array(zero_point.int().reshape(low.shape))


def fake_quantized(case: Case) -> tuple[Any, list[Any]]:
    """The result, and the tensors that have gradients."""
    attrs, x = case.attrs, tensor(case, "x").requires_grad_()
    scale, zero_point = parameters(case)
    levels = attrs["qmin"], attrs["qmax"]
    place = [attrs["axis"] % x.ndim] if scale.ndim > 0 else []
    kind = "channel" if place else "tensor"
    if case.inputs["scale"].shape != case.inputs["zero_point"].shape:
        raise Unsupported("the scale and the zero point have one shape")
    if attrs["learnable"]:
        if not zero_point.is_floating_point() or not levels[0] <= 0 <= levels[1]:
            raise Unsupported("a learnable zero point is a float, and its levels include 0")
        learned = [values.flatten().requires_grad_() for values in (scale, zero_point)]
        operator = getattr(torch, f"_fake_quantize_learnable_per_{kind}_affine")
        return operator(x, *learned, *place, *levels, attrs.get("grad_factor", 1)), [x, *learned]
    if not zero_point.is_floating_point():
        zero_point = zero_point.int()
    elif not place:
        raise Unsupported("a fixed zero point for a whole tensor is an integer")
    if ((zero_point < levels[0]) | (zero_point > levels[1])).any():
        raise Unsupported("the zero point is one of the levels")
    operator = getattr(torch, f"fake_quantize_per_{kind}_affine")
    given = [scale, zero_point] if place else [scale.item(), zero_point.item()]
    return operator(x, *given, *place, *levels), [x]


def fake_quant(case: Case) -> Any:
    return array(fake_quantized(case)[0])


def fake_quant_grad(case: Case) -> Any:
    if case.attrs["learnable"] and case.types["x"] != "float32":
        raise Unsupported("a learnable gradient is float32")
    y, variables = fake_quantized(case)
    dx, *others = torch.autograd.grad(y, variables, tensor(case, "gradients"))
    return array(dx), *(array(other.reshape(case.inputs["scale"].shape)) for other in others)


def real_bias(case: Case, channels: int) -> Any:
    bias = case.inputs.get("bias")
    if bias is None:
        return None
    if bias.dtype != np.float32:
        bias = bias.astype(np.float32) * (case.scale("input_") * case.scale("kernel_"))
    return torch.tensor(np.broadcast_to(bias, channels))


def output_of(case: Case) -> tuple[float, int]:
    return case.number("output_scale"), case.number("output_zero_point")


def conv2d(case: Case) -> Any:
    attrs, weights = case.attrs, quantized(case, "w", "kernel_", 0)
    geometry = attrs["strides"], attrs["padding"][:2], attrs["dilation"]
    groups = attrs.get("groups", case.x.shape[1])
    packed = torch.ops.quantized.conv2d_prepack(
        weights, real_bias(case, len(weights)), *geometry, groups
    )
    return array(
        torch.ops.quantized.conv2d(quantized(case, "x", "input_", 1), packed, *output_of(case))
    )


def fully_connected(case: Case) -> Any:
    weights = quantized(case, "w", "kernel_", 0)
    packed = torch.ops.quantized.linear_prepack(weights, real_bias(case, len(weights)))
    return array(
        torch.ops.quantized.linear(quantized(case, "x", "input_", 1), packed, *output_of(case))
    )


def pool(case: Case) -> Any:
    attrs, x = case.attrs, quantized(case, "x", "input_", 1)
    if (2 * np.array(attrs["padding"][:2]) > attrs["window"]).any():
        raise Unsupported("its padding is at most half of the window")
    if attrs["window"] == [1, 1] and torch.backends.quantized.engine == "qnnpack":
        raise Unsupported("its window has several elements")
    geometry = attrs["window"], attrs["strides"], attrs["padding"][:2]
    if case.op == "max_pool2d":
        return array(functional.max_pool2d(x, *geometry))
    return array(functional.avg_pool2d(x, *geometry, count_include_pad=attrs["count_padding"]))


def binary(case: Case) -> Any:
    a, b = (quantized(case, name, name + "_", 0) for name in "ab")
    return array(getattr(torch.ops.quantized, case.op)(a, b, *output_of(case)))


def activation(case: Case) -> Any:
    x, output = quantized(case, "x", "input_", 1), output_of(case)
    if case.op == "hard_swish":
        return array(torch.ops.quantized.hardswish(x, *output))
    if case.op == "leaky_relu":
        return array(torch.ops.quantized.leaky_relu(x, case.attrs["alpha"], False, *output))
    return array({"relu": torch.relu, "logistic": torch.sigmoid, "tanh": torch.tanh}[case.op](x))


def resize(case: Case) -> Any:
    mode = "nearest-exact" if case.attrs["half_pixel"] else "nearest"
    x = quantized(case, "x", "input_", 1)
    return array(functional.interpolate(x, case.attrs["size"], mode=mode))


def conv2d_transpose(case: Case) -> Any:
    attrs, weights = case.attrs, quantized(case, "w", "kernel_", 1)
    if weights.qscheme() != torch.per_tensor_affine and attrs["groups"] > 1:
        raise Unsupported("all groups share the kernel's scales")
    bias = real_bias(case, weights.shape[1] * attrs["groups"])
    geometry = attrs["strides"], attrs["padding"][:2], attrs["output_padding"], attrs["dilation"]
    packed = torch.ops.quantized.conv_transpose2d_prepack(weights, bias, *geometry, attrs["groups"])
    x = quantized(case, "x", "input_", 1)
    return array(torch.ops.quantized.conv_transpose2d(x, packed, *output_of(case)))


FUNCTIONS = {
    "quantize": quantize,
    "dequantize": dequantize,
    "choose_qparams": choose_qparams,
    "fake_quant": fake_quant,
    "fake_quant_grad": fake_quant_grad,
    "conv2d_transpose": conv2d_transpose,
    **dict.fromkeys(["conv2d", "depthwise_conv2d"], conv2d),
    "fully_connected": fully_connected,
    **dict.fromkeys(["add", "mul"], binary),
    **dict.fromkeys(["average_pool2d", "max_pool2d"], pool),
    **dict.fromkeys(["logistic", "tanh", "hard_swish", "leaky_relu", "relu"], activation),
    "resize": resize,
}


def network_supports(engine: str) -> dict[str, dict[str, Any]]:
    codes = {
        "input": "uint8",
        "same_types": True,
        "clamp": "none",
        "scales": "ordinary",
        "rank": {"min": 1},
        "elements": {"min": 1},
    }
    dense = {
        **codes,
        "kernel": "int8",
        "bias": ["none", "int32", "float32"],
        "kernel_zero_point_varies": False,
    }
    unscaled = {**codes, "same_parameters": True}
    images = {name: value for name, value in unscaled.items() if name != "rank"} | {
        "data_layout": "NCHW"
    }
    pools, sums = (
        {**images, "symmetric_padding": True},
        {**codes, "broadcast": "none", "ranks_differ": False},
    )
    if engine == "qnnpack":
        sums |= {"left_shift": {"max": 8}, "right_shift": {"max": 13}}
    convolution = {name: value for name, value in dense.items() if name != "rank"}
    convolution |= {"layouts": "NCHW", "kernel_layout": "OIHW", "symmetric_padding": True}
    return {
        **dict.fromkeys(["conv2d", "depthwise_conv2d"], convolution),
        "fully_connected": {**dense, "rank": {"min": 2}},
        "add": sums,
        **dict.fromkeys(["mul", "hard_swish", "leaky_relu"], codes),
        **dict.fromkeys(["average_pool2d", "max_pool2d"], pools),
        **dict.fromkeys(["logistic", "tanh"], codes | {"standard_output": True}),
        "relu": unscaled,
        "resize": {**images, "mode": "nearest", "align_corners": False},
    }


def supports(engine: str) -> dict[str, dict[str, Any]]:
    convolution = {
        "input": "uint8",
        "output": "uint8",
        "kernel": "int8",
        "layouts": "NCHW",
        "kernel_layout": "IOHW",
        "symmetric_padding": True,
        "bias": ["none", "int32", "float32"],
        "clamp": "none",
    }
    if engine == "qnnpack":
        convolution["scales"] = ["ordinary", "extreme"]
    else:
        convolution |= {"granularity": "tensor", "kernel_zero_point_varies": False}
    if engine == "onednn":
        convolution |= {"has_kernel_zero_point": False, "has_output_padding": False}
        # With more, the profile follows the default engine, which turns to fbgemm.
        convolution["groups"] = {"max": 100}
    return {
        "quantize": {"output": ANY_CODES, "clamp": "none"},
        "dequantize": {"input": ANY_CODES, "has_tensor_scale": False},
        "choose_qparams": {"output": ["int8", "uint8", "int16", "uint16"]},
        "conv2d_transpose": convolution,
        **network_supports(engine),
    }


def profile_of(engine: str) -> str:
    """The engine x86 hands a convolution to oneDNN only on a CPU with VNNI."""
    if engine == "x86" and not torch.cpu._is_vnni_supported():
        return "pytorch-latest-fbgemm"
    return "pytorch-latest" + ("" if engine in ("x86", "onednn") else f"-{engine}")


# Variants: x86 fbgemm qnnpack onednn
def main(engine: str = "x86") -> None:
    engines = torch.backends.quantized.supported_engines
    if engine not in engines:
        sys.exit(f"the engines are {', '.join(engines)}")
    torch.backends.quantized.engine = engine
    torch.set_num_threads(1)
    functions: dict[str, Any] = dict(FUNCTIONS)
    if engine == "onednn":
        # No profile has the arithmetic of these under this engine.
        del functions["conv2d"], functions["depthwise_conv2d"], functions["fully_connected"]
        if not torch.cpu._is_vnni_supported():
            del functions["conv2d_transpose"]
    qverify.serve(
        version=f"PyTorch {torch.__version__}, engine {engine}",
        profile=profile_of(engine),
        supports={op: subset for op, subset in supports(engine).items() if op in functions},
        **functions,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
