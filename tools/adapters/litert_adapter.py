"""LiteRT: its reference kernels, its optimized ones, or its XNNPACK delegate."""

import sys
from importlib.metadata import version
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_graph import Model

import qverify
from qverify import Case, Unsupported

# By variant: the kernels, and their profile.
KERNELS = {
    "": ("BUILTIN_REF", "litert"),
    "reference": ("BUILTIN_REF", "litert"),
    "optimized": ("BUILTIN_WITHOUT_DEFAULT_DELEGATES", "litert-optimized"),
    "xnnpack": ("AUTO", "xnnpack"),
}
BYTES = ["int8", "uint8"]
REQUANTIZED_TO = {
    "int8": BYTES,
    "uint8": BYTES,
    "int16": ["int8", "int16", "int32"],
    "int32": ["int8", "int16"],
}


def supports(variant: str) -> dict[str, dict[str, Any]]:
    codes = BYTES if variant == "xnnpack" else [*BYTES, "int16"]
    granularity = ["tensor"] if variant == "xnnpack" else ["tensor", "axis"]
    # A file cannot tell one channel's scale from a whole tensor's.
    conversion = {"granularity": granularity, "channels": [0, {"min": 2}], "rank": {"max": 6}}
    usable = {"scales": ["ordinary", "extreme"]} if variant == "xnnpack" else {}
    # The delegate does not take FAKE_QUANT.
    plain = {"form": "args", "granularity": "tensor", "narrow_range": False, "rank": {"max": 6}}
    return ({} if variant == "xnnpack" else {"fake_quant_min_max": plain}) | {
        "quantize": {"input": "float32", "output": codes, "clamp": "none", **conversion},
        "dequantize": {"input": codes, "output": "float32", **conversion, **usable},
        "requantize": {
            "types": codes if variant == "xnnpack" else list(REQUANTIZED_TO),
            "granularity": "tensor",
            "clamp": "none",
            "rank": {"max": 6},
        },
        "add": {"types": BYTES, "clamp": "none", "rank": {"max": 6}},
        "conv2d_transpose": {
            "input": codes,
            "kernel": BYTES,
            "same_types": True,
            "layouts": "NHWC",
            "kernel_layout": "OHWI",
            "groups": 1,
            "dilation": 1,
            "bias": ["none", "int32", "int64"],
            "clamp": "none",
            **usable,
        },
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


def add(case: Case) -> bytes:
    model, operator = Model(), schema.OperatorT()
    a, b, dtype = case.inputs["a"], case.inputs["b"], case.types["a"]
    if case.attrs["dtype"] != dtype:
        raise Unsupported("the operands and their sum have one type")
    operator.inputs = [
        tensor_of(model, case, dtype, a.shape, "a_"),
        model.constant(b, case.scale("b_"), case.number("b_zero_point")),
    ]
    shape = np.broadcast_shapes(a.shape, b.shape)
    operator.outputs = [tensor_of(model, case, dtype, shape, "output_")]
    operator.builtinOptionsType = schema.BuiltinOptions.AddOptions
    operator.builtinOptions = schema.AddOptionsT()
    return model.finish("ADD", operator, operator.inputs[0])


def geometry(case: Case) -> tuple[int, list[int]]:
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


def weights_of(model: Model, case: Case) -> int:
    w, scale = case.inputs["w"], case.scale("kernel_")
    zero_point = case.inputs.get("kernel_zero_point", np.int32(0))
    if case.types["x"] == "uint8":
        if case.types["w"] != "uint8" or scale.ndim > 0 or zero_point.ndim > 0:
            raise Unsupported("uint8 data has uint8 weights, with one scale")
        if np.sign(scale) * np.sign(case.scale("input_")) < 0:
            raise Unsupported("the scales of uint8 data and weights have one sign")
    elif case.types["w"] != "int8" or zero_point.any():
        raise Unsupported("signed data has int8 weights, without a zero point")
    return model.constant(w, scale, zero_point.flat[0])


def bias_of(model: Model, case: Case) -> int:
    if case.types["bias"] == "int64" and case.types["x"] != "int16":
        raise Unsupported("only int16 data has an int64 bias")
    unit = case.scale("input_") * case.scale("kernel_")
    if case.types["x"] == "uint8":
        # A file holds the bias's scale in float32. LiteRT compares it with the exact product.
        exact = float(case.scale("input_")) * float(case.scale("kernel_"))
        if abs(exact - float(unit)) / float(case.scale("output_")) > 0.02:
            raise Unsupported("no float32 scale of the bias is within 0.02 output steps")
    return model.constant(np.broadcast_to(case.inputs["bias"], len(case.inputs["w"])), unit)


def convolution(case: Case) -> bytes:
    model, operator, options = Model(), schema.OperatorT(), schema.TransposeConvOptionsT()
    options.padding, size = geometry(case)
    options.strideH, options.strideW = case.attrs["strides"]
    codes, channels = case.types["x"], len(case.inputs["w"])
    shape = np.array([len(case.x), *size, channels], np.int32)
    x = tensor_of(model, case, codes, case.x.shape, "input_")
    operator.inputs = [model.constant(shape), weights_of(model, case), x]
    if "bias" in case.inputs:
        operator.inputs.append(bias_of(model, case))
        options.quantizedBiasType = getattr(schema.TensorType, case.types["bias"].upper())
    operator.outputs = [tensor_of(model, case, codes, shape, "output_")]
    operator.builtinOptionsType = schema.BuiltinOptions.TransposeConvOptions
    operator.builtinOptions = options
    return model.finish("TRANSPOSE_CONV", operator, x)


def run(case: Case, resolver: str) -> Any:
    writers = {"add": add, "conv2d_transpose": convolution, "fake_quant_min_max": fake_quant}
    model = writers.get(case.op, conversion)(case)
    interpreter = Interpreter(
        model_content=model, num_threads=1, experimental_op_resolver_type=OpResolverType[resolver]
    )
    interpreter.allocate_tensors()
    kinds = [node["op_name"] for node in interpreter._get_ops_details()]
    # The profile follows an addition to the optimized kernel.
    if resolver == "AUTO" and "DELEGATE" not in kinds and case.op != "add":
        raise Unsupported("the delegate leaves this node to the optimized kernels")
    data = case.inputs["a"] if case.op == "add" else case.x
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], data)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def main(variant: str = "") -> None:
    if variant not in KERNELS:
        sys.exit("the adapters are litert-reference, litert-optimized and litert-xnnpack")
    resolver, profile = KERNELS[variant]
    offered = supports(variant)
    functions: dict[str, Any] = dict.fromkeys(offered, lambda case: run(case, resolver))
    release = f"LiteRT {version('ai-edge-litert')}"
    qverify.serve(version=release, profile=profile, supports=offered, **functions)


if __name__ == "__main__":
    main(*sys.argv[1:])
