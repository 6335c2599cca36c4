"""The operators of networks as QDQ groups, which ONNX Runtime runs in float32 unless fused."""

from typing import Any

import numpy as np
from onnx_graphs import Graph
from onnxruntime_operators import ANY, CODES, operand, output

from qverify import Case, Unsupported

KINDS = {"add": "Add", "sub": "Sub", "mul": "Mul", "logistic": "Sigmoid", "tanh": "Tanh"}
KINDS |= {"hard_swish": "HardSwish", "softmax": "Softmax"}


def real(graph: Graph, name: str, side: str, shape: Any = (), axis: int = 0) -> str:
    return graph.add("DequantizeLinear", *operand(graph, name, side, shape), axis=axis)


def weighted(graph: Graph, case: Case) -> str:
    attrs, axis = case.attrs, -1 if case.op == "matmul" else 0
    channels = case.inputs["w"].shape[axis]
    inputs = [real(graph, "x", "input_"), real(graph, "w", "kernel_", (channels,), axis)]
    if "bias" in case.inputs:
        inputs.append(
            graph.constant(np.broadcast_to(case.inputs["bias"], channels), case.types["bias"])
        )
    if case.types.get("bias") == "int32":
        unit = np.broadcast_to(case.scale("input_") * case.scale("kernel_"), channels)
        inputs[2] = graph.add(
            "DequantizeLinear", inputs[2], graph.constant(unit, "float32"), axis=0
        )
    if case.op in ("matmul", "fully_connected"):
        return graph.add("MatMul", *inputs) if axis else graph.add("Gemm", *inputs, transB=1)
    geometry = {
        "strides": attrs["strides"],
        "dilations": attrs["dilation"],
        "pads": attrs["padding"],
    }
    return graph.add("Conv", *inputs, **geometry, group=attrs.get("groups", case.x.shape[1]))


def average_pool(graph: Graph, case: Case) -> str:
    attrs, x = case.attrs, real(graph, "x", "input_")
    if (np.reshape(attrs["padding"], (2, 2)) >= attrs["window"]).any():
        raise Unsupported("its padding is less than the window")
    if list(case.x.shape[2:]) == attrs["window"] and not any(attrs["padding"]):
        return graph.add("GlobalAveragePool", x)
    geometry = {
        "kernel_shape": attrs["window"],
        "strides": attrs["strides"],
        "pads": attrs["padding"],
    }
    return graph.add("AveragePool", x, **geometry, count_include_pad=attrs["count_padding"])


def result_of(graph: Graph, case: Case) -> str:
    if "w" in case.inputs:
        return weighted(graph, case)
    if case.op == "average_pool2d":
        return average_pool(graph, case)
    if "a" in case.inputs:
        return graph.add(KINDS[case.op], real(graph, "a", "a_"), real(graph, "b", "b_"))
    return graph.add(KINDS[case.op], real(graph, "x", "input_"))


def model_of(case: Case) -> Any:
    graph = Graph(case)
    return graph.model(graph.add("QuantizeLinear", result_of(graph, case), *output(graph)))


WEIGHTED = {
    **ANY,
    "kernel": ANY["input"],
    "output": ANY["input"],
    "bias": ["none", "int32", "float32"],
}
IMAGES = {**WEIGHTED, "layouts": "NCHW", "kernel_layout": "OIHW"}
SUPPORTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(KINDS, CODES),
    "softmax": {**CODES, "has_beta": False},
    "conv2d": IMAGES,
    "depthwise_conv2d": IMAGES,
    "fully_connected": {**WEIGHTED, "rank": 2},
    "matmul": {**WEIGHTED, "bias": "none"},
    "average_pool2d": {**CODES, "data_layout": "NCHW"},
}
