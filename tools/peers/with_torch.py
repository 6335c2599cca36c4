"""PyTorch's quantized operators, with the fastest of its engines."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from cases import FORWARD, Array, Case, Forward, Layer, Variant

VERSION = "PyTorch " + torch.__version__
CODES = {"int8": torch.qint8, "uint8": torch.quint8}

torch.set_num_threads(1)


def variant_of(run: Callable[[], Any], is_same: bool = True) -> Variant:
    def output() -> Array:
        result = run()
        first = result[0] if isinstance(result, tuple) else result
        return (first.int_repr() if first.is_quantized else first).numpy()

    return Variant("", run, output if is_same else None)


def quantized(codes: Array, scale: float, zero_point: int) -> Any:
    return torch._make_per_tensor_quantized_tensor(torch.from_numpy(codes), scale, zero_point)


def departs(run: Callable[[], Any], real: Callable[[], Any]) -> bool:
    """Whether a code of the quantized result is more than one step from the real one's."""
    y = run()
    right = torch.quantize_per_tensor(real(), y.q_scale(), y.q_zero_point(), y.dtype)
    return bool((y.int_repr().int() - right.int_repr().int()).abs().max() > 1)


def quantize(case: Case) -> Variant:
    x, dtype = torch.from_numpy(case.x), CODES[case.attrs["dtype"]]
    if "axis" not in case.attrs:
        scale, zero_point = case.number("scale"), case.number("zero_point")
        return variant_of(partial(torch.quantize_per_tensor, x, scale, zero_point, dtype))
    scales = torch.from_numpy(case.inputs["scale"]).double()
    zero_points = torch.from_numpy(case.inputs["zero_point"]).long()
    axis = case.attrs["axis"]
    return variant_of(partial(torch.quantize_per_channel, x, scales, zero_points, axis, dtype))


def fake_quant(case: Case) -> Variant:
    x, levels = torch.from_numpy(case.x), case.levels()
    arguments = (levels.scale, levels.zero_point, levels.lowest, levels.highest)
    is_same = "scale" in case.inputs
    if case.is_forward_fake_quant():
        return variant_of(partial(torch.fake_quantize_per_tensor_affine, x, *arguments), is_same)
    aten = torch.ops.aten
    gradients = torch.from_numpy(case.inputs["gradients"])
    if case.has_sums():
        learned = [torch.tensor([float(value)]) for value in arguments[:2]]
        backward = aten._fake_quantize_learnable_per_tensor_affine_backward.default
        return variant_of(partial(backward, gradients, x, *learned, *arguments[2:], 1.0), is_same)
    # It keeps the mask of the forward pass, and so reads less than we do.
    _, mask = aten.fake_quantize_per_tensor_affine_cachemask(x, *arguments)
    backward = aten.fake_quantize_per_tensor_affine_cachemask_backward.default
    return variant_of(partial(backward, gradients, mask), is_same)


def convolution(case: Case, layer: Layer, engine: str) -> Variant:
    """Its fast engines take only unsigned data, one scale, and the same crop at both ends.

    With an input zero point they take minutes on some layers, so they get none.
    """
    torch.backends.quantized.engine = engine
    unsigned = case.x.view("uint8") ^ (0x80 if case.x_type == "int8" else 0)
    x = quantized(layer.as_nchw(unsigned), case.number("input_scale"), 0)
    signed = layer.weights.view("int8").transpose(3, 0, 1, 2).copy()
    weights = quantized(signed, float(layer.kernel_scale.mean()), 0)
    bias = torch.from_numpy(layer.bias * layer.sum_scale).float()
    excess = [layer.uncropped(axis) - layer.output_size[axis] for axis in (0, 1)]
    padding = [max(-(-e // 2), 0) for e in excess]
    output_padding = [2 * p - e for p, e in zip(padding, excess, strict=True)]
    packed = torch.ops.quantized.conv_transpose2d_prepack(
        weights, bias, layer.strides, padding, output_padding, layer.dilation, layer.groups
    )
    run = partial(torch.ops.quantized.conv_transpose2d, x, packed, case.number("output_scale"), 128)
    run()
    geometry = (layer.strides, padding, output_padding, layer.groups, layer.dilation)
    real = partial(torch.conv_transpose2d, x.dequantize(), weights.dequantize(), bias, *geometry)
    return Variant(
        f"{engine}, one scale, no input zero point", run, None, partial(departs, run, real)
    )


def forward(case: Case, layer: Forward, engine: str) -> Variant:
    """It pads both ends alike, so an odd padding gives it only as much work."""
    torch.backends.quantized.engine = engine
    ops = torch.ops.quantized
    x = quantized(
        case.x.view("uint8") ^ 0x80,
        case.number("input_scale"),
        case.number("input_zero_point") + 128,
    )
    scales = torch.from_numpy(layer.kernel_scale).double().expand(len(layer.weights)).clone()
    codes = torch.from_numpy(layer.weights[:, :, 0, 0] if layer.is_dense else layer.weights)
    weights = torch._make_per_channel_quantized_tensor(
        codes, scales, torch.zeros_like(scales).long(), 0
    )
    bias = torch.from_numpy(layer.bias * layer.sum_scale).float()
    output = (case.number("output_scale"), case.number("output_zero_point") + 128)
    if layer.is_dense:
        run = partial(ops.linear, x, ops.linear_prepack(weights, bias), *output)
    else:
        packed = ops.conv2d_prepack(
            weights, bias, layer.strides, layer.padding[2:], [1, 1], layer.groups
        )
        run = partial(ops.conv2d, x.permute(0, 3, 1, 2), packed, *output)
    if layer.padding[:2] == layer.padding[2:]:
        y = run().int_repr().movedim(1, -1).numpy() ^ 0x80
        return Variant(engine, run, lambda: y)
    run()
    geometry = (layer.strides, layer.padding[2:], 1, layer.groups)
    real = partial(
        torch.conv2d, x.permute(0, 3, 1, 2).dequantize(), weights.dequantize(), bias, *geometry
    )
    return Variant(engine, run, None, partial(departs, run, real))


def float8(case: Case) -> Variant:
    """A division and a cast, or a cast and a product, into tensors that are made beforehand."""
    x, scale = torch.from_numpy(case.x), case.number("scale")
    reals = torch.empty_like(x)
    if case.op == "dequantize":
        codes = x.to(getattr(torch, case.x_type))
        return variant_of(lambda: reals.copy_(codes).mul_(scale))
    y = torch.empty_like(x, dtype=getattr(torch, case.attrs["dtype"]))
    return variant_of(lambda: y.copy_(torch.div(x, scale, out=reals)).view(torch.uint8))


def variants(case: Case, _peer: str) -> Iterator[Variant]:
    if case.converts_small_floats() and case.attrs["dtype"] != "float4_e2m1fn":
        yield float8(case)
    if "block_size" in case.attrs:
        return
    if case.op == "quantize" and case.attrs["dtype"] in CODES:
        yield quantize(case)
    if case.op == "dequantize" and case.x_type in CODES:
        codes = quantized(case.x, case.number("scale"), case.number("zero_point"))
        yield variant_of(codes.dequantize)
    if case.op.startswith("fake_quant"):
        yield fake_quant(case)
    for engine in torch.backends.quantized.supported_engines:
        with suppress(RuntimeError):  # Each engine refuses some layers.
            if case.op == "conv2d_transpose" and case.x_type in CODES:
                yield convolution(case, Layer(case), engine)
            if case.op in FORWARD:
                yield forward(case, Forward(case), engine)
