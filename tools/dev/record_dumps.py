"""Records the dumps of testdata/models/ from the real runtimes: record_dumps.py FOLDER

It needs the frameworks of tools/peers/requirements.txt. It also writes branches.onnx, whose
branches each spell a transposed convolution in another way.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Arrays = dict[str, NDArray[Any]]

CHANNELS = 4
INPUTS = {"image": (1, CHANNELS, 5, 6), "sound": (1, CHANNELS, 21)}


@dataclass
class Branch:
    name: str
    attributes: dict[str, Any] = field(default_factory=dict)
    source: str = "image"
    per_channel: bool = False
    real_weights: bool = False  # As after quantization-aware training.
    real_bias: bool = False
    activation: str = ""


BRANCHES = [
    Branch("padded", {"strides": [2, 3], "pads": [1, 0, 0, 2], "output_padding": [1, 0]}),
    Branch("dilated", {"strides": [1, 2], "dilations": [2, 3]}, per_channel=True),
    Branch("grouped", {"group": 2}, per_channel=True, real_bias=True),
    Branch("same_upper", {"strides": [2, 1], "auto_pad": "SAME_UPPER"}),
    Branch("same_lower", {"strides": [2, 1], "auto_pad": "SAME_LOWER"}),
    Branch("stated_smaller", {"strides": [2, 2], "output_shape": [10, 11]}),
    Branch("stated_larger", {"strides": [3, 3], "output_shape": [16, 20]}),
    Branch("relu", activation="Relu"),
    Branch("clip", activation="Clip"),
    Branch("trained", per_channel=True, real_weights=True),
    Branch("one_axis", {"strides": [3], "pads": [2, 1]}, source="sound"),
]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.random = np.random.default_rng(0)

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, kind: str, inputs: list[str], name: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def round_trip(self, real: str, scale: Any, zero_point: Any, **axis: int) -> str:
        parameters = [self.constant(scale), self.constant(zero_point)]
        codes = self.node("QuantizeLinear", [real, *parameters], f"{real}/codes", **axis)
        return self.node("DequantizeLinear", [codes, *parameters], f"{real}/real", **axis)

    def add(self, branch: Branch, input_scale: np.float32) -> None:
        name, groups = branch.name, branch.attributes.get("group", 1)
        shape = (CHANNELS, 3, 3, 4) if branch.source == "image" else (CHANNELS, 3, 5)
        codes = self.random.integers(-127, 128, shape, dtype=np.int8)
        scale = np.float32(self.random.uniform(0.004, 0.01, 3 if branch.per_channel else None))
        if branch.real_weights:
            real = self.node("Identity", [self.constant(codes / np.float32(150))], f"{name}/w")
            weights = self.round_trip(real, scale, np.zeros_like(scale, np.int8), axis=1)
        else:
            inputs = [self.constant(codes), self.constant(scale)]
            weights = self.node("DequantizeLinear", inputs, f"{name}/w", axis=1)

        sums = self.random.integers(-3000, 3000, 3 * groups, dtype=np.int32)
        if branch.real_bias:
            bias = self.constant(np.float32(sums / 7000))
        else:
            inputs = [self.constant(sums), self.constant(input_scale * scale)]
            bias = self.node("DequantizeLinear", inputs, f"{name}/bias", axis=0)

        inputs = [f"{branch.source}/real", weights, bias]
        output = self.node("ConvTranspose", inputs, name, **branch.attributes)
        if branch.activation:
            ends = (-1.1, 2.3) if branch.activation == "Clip" else ()
            inputs = [output, *(self.constant(np.float32(end)) for end in ends)]
            output = self.node(branch.activation, inputs, f"{name}/clamped")
        self.round_trip(output, np.float32(0.08), np.int8(-5))


def branches_model() -> Any:
    graph, scale = Graph(), np.float32(0.021)
    for source in INPUTS:
        graph.round_trip(source, scale, np.int8(3))
    for branch in BRANCHES:
        graph.add(branch, scale)
    floats = onnx.TensorProto.FLOAT
    inputs = [helper.make_tensor_value_info(name, floats, shape) for name, shape in INPUTS.items()]
    outputs = [helper.make_tensor_value_info(graph.nodes[-1].name, floats, None)]
    whole = helper.make_graph(graph.nodes, "branches", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def onnxruntime_dump(path: Path, shapes: dict[str, tuple[int, ...]]) -> Arrays:
    model = onnx.load(path)
    names = [name for node in model.graph.node for name in node.output]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    random = np.random.default_rng(1)
    inputs = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    return inputs | dict(zip(names, session.run(names, inputs), strict=True))


def litert_dump(path: Path, kernels: Any) -> Arrays:
    interpreter = Interpreter(
        str(path), experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True
    )
    interpreter.allocate_tensors()
    [given] = interpreter.get_input_details()
    real = np.random.default_rng(1).standard_normal(given["shape"], np.float32)
    interpreter.set_tensor(given["index"], real)
    interpreter.invoke()
    nodes = [node for node in interpreter._get_ops_details() if node["op_name"] != "DELEGATE"]
    computed = {given["index"], *(index for node in nodes for index in node["outputs"])}
    return {
        tensor["name"]: interpreter.get_tensor(tensor["index"])
        for tensor in interpreter.get_tensor_details()
        if tensor["index"] in computed
    }


def main() -> None:
    folder = Path(sys.argv[1])
    model = folder / "branches.onnx"
    model.with_suffix(".weights").unlink(missing_ok=True)
    external = {"location": "branches.weights", "size_threshold": 100}
    onnx.save(branches_model(), model, save_as_external_data=True, **external)
    unet = folder / "unet_int8.tflite"
    dumps: dict[str, Any] = {
        "branches.onnxruntime": onnxruntime_dump(model, INPUTS),
        "unet_int8.reference": litert_dump(unet, OpResolverType.BUILTIN_REF),
        "unet_int8.xnnpack": litert_dump(unet, OpResolverType.BUILTIN),
    }
    for name, arrays in dumps.items():
        np.savez_compressed(folder / f"{name}.npz", **arrays)


if __name__ == "__main__":
    main()
