"""The operators of networks, as the nodes that ONNX Runtime runs a quantized graph with."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx_graphs import BYTES, Graph

from qverify import Case, Unsupported

OWN_DOMAIN = "com.microsoft"


def parameters(graph: Graph, side: str, codes: str, shape: Any = ()) -> list[str]:
    """The scale and the zero point."""
    case = graph.case
    zero_point = case.inputs.get(side + "zero_point", 0)
    return [
        graph.constant(np.broadcast_to(case.scale(side), shape), "float32"),
        graph.constant(np.broadcast_to(zero_point, shape), codes),
    ]


def operand(graph: Graph, name: str, side: str, shape: Any = ()) -> list[str]:
    return [graph.given(name), *parameters(graph, side, graph.case.types[name], shape)]


def output(graph: Graph) -> list[str]:
    return parameters(graph, "output_", graph.case.attrs["dtype"])


def weighted_inputs(graph: Graph, channels: int) -> list[str]:
    """Raw sums have no scales."""
    case = graph.case
    if case.types["x"] == "int8" and case.types["w"] == "uint8":
        raise Unsupported("int8 data has int8 weights")
    shape = (
        (channels,)
        if any(np.ndim(case.inputs.get(f"kernel_{name}", 0)) for name in ("scale", "zero_point"))
        else ()
    )
    if case.attrs["dtype"] != "int32":
        if case.attrs["dtype"] != case.types["x"]:
            raise Unsupported("the output has the type of the data")
        return [*operand(graph, "x", "input_"), *operand(graph, "w", "kernel_", shape)]
    if "bias" in case.inputs:
        raise Unsupported("raw sums have no bias")
    zero_points = [
        graph.constant(case.inputs.get(f"{side}_zero_point", 0), case.types[name])
        for name, side in (("x", "input"), ("w", "kernel"))
    ]
    return [graph.given("x"), graph.given("w"), *zero_points]


def bias(graph: Graph, channels: int) -> list[str]:
    given = graph.case.inputs.get("bias")
    return [] if given is None else [graph.constant(np.broadcast_to(given, channels), "int32")]


def convolution(graph: Graph, case: Case) -> str:
    attrs, channels = case.attrs, len(case.inputs["w"])
    groups = attrs.get("groups", case.x.shape[1])
    if (case.op == "depthwise_conv2d") != (groups == channels == case.x.shape[1]):
        raise Unsupported("its depthwise kernel is for one input and one output in each group")
    geometry = {
        "strides": attrs["strides"],
        "dilations": attrs["dilation"],
        "pads": attrs["padding"],
        "group": groups,
    }
    inputs = weighted_inputs(graph, channels)
    if attrs["dtype"] == "int32":
        return graph.add("ConvInteger", *inputs, **geometry)
    return graph.add("QLinearConv", *inputs, *output(graph), *bias(graph, channels), **geometry)


def fully_connected(graph: Graph, case: Case) -> str:
    channels = len(case.inputs["w"])
    inputs = [*weighted_inputs(graph, channels), *(bias(graph, channels) or [""]), *output(graph)]
    return graph.add("QGemm", *inputs, transB=1, domain=OWN_DOMAIN)


def matmul(graph: Graph, case: Case) -> str:
    w = case.inputs["w"]
    if w.ndim > 2 and any(
        np.ndim(case.inputs.get(f"kernel_{name}", 0)) for name in ("scale", "zero_point")
    ):
        raise Unsupported("several matrices of weights have one scale and one zero point")
    inputs = weighted_inputs(graph, w.shape[-1])
    if case.attrs["dtype"] == "int32":
        return graph.add("MatMulInteger", *inputs)
    return graph.add("QLinearMatMul", *inputs, *output(graph))


def binary(graph: Graph, case: Case) -> str:
    inputs = [*operand(graph, "a", "a_"), *operand(graph, "b", "b_"), *output(graph)]
    return graph.add(f"QLinear{case.op.title()}", *inputs, domain=OWN_DOMAIN)


def on_codes(graph: Graph, kind: str, **attributes: Any) -> str:
    inputs = [*operand(graph, "x", "input_"), *output(graph)]
    return graph.add(kind, *inputs, domain=OWN_DOMAIN, **attributes)


def check_global_ratio(case: Case, count: int) -> None:
    if not 2.0**-32 <= case.scale("input_") / (case.scale("output_") * np.float32(count)) < 256:
        raise Unsupported("its global pool scales by 2^-32 to below 2^8")


def mean(graph: Graph, case: Case) -> str:
    check_global_ratio(case, case.x.shape[1] * case.x.shape[2])
    return on_codes(graph, "QLinearGlobalAveragePool", channels_last=1)


def pool(graph: Graph, case: Case) -> str:
    attrs = case.attrs
    if (np.reshape(attrs["padding"], (2, 2)) >= attrs["window"]).any():
        raise Unsupported("its padding is less than the window")
    geometry = {
        "kernel_shape": attrs["window"],
        "strides": attrs["strides"],
        "pads": attrs["padding"],
    }
    if case.op == "max_pool2d":
        return graph.add("MaxPool", graph.given("x"), **geometry)
    image = [case.x.shape[attrs["data_layout"].index(axis)] for axis in "HW"]
    if image == attrs["window"] and not any(attrs["padding"]):
        check_global_ratio(case, image[0] * image[1])
    geometry |= {
        "count_include_pad": attrs["count_padding"],
        "channels_last": attrs["data_layout"] == "NHWC",
    }
    return on_codes(graph, "QLinearAveragePool", **geometry)


WRITERS: dict[str, Callable[[Graph, Case], str]] = {
    **dict.fromkeys(["conv2d", "depthwise_conv2d"], convolution),
    "fully_connected": fully_connected,
    "matmul": matmul,
    **dict.fromkeys(["add", "mul"], binary),
    **dict.fromkeys(["average_pool2d", "max_pool2d"], pool),
    "mean": mean,
    "softmax": lambda graph, _: on_codes(graph, "QLinearSoftmax", axis=-1, opset=13),
    "logistic": lambda graph, _: on_codes(graph, "QLinearSigmoid"),
    "leaky_relu": lambda graph, case: on_codes(
        graph, "QLinearLeakyRelu", alpha=float(case.attrs["alpha"])
    ),
}

ANY = {"input": BYTES, "clamp": "none", "elements": {"min": 1}}
CODES = {**ANY, "same_types": True}
WEIGHTED = {**ANY, "kernel": BYTES, "output": [*BYTES, "int32"], "bias": ["none", "int32"]}
IMAGES = {**WEIGHTED, "layouts": "NCHW", "kernel_layout": "OIHW", "kernel_zero_point_varies": False}
SUPPORTS: dict[str, dict[str, Any]] = {
    "conv2d": IMAGES,
    "depthwise_conv2d": {**IMAGES, "depth_multiplier": 1},
    "fully_connected": {**WEIGHTED, "same_types": True, "rank": 2},
    "matmul": {**WEIGHTED, "bias": "none"},
    "add": CODES,
    "mul": CODES,
    "average_pool2d": CODES,
    "max_pool2d": {**CODES, "same_parameters": True, "data_layout": "NCHW"},
    "mean": {**CODES, "whole_image": True, "keep_dims": True},
    "softmax": {**CODES, "has_beta": False},
    "logistic": CODES,
    "leaky_relu": CODES,
}


def model_of(case: Case) -> Any:
    graph = Graph(case)
    return graph.model(WRITERS[case.op](graph, case))
