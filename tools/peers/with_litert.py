"""LiteRT, as three peers: its delegate, its optimized kernels and its reference kernels."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from cases import FORWARD, Array, Case, Forward, Layer, Variant
from tflite_graph import Model
from tflite_models import ModelFile

VERSION = "LiteRT " + version("ai-edge-litert")
RESOLVERS = {
    "xnnpack": "AUTO",
    "litert": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "litert-reference": "BUILTIN_REF",
}
TYPES = {"float32", "int8", "uint8", "int16", "int32", "int64"}


def conversion(case: Case) -> bytes:
    model = Model()

    def side(dtype: str, prefix: str) -> int:
        if dtype == "float32":
            return model.tensor(dtype, case.x.shape)
        scale, zero_point = case.inputs[prefix + "scale"], case.inputs.get(prefix + "zero_point", 0)
        index = model.tensor(dtype, case.x.shape, scale, zero_point)
        model.tensors[index].quantization.quantizedDimension = case.attrs.get("axis", 0)
        return index

    prefixes = ("input_", "output_") if case.op == "requantize" else ("", "")
    operator = schema.OperatorT()
    operator.inputs = [side(case.x_type, prefixes[0])]
    operator.outputs = [side(case.attrs["dtype"], prefixes[1])]
    name = "DEQUANTIZE" if case.op == "dequantize" else "QUANTIZE"
    return model.finish(name, operator, operator.inputs[0])


def padding_of(layer: Layer) -> tuple[int, bool] | None:
    """The padding that gives the output's size, and whether it crops the same pixels."""
    excess = [layer.uncropped(axis) - layer.output_size[axis] for axis in (0, 1)]
    if excess == [0, 0]:
        return schema.Padding.VALID, layer.padding[:2] == [0, 0]
    if layer.output_size == list(np.multiply(layer.input_size, layer.strides)):
        return schema.Padding.SAME, layer.padding[:2] == [max(e, 0) // 2 for e in excess]
    return None


def convolution(case: Case, layer: Layer, padding: int) -> bytes:
    model = Model()
    shape = np.array([len(case.x), *layer.output_size, len(layer.bias)], np.int32)

    def image(size: Any, prefix: str) -> int:
        scale, zero_point = case.number(prefix + "scale"), case.number(prefix + "zero_point")
        return model.tensor(case.x_type, size, scale, zero_point)

    x = image(case.x.shape, "input_")
    weights = model.constant(layer.weights, layer.kernel_scale, case.number("kernel_zero_point"))
    bias = model.constant(layer.bias, layer.sum_scale)
    operator = schema.OperatorT()
    operator.inputs = [model.constant(shape), weights, x, bias]
    operator.outputs = [image(shape, "output_")]
    operator.builtinOptionsType = schema.BuiltinOptions.TransposeConvOptions
    options = operator.builtinOptions = schema.TransposeConvOptionsT()
    options.padding, (options.strideH, options.strideW) = padding, layer.strides
    return model.finish("TRANSPOSE_CONV", operator, x)


def forward(case: Case, layer: Forward) -> bytes:
    model, operator = Model(), schema.OperatorT()
    x, y = (
        model.tensor("int8", shape, case.number(side + "scale"), case.number(side + "zero_point"))
        for side, shape in (("input_", case.x.shape), ("output_", layer.shape))
    )
    name, options = "FULLY_CONNECTED", schema.FullyConnectedOptionsT()
    weights = layer.weights[:, :, 0, 0] if layer.is_dense else case.inputs["w"]
    if not layer.is_dense:
        name, options = "CONV_2D", schema.Conv2DOptionsT()
        if case.op == "depthwise_conv2d":
            name, options = "DEPTHWISE_CONV_2D", schema.DepthwiseConv2DOptionsT(depthMultiplier=1)
        options.padding, (options.strideH, options.strideW) = schema.Padding.SAME, layer.strides
    w = model.constant(weights, layer.kernel_scale)
    model.tensors[w].quantization.quantizedDimension = 3 if layer.groups > 1 else 0
    operator.inputs, operator.outputs = [x, w, model.constant(layer.bias, layer.sum_scale)], [y]
    operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
    operator.builtinOptions = options
    return model.finish(name, operator, x)


def load(
    model: bytes, inputs: list[Array], peer: str, is_same: bool, threads: int = 1
) -> Iterator[Variant]:
    resolver = OpResolverType[RESOLVERS[peer]]
    interpreter = Interpreter(
        model_content=model, num_threads=threads, experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    if peer == "xnnpack" and all(
        op["op_name"] != "DELEGATE" for op in interpreter._get_ops_details()
    ):
        return
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    y = interpreter.get_output_details()[0]["index"]
    if is_same:
        yield Variant("", interpreter.invoke, lambda: interpreter.get_tensor(y))
    else:
        yield Variant("cropped a pixel further on", interpreter.invoke)


def variants(case: Case, peer: str) -> Iterator[Variant]:
    if not {case.x_type, case.attrs.get("dtype")} <= TYPES or "block_size" in case.attrs:
        return
    if case.op in ("quantize", "dequantize", "requantize"):
        yield from load(conversion(case), [case.x], peer, is_same=True)
    if case.op in FORWARD:
        yield from load(forward(case, Forward(case)), [case.x], peer, is_same=True)
    if case.op == "conv2d_transpose":
        layer = Layer(case)
        padding = padding_of(layer)
        if padding and layer.groups == 1 and layer.dilation == [1, 1] and not layer.channels_first:
            yield from load(convolution(case, layer, padding[0]), [case.x], peer, padding[1])


def model_variants(
    path: Path, inputs: dict[str, Array], peer: str, threads: int
) -> Iterator[Variant]:
    if path.suffix.lower() == ".tflite":
        file = ModelFile(path)
        yield from load(file.content, file.given(inputs), peer, is_same=True, threads=threads)
