"""Each operator as a .tflite model of one node, for the adapters `litert` and `tflite-micro`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_graph import Model

from qverify import Case, Unsupported

BYTES = ["int8", "uint8"]
REQUANTIZED_TO = {
    "int8": BYTES,
    "uint8": BYTES,
    "int16": ["int8", "int16", "int32"],
    "int32": ["int8", "int16"],
}


def tensor_of(model: Model, case: Case, dtype: str, shape: Any, side: str) -> int:
    if dtype == "float32":
        return model.tensor(dtype, shape)
    scale, zero_point = np.broadcast_arrays(
        case.scale(side), case.inputs.get(side + "zero_point", 0)
    )
    if dtype in ("int16", "int32") and case.op != "quantize" and zero_point.any():
        raise Unsupported("codes of over 8 bits have no zero point")
    index = model.tensor(dtype, shape, scale, zero_point.ravel())
    if scale.ndim > 0:
        model.tensors[index].quantization.quantizedDimension = case.attrs["axis"] % len(shape)
    return index


def conversion(case: Case) -> bytes:
    x_type, y_type = case.types["x"], case.attrs["dtype"]
    if case.op == "requantize" and y_type not in REQUANTIZED_TO[x_type]:
        raise Unsupported("it has no such pair of types")
    if case.op == "dequantize" and x_type == "int16" and "axis" in case.attrs:
        raise Unsupported("int16 has one scale")
    sides = ("input_", "output_") if case.op == "requantize" else ("", "")
    model, operator = Model(), schema.OperatorT()
    operator.inputs = [tensor_of(model, case, x_type, case.x.shape, sides[0])]
    operator.outputs = [tensor_of(model, case, y_type, case.x.shape, sides[1])]
    name = "DEQUANTIZE" if case.op == "dequantize" else "QUANTIZE"
    return model.finish(name, operator, operator.inputs[0])


def fake_quant(case: Case) -> bytes:
    model, operator, options = Model(), schema.OperatorT(), schema.FakeQuantOptionsT()
    options.min, options.max = float(case.inputs["min"]), float(case.inputs["max"])
    options.numBits = case.attrs["num_bits"]
    operator.inputs = [model.tensor("float32", case.x.shape)]
    operator.outputs = [model.tensor("float32", case.x.shape)]
    operator.builtinOptionsType = schema.BuiltinOptions.FakeQuantOptions
    operator.builtinOptions = options
    return model.finish("FAKE_QUANT", operator, operator.inputs[0])


def transposed_geometry(case: Case) -> tuple[int, list[int]]:
    """The padding that crops as the case does, and the output's height and width."""
    inputs, strides = np.array(case.x.shape[1:3]), np.array(case.attrs["strides"])
    begin, end = np.reshape(case.attrs["padding"], (2, 2))
    uncropped = (inputs - 1) * strides + case.inputs["w"].shape[1:3]
    outputs = uncropped - begin - end + case.attrs["output_padding"]
    if not begin.any() and (outputs >= uncropped).all():
        return schema.Padding.VALID, outputs.tolist()
    is_centered = (begin == np.maximum(uncropped - outputs, 0) // 2).all()
    if is_centered and (-(-outputs // strides) == inputs).all():
        return schema.Padding.SAME, outputs.tolist()
    raise Unsupported("its padding is SAME or VALID")


def weights_of(model: Model, case: Case, channel_axis: int = 0) -> int:
    w, scale = case.inputs["w"], case.scale("kernel_")
    zero_point = case.inputs.get("kernel_zero_point", np.int32(0))
    if case.types["x"] == "uint8":
        if case.types["w"] != "uint8" or scale.ndim > 0 or zero_point.ndim > 0:
            raise Unsupported("uint8 data has uint8 weights, with one scale")
        if np.sign(scale) * np.sign(case.scale("input_")) < 0:
            raise Unsupported("the scales of uint8 data and weights have one sign")
    elif case.types["w"] == "uint8" or zero_point.any():
        raise Unsupported("signed data has signed weights, without a zero point")
    index = model.constant(w, scale, zero_point.flat[0])
    if case.types["w"] == "int4":
        model.pack_nibbles(index)
    model.tensors[index].quantization.quantizedDimension = channel_axis if scale.ndim > 0 else 0
    return index


def bias_of(model: Model, case: Case, channels: int) -> int:
    if case.types["bias"] == "int64" and case.types["x"] != "int16":
        raise Unsupported("only int16 data has an int64 bias")
    unit = case.scale("input_") * case.scale("kernel_")
    if case.types["x"] == "uint8" or (case.op == "fully_connected" and unit.size == 1):
        # A file holds the bias's scale in float32. LiteRT compares it with the exact product.
        exact = float(case.scale("input_")) * case.scale("kernel_").item()
        if abs(exact - unit.item()) / float(case.scale("output_")) > 0.02:
            raise Unsupported("no float32 scale of the bias is within 0.02 output steps")
    return model.constant(np.broadcast_to(case.inputs["bias"], channels), unit)


def conv2d_transpose(case: Case) -> bytes:
    model, operator, options = Model(), schema.OperatorT(), schema.TransposeConvOptionsT()
    options.padding, size = transposed_geometry(case)
    options.strideH, options.strideW = case.attrs["strides"]
    options.fusedActivationFunction = activation_of(case)
    codes, channels = case.types["x"], len(case.inputs["w"])
    shape = np.array([len(case.x), *size, channels], np.int32)
    x = tensor_of(model, case, codes, case.x.shape, "input_")
    operator.inputs = [model.constant(shape), weights_of(model, case), x]
    if "bias" in case.inputs:
        operator.inputs.append(bias_of(model, case, channels))
        options.quantizedBiasType = getattr(schema.TensorType, case.types["bias"].upper())
    operator.outputs = [tensor_of(model, case, codes, shape, "output_")]
    operator.builtinOptionsType = schema.BuiltinOptions.TransposeConvOptions
    operator.builtinOptions = options
    return model.finish("TRANSPOSE_CONV", operator, x)


def activation_of(case: Case) -> int:
    """The case has one of the three, since the adapters declare that."""
    kinds, limits = schema.ActivationFunctionType, np.iinfo(case.attrs["dtype"])
    if case.attrs["qmax"] < limits.max:
        return int(kinds.RELU6)
    return int(kinds.RELU if case.attrs["qmin"] > limits.min else kinds.NONE)


def set_windows(case: Case, kernel: Any, options: Any) -> list[int]:
    """Gives the output's height and width."""
    inputs, strides = np.array(case.x.shape[1:3]), np.array(case.attrs["strides"])
    span = (np.array(kernel) - 1) * case.attrs.get("dilation", 1) + 1
    padding = np.reshape(case.attrs["padding"], (2, 2)).sum(0)
    options.padding = schema.Padding.SAME if padding.any() else schema.Padding.VALID
    options.strideH, options.strideW = case.attrs["strides"]
    options.fusedActivationFunction = activation_of(case)
    return list((inputs + padding - span) // strides + 1)


def node(name: str, case: Case, model: Model, inputs: list[int], shape: Any, options: Any) -> bytes:
    """`inputs` are those after the data."""
    operator, first = schema.OperatorT(), "a" if "a" in case.inputs else "x"
    side = "a_" if first == "a" else "input_"
    x = tensor_of(model, case, case.types[first], case.inputs[first].shape, side)
    operator.inputs = [x, *inputs]
    operator.outputs = [tensor_of(model, case, case.attrs["dtype"], shape, "output_")]
    if options is not None:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        operator.builtinOptions = options
    return model.finish(name, operator, x)


def weights_and_bias(model: Model, case: Case, channel_axis: int) -> list[int]:
    channels = case.inputs["w"].shape[channel_axis]
    return [weights_of(model, case, channel_axis), bias_of(model, case, channels)]


def convolution(case: Case) -> bytes:
    model, w, is_depthwise = Model(), case.inputs["w"], case.op == "depthwise_conv2d"
    options = schema.DepthwiseConv2DOptionsT() if is_depthwise else schema.Conv2DOptionsT()
    options.dilationHFactor, options.dilationWFactor = case.attrs["dilation"]
    options.depthMultiplier = w.shape[3] // case.x.shape[3]
    axis = 3 if is_depthwise else 0
    shape = [len(case.x), *set_windows(case, w.shape[1:3], options), w.shape[axis]]
    name = "DEPTHWISE_CONV_2D" if is_depthwise else "CONV_2D"
    return node(name, case, model, weights_and_bias(model, case, axis), shape, options)


def fully_connected(case: Case) -> bytes:
    model, options = Model(), schema.FullyConnectedOptionsT()
    options.fusedActivationFunction, options.keepNumDims = activation_of(case), True
    shape = [*case.x.shape[:-1], len(case.inputs["w"])]
    return node("FULLY_CONNECTED", case, model, weights_and_bias(model, case, 0), shape, options)


def matmul(case: Case) -> bytes:
    model, w = Model(), case.inputs["w"]
    constant = model.constant(w, case.scale("kernel_"), case.number("kernel_zero_point"))
    shape = [*np.broadcast_shapes(case.x.shape[:-2], w.shape[:-2]), case.x.shape[-2], w.shape[-1]]
    return node("BATCH_MATMUL", case, model, [constant], shape, schema.BatchMatMulOptionsT())


def binary(case: Case) -> bytes:
    model, options = Model(), getattr(schema, f"{case.op.title()}OptionsT")()
    options.fusedActivationFunction = activation_of(case)
    b = model.constant(case.inputs["b"], case.scale("b_"), case.number("b_zero_point"))
    shape = np.broadcast_shapes(case.inputs["a"].shape, case.inputs["b"].shape)
    if case.attrs.get("squares"):
        pairs = [(case.inputs["a"], case.inputs["b"]), (case.scale("a_"), case.scale("b_"))]
        if not all(np.array_equal(*pair) for pair in pairs) or case.number(
            "a_zero_point"
        ) != case.number("b_zero_point"):
            raise Unsupported("the operands of a square are one tensor")
        b = len(model.tensors)  # The data comes next.
    return node(case.op.upper(), case, model, [b], shape, options)


def pool(case: Case) -> bytes:
    options = schema.Pool2DOptionsT()
    options.filterHeight, options.filterWidth = case.attrs["window"]
    shape = [len(case.x), *set_windows(case, case.attrs["window"], options), case.x.shape[3]]
    return node(case.op.upper().replace("2D", "_2D"), case, Model(), [], shape, options)


def mean(case: Case) -> bytes:
    model, axes, keeps = Model(), case.attrs["axes"], case.attrs["keep_dims"]
    shape = case.x.max(tuple(axes), keepdims=keeps).shape
    constant = model.constant(np.array(axes, np.int32))
    return node("MEAN", case, model, [constant], shape, schema.ReducerOptionsT(keeps))


def activation(case: Case) -> bytes:
    name, options = case.op.upper(), None
    if case.op == "softmax":
        options = schema.SoftmaxOptionsT(case.attrs["beta"])
    if case.op == "leaky_relu":
        options = schema.LeakyReluOptionsT(case.attrs["alpha"])
    if case.op == "relu" and activation_of(case) == schema.ActivationFunctionType.RELU6:
        name = "RELU6"
    return node(name, case, Model(), [], case.x.shape, options)


def resize(case: Case) -> bytes:
    model, attrs, is_bilinear = Model(), case.attrs, case.attrs["mode"] == "bilinear"
    kind = schema.ResizeBilinearOptionsT if is_bilinear else schema.ResizeNearestNeighborOptionsT
    options = kind(attrs["align_corners"], attrs["half_pixel"])
    size = model.constant(np.array(attrs["size"], np.int32))
    shape = [len(case.x), *attrs["size"], case.x.shape[3]]
    name = "RESIZE_BILINEAR" if is_bilinear else "RESIZE_NEAREST_NEIGHBOR"
    return node(name, case, model, [size], shape, options)


WRITERS: dict[str, Callable[[Case], bytes]] = {
    **dict.fromkeys(["quantize", "dequantize", "requantize"], conversion),
    "fake_quant_min_max": fake_quant,
    "conv2d_transpose": conv2d_transpose,
    **dict.fromkeys(["conv2d", "depthwise_conv2d"], convolution),
    "fully_connected": fully_connected,
    "matmul": matmul,
    **dict.fromkeys(["add", "sub", "mul"], binary),
    **dict.fromkeys(["average_pool2d", "max_pool2d"], pool),
    "mean": mean,
    **dict.fromkeys(
        ["softmax", "logistic", "tanh", "hard_swish", "leaky_relu", "relu"], activation
    ),
    "resize": resize,
}
FUSED = {"activation": ["none", "relu", "relu6"]}


def network_supports(codes: list[str]) -> dict[str, dict[str, Any]]:
    """What a file can express of the operators of networks, and every runtime loads."""
    any_codes = {"input": codes, "same_types": True, "scales": "ordinary", "elements": {"min": 1}}
    plain = {**any_codes, "clamp": "none", "rank": {"min": 1, "max": 4}}
    weighted = {
        **any_codes,
        **FUSED,
        "input": [*codes, "int16"],
        "kernel": [*codes, "int4"],
        "bias": ["int32", "int64"],
        "kernel_zero_point_varies": False,
    }
    windows: dict[str, Any] = {"data_layout": "NHWC", "padding_scheme": ["same", "valid"]}
    # A file's kernels hold these in 16 bits.
    windows |= {name: {"max": 32767} for name in ("kernel_size", "input_size")}
    images = {**weighted, **windows, "out_layout": "NHWC"}
    pools = {**any_codes, **FUSED, **windows, "same_parameters": True}
    return {
        "conv2d": {**images, "kernel_layout": "OHWI"},
        "depthwise_conv2d": {**images, "kernel_layout": "IHWO"},
        "fully_connected": {**weighted, "rank": {"max": 4}},
        "matmul": {
            **plain,
            "input": "int8",
            "kernel": "int8",
            "granularity": "tensor",
            "kernel_zero_point_varies": False,
            "bias": "none",
        },
        **{op: {**any_codes, **FUSED, "rank": {"max": 4}} for op in ("add", "sub", "mul")},
        "average_pool2d": {**pools, "count_padding": False},
        "max_pool2d": pools,
        "mean": plain,
        **{op: {**plain, "standard_output": True} for op in ("softmax", "logistic", "tanh")},
        "hard_swish": plain,
        "leaky_relu": plain,
        "relu": {**any_codes, **FUSED, "rank": {"max": 4}},
        "resize": {**any_codes, "clamp": "none", "data_layout": "NHWC", "same_parameters": True},
    }
