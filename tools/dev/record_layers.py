"""Writes the small .tflite models of testdata/models/layers/, and records a dump of each that
LiteRT can run: record_layers.py FOLDER

It needs the packages of tools/adapters/litert.txt and onnxruntime.txt. It also records
float_bias.onnx on ONNX Runtime, with its optimizer and without.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx_writer import conv_nodes, onnx_model, value

OPEN = -1
RANDOM = np.random.default_rng(0)


class Graph:
    """A .tflite model, and the inputs of one run."""

    def __init__(self) -> None:
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators = [], []
        self.inputs: dict[int, Any] = {}
        self.runs = True

    def tensor(
        self, name: str, dtype: str, shape: Sequence[int], scale: float = 0, zero_point: int = 0
    ) -> int:
        tensor = schema.TensorT()
        tensor.name, tensor.type = name, getattr(schema.TensorType, dtype.upper())
        tensor.shape, tensor.shapeSignature = [abs(extent) for extent in shape], list(shape)
        if scale:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [zero_point]
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, name: str, array: Any, scale: float = 0, shape: Sequence[int] = ()) -> int:
        index = self.tensor(name, str(array.dtype), shape or array.shape, scale)
        self.inputs[index] = array
        return index

    def constant(self, array: Any, scale: float = 0, zero_point: int = 0) -> int:
        name = f"constant{len(self.model.buffers)}"
        index = self.tensor(name, str(array.dtype), array.shape, scale, zero_point)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        return index

    def ints(self, values: Any) -> int:
        return self.constant(np.array(values, np.int32))

    def node(
        self, kind: str, inputs: list[int], output: int, options: str = "", **fields: Any
    ) -> int:
        code, node = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, kind)
        node.opcodeIndex, node.inputs, node.outputs = (
            len(self.model.operatorCodes),
            inputs,
            [output],
        )
        if options:
            node.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            node.builtinOptions = getattr(schema, f"{options}OptionsT")()
            vars(node.builtinOptions).update(fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(node)
        return output

    def conv(self, shape: int, w: int, x: int, y: int, stride: int = 2, **fields: Any) -> None:
        strides = {"strideH": stride, "strideW": stride}
        self.node("TRANSPOSE_CONV", [shape, w, x], y, "TransposeConv", **strides, **fields)

    def serialized(self) -> bytes:
        self.graph.inputs, self.graph.outputs = list(self.inputs), self.graph.operators[-1].outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def dump(self) -> dict[str, Any]:
        interpreter = Interpreter(
            model_content=self.serialized(),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=True,
        )
        for index, array in self.inputs.items():
            interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
        for index, array in self.inputs.items():
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        computed = [*self.inputs, *(node.outputs[0] for node in self.graph.operators)]
        return {self.graph.tensors[i].name: interpreter.get_tensor(i) for i in computed}


def codes(*shape: int) -> Any:
    return RANDOM.integers(-100, 100, shape, dtype=np.int8)


def open_image(graph: Graph) -> int:
    return graph.input("x", codes(1, 5, 6, 4), 0.02, [1, OPEN, OPEN, 4])


def weights(graph: Graph, zero_point: int = 0) -> int:
    return graph.constant(codes(3, 3, 3, 4), 0.01, zero_point)


def int32_sums(graph: Graph) -> None:
    x = graph.input("x", codes(1, 5, 6, 4).astype(np.int16) * 200, 0.02)
    y, sums = graph.tensor("y", "int16", [1, 10, 12, 3], 0.07), schema.TensorType.INT32
    graph.conv(graph.ints([1, 10, 12, 3]), weights(graph), x, y, quantizedBiasType=sums)


def weights_zero_point(graph: Graph) -> None:
    x, y = (
        graph.input("x", codes(1, 5, 6, 4), 0.02),
        graph.tensor("y", "int8", [1, 10, 12, 3], 0.07),
    )
    graph.conv(graph.ints([1, 10, 12, 3]), weights(graph, 5), x, y)


def uint8_product(graph: Graph) -> None:
    """LiteRT gives 2 here, and TensorFlow Lite 2.19 gives 3."""
    x = graph.input("x", np.full((1, 1, 1, 1), 4, np.uint8), 0.1)
    w = graph.constant(np.ones((1, 1, 1, 1), np.uint8), 0.1)
    graph.conv(graph.ints([1] * 4), w, x, graph.tensor("y", "uint8", [1] * 4, 0.016), stride=1)


def fake_quant(graph: Graph) -> None:
    x = graph.input("x", np.linspace(-1.5, 2.3, 256, dtype=np.float32))
    y = graph.tensor("y", "float32", [256])
    graph.node("FAKE_QUANT", [x], y, "FakeQuant", min=-1.3, max=2.1, numBits=8)


def computed_shape(graph: Graph) -> None:
    """(n - 1) * 2 + 1, as Keras writes a stride of 2 with output_padding=0."""
    x = open_image(graph)
    shape = graph.node("SHAPE", [x], graph.tensor("shape", "int32", [4]), "Shape", outType=2)
    extents = []
    for axis in 1, 2:
        ends = [graph.ints([end]) for end in (axis, axis + 1, 1)]
        extent = graph.tensor(f"extent{axis}", "int32", [])
        graph.node("STRIDED_SLICE", [shape, *ends], extent, "StridedSlice", shrinkAxisMask=1)
        for kind, operand in ("Sub", 1), ("Mul", 2), ("Add", 1):
            result = graph.tensor(f"{kind}{axis}", "int32", [])
            extent = graph.node(kind.upper(), [extent, graph.ints(operand)], result, kind)
        extents.append(extent)
    packed = graph.tensor("packed", "int32", [4])
    graph.node("PACK", [graph.ints(1), *extents, graph.ints(3)], packed, "Pack", valuesCount=4)
    graph.conv(packed, weights(graph), x, graph.tensor("y", "int8", [1, OPEN, OPEN, 3], 0.07))


def given_shape(graph: Graph) -> None:
    """The output's shape is an input, and the file does not state even its rank."""
    shape = graph.input("shape", np.array([1, 9, 12, 3], np.int32))
    y = graph.tensor("y", "int8", [], 0.07)
    graph.conv(shape, weights(graph), open_image(graph), y)
    graph.node("DEQUANTIZE", [y], graph.tensor("real", "float32", []))


def fixed_output(graph: Graph) -> None:
    y = graph.tensor("y", "int8", [1, 10, 12, 3], 0.07)
    graph.conv(graph.ints([1, 10, 12, 3]), weights(graph), open_image(graph), y)


def joined(graph: Graph, scale: float) -> None:
    real = graph.input("x", RANDOM.random((2, 8), np.float32))
    x = graph.node("QUANTIZE", [real], graph.tensor("codes", "uint8", [2, 8], 0.02))
    flat = graph.node("RESHAPE", [x, graph.ints([16])], graph.tensor("flat", "uint8", [16], 0.02))
    y = graph.tensor("y", "uint8", [32], scale)
    graph.node("CONCATENATION", [flat, flat], y, "Concatenation")


def odd_layers(graph: Graph) -> None:
    """A sound layer, an infinite scale, and weights that are said to have 2^30 elements."""
    real = graph.input("x", np.zeros((1, 5, 6, 4), np.float32))
    x = graph.node("QUANTIZE", [real], graph.tensor("codes", "int8", [1, 5, 6, 4], 0.02))
    graph.node(
        "DEQUANTIZE", [graph.constant(codes(4), np.inf)], graph.tensor("inf", "float32", [4])
    )
    w = weights(graph)
    graph.graph.tensors[w].shape = [2**26, 2, 2, 4]
    graph.conv(graph.ints([1, 10, 12, 3]), w, x, graph.tensor("y", "int8", [1, 10, 12, 3], 0.07))
    graph.runs = False


MODELS: dict[str, Callable[[Graph], None]] = {
    "int32_sums": int32_sums,
    "weights_zero_point": weights_zero_point,
    "uint8_product": uint8_product,
    "fake_quant": fake_quant,
    "computed_shape": computed_shape,
    "given_shape": given_shape,
    "fixed_output": fixed_output,
    "moves_data": lambda graph: joined(graph, 0.02),
    "rescales": lambda graph: joined(graph, 0.03),
    "odd_layers": odd_layers,
}


def record_float_bias(folder: Path) -> None:
    """The bias is near a half of the sums' unit, and the output's step only eight of those."""
    nodes, constants = conv_nodes(w=codes(4, 3, 3, 3) // 25, output_scale=0.0017)
    nodes[2] = nodes[2]._replace(inputs=["xr", "wr", "b"])
    constants["b"] = np.array([10.45, -3.55, 7.4], np.float32) * np.float32(0.0002)
    x = codes(1, 4, 8, 8) // 2
    model = onnx_model(nodes, constants, [value("x", "int8", x.shape)], [value("y", "int8")])
    (folder / "float_bias.onnx").write_bytes(model)
    levels = onnxruntime.GraphOptimizationLevel
    for name, level in ("optimized", levels.ORT_ENABLE_ALL), ("plain", levels.ORT_DISABLE_ALL):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        [y] = onnxruntime.InferenceSession(model, options).run(None, {"x": x})
        np.savez_compressed(folder / f"float_bias.{name}.npz", x=x, y=y)


def main() -> None:
    folder = Path(sys.argv[1])
    for name, build in MODELS.items():
        graph = Graph()
        build(graph)
        (folder / f"{name}.tflite").write_bytes(graph.serialized())
        if graph.runs:
            np.savez_compressed(folder / f"{name}.npz", **graph.dump())
    record_float_bias(folder)


if __name__ == "__main__":
    main()
