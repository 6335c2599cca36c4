"""ONNX Runtime, with its inputs and outputs bound beforehand."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from cases import FORWARD, Array, Case, Forward, Layer, Variant
from onnx import TensorProto, helper, numpy_helper

VERSION = "ONNX Runtime " + onnxruntime.__version__
NIBBLES = {"int4": TensorProto.INT4, "uint4": TensorProto.UINT4}


def type_code(dtype: str) -> int:
    return int(NIBBLES.get(dtype) or helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Graph:
    """A chain of nodes, each of which takes the result of the last."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.last = "x"

    def constant(self, values: Any, dtype: str) -> str:
        name = f"c{len(self.constants)}"
        array = np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(type_code(dtype)))
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def add(self, op: str, *operands: str, **attrs: Any) -> None:
        result = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, [self.last, *operands], [result], **attrs))
        self.last = result

    def convert(self, op: str, scale: Any, zero_point: Any, codes: str, **attrs: Any) -> None:
        self.add(op, self.constant(scale, "float32"), self.constant(zero_point, codes), **attrs)

    def session(self, x_type: str, shape: Any, y_type: str) -> Any:
        x = helper.make_tensor_value_info("x", type_code(x_type), shape)
        y = helper.make_tensor_value_info(self.last, type_code(y_type), None)
        graph = helper.make_graph(self.nodes, "peer", [x], [y], self.constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Or it would drop a quantization that is undone at once.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )


def bind(graph: Graph, x: Array, x_type: str, y: Array, y_type: str) -> Variant:
    """A 4-bit tensor is packed, so it is given the right amount of work and any data."""
    session = graph.session(x_type, x.shape, y_type)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, type_code(x_type), x.shape, x.ctypes.data)
    binding.bind_output(graph.last, "cpu", 0, type_code(y_type), y.shape, y.ctypes.data)

    def run(_keep_alive: object) -> None:
        session.run_with_iobinding(binding)

    is_packed = x_type in NIBBLES or y_type in NIBBLES
    return Variant("", partial(run, (x, y)), None if is_packed else lambda: y)


def conversion(case: Case) -> Variant:
    graph = Graph()
    y_type = case.attrs["dtype"]
    op, codes = ("QuantizeLinear", y_type)
    if case.op == "dequantize":
        op, codes = ("DequantizeLinear", case.x_type)
    placement = {key: case.attrs[key] for key in ("axis", "block_size") if key in case.attrs}
    graph.convert(op, case.inputs["scale"], case.inputs.get("zero_point", 0), codes, **placement)
    y = np.empty(case.x.shape, "int8" if y_type in NIBBLES else y_type)
    x = case.x.astype(case.x_type) if case.converts_small_floats() else case.x
    return bind(graph, x, case.x_type, y, y_type)


def fake_quant(case: Case) -> Variant:
    graph, levels = Graph(), case.levels()
    for op in ("QuantizeLinear", "DequantizeLinear"):
        graph.convert(op, levels.scale, levels.zero_point, "int8")
    return bind(graph, case.x, "float32", np.empty_like(case.x), "float32")


def convolution(case: Case, layer: Layer) -> Variant:
    """It has no integer kernel: a quantized model runs this layer in float32, channels first."""
    graph = Graph()
    centered = layer.weights.astype(np.float32) - case.number("kernel_zero_point")
    inputs = centered.shape[3] // layer.groups
    by_group = centered.transpose(3, 0, 1, 2).reshape(layer.groups, inputs, *centered.shape[:3])
    scales = np.broadcast_to(layer.kernel_scale, layer.bias.shape)
    weights = by_group * scales.reshape(layer.groups, 1, -1, 1, 1)

    def convert(op: str, prefix: str) -> None:
        scale, zero_point = case.number(prefix + "scale"), case.number(prefix + "zero_point")
        graph.convert(op, scale, zero_point, case.x_type)

    convert("DequantizeLinear", "input_")
    graph.add(
        "ConvTranspose",
        graph.constant(weights.reshape(-1, *centered.shape[:3]), "float32"),
        graph.constant(layer.bias * layer.sum_scale, "float32"),
        strides=layer.strides,
        dilations=layer.dilation,
        group=layer.groups,
        pads=layer.padding,
        output_padding=layer.output_padding,
    )
    convert("QuantizeLinear", "output_")
    y = np.empty([len(case.x), len(layer.bias), *layer.output_size], case.x_type)
    bound = bind(graph, layer.as_nchw(case.x).copy(), case.x_type, y, case.x_type)
    return Variant("float32, NCHW", bound.run, lambda: layer.from_nchw(y))


def forward(case: Case, layer: Forward, data: str, weights: str) -> Variant:
    """Each pair of signs has kernels of its own, and those of uint8 by int8 may saturate."""
    graph = Graph()

    def codes(values: Any, dtype: str) -> Array:
        return (np.asarray(values, np.int32) + (128 if dtype == "uint8" else 0)).astype(dtype)

    def quantization(side: str) -> list[str]:
        zero_point = codes(case.number(side + "zero_point"), data)
        return [
            graph.constant(case.number(side + "scale"), "float32"),
            graph.constant(zero_point, data),
        ]

    w = layer.weights[:, :, 0, 0].T if layer.is_dense else layer.weights
    operands = [
        *quantization("input_"),
        graph.constant(codes(w, weights), weights),
        graph.constant(layer.kernel_scale, "float32"),
        graph.constant(codes(np.zeros(layer.kernel_scale.shape), weights), weights),
    ]
    bias, output = graph.constant(layer.bias, "int32"), quantization("output_")
    if layer.is_dense:
        graph.add("QGemm", *operands, bias, *output, domain="com.microsoft")
    else:
        windows = {"strides": layer.strides, "pads": layer.padding, "group": layer.groups}
        graph.add(
            "QLinearConv",
            *operands,
            *output,
            bias,
            domain="com.microsoft",
            channels_last=1,
            **windows,
        )
    y = np.empty(layer.shape, data)
    bound = bind(graph, codes(case.x, data), data, y, data)
    return Variant(f"{data} by {weights}", bound.run, lambda: y ^ codes(0, data))


def variants(case: Case, peer: str) -> Iterator[Variant]:
    if case.op in FORWARD:
        # Its fastest kernels are not right on every CPU, so the others are a peer of their own.
        signs = (
            [("uint8", "int8")] if peer == "onnxruntime" else [("uint8", "uint8"), ("int8", "int8")]
        )
        yield from (forward(case, Forward(case), *pair) for pair in signs)
    if peer != "onnxruntime":
        return
    if case.op in ("quantize", "dequantize") and case.attrs["dtype"] != "float4_e2m1fn":
        yield conversion(case)
    if case.is_forward_fake_quant():
        yield fake_quant(case)
    if case.op == "conv2d_transpose":
        yield convolution(case, Layer(case))


def model_variants(
    path: Path, inputs: dict[str, Array], _peer: str, threads: int
) -> Iterator[Variant]:
    if path.suffix.lower() == ".onnx":
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        run = partial(session.run, None, inputs)
        yield Variant("", run, lambda: run()[0])
