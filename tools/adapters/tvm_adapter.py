"""The `qnn` operators of TVM's Relay. Each case is compiled, with all but its data as constants."""

import logging
import os
import platform
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tvm
from tvm import relay
from tvm.contrib import graph_executor
from tvm.relay import qnn

import qverify
from qverify import Case, Unsupported

# By variant: the rounding, and its profile.
ROUNDINGS = {"": ("UPWARD", "tvm"), "tonearest": ("TONEAREST", "tvm-tonearest")}
# With the features of a CPU, TVM lowers the same operators in other ways.
TARGET = f"llvm -mtriple={platform.machine()}-linux-gnu"

BYTES = ["int8", "uint8"]
RESULTS = [*BYTES, "int16", "int32"]
ELEMENTWISE = {"granularity": ["tensor", "axis"], "elements": {"min": 1}, "clamp": "none"}
ON_BYTES = {"types": BYTES, "same_types": True, "elements": {"min": 1}, "clamp": "none"}
WEIGHTED = {
    "input": [*BYTES, "int16"],
    "kernel": BYTES,
    "output": RESULTS,
    "bias": ["none", "int32"],
    "elements": {"min": 1},
}
CONVOLUTION = {**WEIGHTED, "same_layouts": True}
SUPPORTS: dict[str, dict[str, Any]] = {
    "quantize": {
        **ELEMENTWISE,
        "input": "float32",
        "scale_type": "float32",
        "output": [*RESULTS, "uint16"],
    },
    "dequantize": {
        "granularity": ["tensor", "axis"],
        "elements": {"min": 1},
        "input": [*RESULTS, "uint16"],
        "scale_type": "float32",
        "output": ["float32", "float16"],
    },
    "requantize": {**ELEMENTWISE, "input": RESULTS, "output": RESULTS, "output_varies": False},
    "conv2d_transpose": {**CONVOLUTION, "dilation": 1, "groups": 1},
    "conv2d": CONVOLUTION,
    "depthwise_conv2d": CONVOLUTION,
    "fully_connected": {**WEIGHTED, "input": BYTES},
    "matmul": {**WEIGHTED, "input": BYTES, "bias": "none", "kernel_zero_point_varies": False},
    **{op: {**ON_BYTES, "rank": {"min": 1}} for op in ("add", "sub", "mul")},
    **dict.fromkeys(["logistic", "tanh", "hard_swish"], ON_BYTES),
    "leaky_relu": ON_BYTES,
    "average_pool2d": ON_BYTES,
    "softmax": {**ON_BYTES, "types": "int8", "has_beta": False},
}


class Graph:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.data: dict[str, Any] = {}

    def input(self, name: str, array: Any = None) -> Any:
        self.data[name] = np.array(self.case.inputs[name] if array is None else array, order="C")
        return relay.var(name, shape=self.data[name].shape, dtype=str(self.data[name].dtype))

    def scale(self, side: str = "") -> Any:
        has_scale = side + "scale" in self.case.inputs
        return relay.const(np.array(self.case.scale(side) if has_scale else 1, np.float32))

    def zero_point(self, side: str = "") -> Any:
        return relay.const(np.array(self.case.inputs.get(side + "zero_point", 0), np.int32))

    def parameters(self, *sides: str) -> list[Any]:
        return [one for side in sides for one in (self.scale(side), self.zero_point(side))]

    def axis(self) -> int:
        """Counted from the front, since under TONEAREST an axis below -1 fails a type check."""
        return int(self.case.attrs.get("axis", -1) % max(self.case.x.ndim, 1))

    def run(self, y: Any) -> Any:
        with tvm.transform.PassContext(opt_level=2):
            library = relay.build(tvm.IRModule.from_expr(y), TARGET)
        module = graph_executor.GraphModule(library["default"](tvm.cpu()))
        module.run(**self.data)
        return module.get_output(0).numpy()


def quantize(graph: Graph) -> Any:
    dtype = graph.case.attrs["dtype"]
    return qnn.op.quantize(graph.input("x"), *graph.parameters(""), graph.axis(), dtype)


def dequantize(graph: Graph) -> Any:
    dtype = graph.case.attrs["dtype"]
    return qnn.op.dequantize(graph.input("x"), *graph.parameters(""), graph.axis(), dtype)


def requantize(graph: Graph) -> Any:
    parameters = graph.parameters("input_", "output_")
    dtype = graph.case.attrs["dtype"]
    return qnn.op.requantize(graph.input("x"), *parameters, graph.axis(), out_dtype=dtype)


def operands(graph: Graph, x: Any, w: Any) -> list[Any]:
    """What each operator with weights takes first. Its scales do not enter the sums."""
    zero_points = [graph.zero_point("input_"), graph.zero_point("kernel_")]
    if graph.case.op == "matmul":
        zero_points[1] = relay.const(graph.case.number("kernel_zero_point"))
    one = relay.const(np.float32(1))
    return [graph.input("x", x), relay.const(np.ascontiguousarray(w)), *zero_points, one, one]


def finish(graph: Graph, sums: Any, axis: int, channels: int) -> Any:
    """Adds the bias and requantizes, as TVM's importers do."""
    case = graph.case
    if "bias" in case.inputs:
        bias = np.broadcast_to(case.inputs["bias"], channels).copy()
        sums = relay.nn.bias_add(sums, relay.const(bias), axis)
    if case.attrs["dtype"] != "int32":
        with np.errstate(over="ignore"):
            product = relay.const(np.array(case.scale("input_") * case.scale("kernel_")))
        parameters = product, relay.const(0), *graph.parameters("output_")
        sums = qnn.op.requantize(sums, *parameters, axis, out_dtype=case.attrs["dtype"])
    return relay.clip(sums, case.attrs["qmin"], case.attrs["qmax"])


def arranged(array: Any, layout: str, wanted: str) -> Any:
    return array.transpose([layout.index(letter) for letter in wanted])


def convolution(graph: Graph) -> Any:
    attrs, x = graph.case.attrs, graph.case.x
    layout, channels = attrs["data_layout"], attrs["data_layout"].index("C")
    options = {name: attrs[name] for name in ("strides", "padding", "dilation")}
    if graph.case.op == "conv2d_transpose":
        if np.any(np.greater_equal(attrs["output_padding"], attrs["strides"])):
            raise Unsupported("output_padding is less than the stride")
        operator, kernel_layout = qnn.op.conv2d_transpose, "IOHW"
        options["output_padding"] = attrs["output_padding"]
    else:
        operator, kernel_layout = qnn.op.conv2d, "OIHW"
        options["groups"] = attrs.get("groups", x.shape[channels])
        if layout == "NHWC":
            outputs = graph.case.inputs["w"].shape[attrs["kernel_layout"].index("O")]
            is_depthwise = 1 < options["groups"] == x.shape[channels] == outputs
            kernel_layout = "HWOI" if is_depthwise else "HWIO"
    w = arranged(graph.case.inputs["w"], attrs["kernel_layout"], kernel_layout)
    height, width, outputs = (w.shape[kernel_layout.index(letter)] for letter in "HWO")
    options |= {"data_layout": layout, "kernel_layout": kernel_layout}
    sums = operator(
        *operands(graph, x, w), kernel_size=(height, width), channels=outputs, **options
    )
    return finish(graph, sums, channels, outputs)


def fully_connected(graph: Graph) -> Any:
    x, w = graph.case.x, graph.case.inputs["w"]
    sums = qnn.op.dense(*operands(graph, x.reshape(-1, w.shape[1]), w), units=len(w))
    return relay.reshape(finish(graph, sums, 1, len(w)), (*x.shape[:-1], len(w)))


def matmul(graph: Graph) -> Any:
    x, w = graph.case.x, graph.case.inputs["w"].swapaxes(-1, -2)
    batch = np.broadcast_shapes(x.shape[:-2], w.shape[:-2])
    stacks = [np.broadcast_to(one, batch + one.shape[-2:]) for one in (x, w)]
    sums = qnn.op.batch_matmul(*operands(graph, *(s.reshape(-1, *s.shape[-2:]) for s in stacks)))
    return relay.reshape(finish(graph, sums, 2, w.shape[-2]), (*batch, x.shape[-2], w.shape[-2]))


def binary(operator: Callable[..., Any], graph: Graph) -> Any:
    return operator(graph.input("a"), graph.input("b"), *graph.parameters("a_", "b_", "output_"))


def unary(operator: Callable[..., Any], graph: Graph) -> Any:
    return operator(graph.input("x"), *graph.parameters("input_", "output_"))


def leaky_relu(graph: Graph) -> Any:
    alpha = float(np.float32(graph.case.attrs["alpha"]))
    return qnn.op.leaky_relu(graph.input("x"), alpha, *graph.parameters("input_", "output_"))


def softmax(graph: Graph) -> Any:
    if not hasattr(qnn.op, "softmax"):
        raise Unsupported("this version has no softmax")
    if graph.case.scale("input_") > 1:
        raise Unsupported("the input's scale is at most 1")
    return unary(qnn.op.softmax, graph)


def average_pool2d(graph: Graph) -> Any:
    attrs = graph.case.attrs
    geometry = attrs["window"], attrs["strides"], attrs["padding"], (1, 1)
    return qnn.op.avg_pool2d(
        graph.input("x"),
        *graph.parameters("input_", "output_"),
        *geometry,
        count_include_pad=attrs["count_padding"],
        layout=attrs["data_layout"],
    )


EXPRESSIONS: dict[str, Callable[[Graph], Any]] = {
    "quantize": quantize,
    "dequantize": dequantize,
    "requantize": requantize,
    **dict.fromkeys(["conv2d_transpose", "conv2d", "depthwise_conv2d"], convolution),
    "fully_connected": fully_connected,
    "matmul": matmul,
    "add": partial(binary, qnn.op.add),
    "sub": partial(binary, qnn.op.subtract),
    "mul": partial(binary, qnn.op.mul),
    "logistic": partial(unary, qnn.op.sigmoid),
    "tanh": partial(unary, qnn.op.tanh),
    "hard_swish": partial(unary, qnn.op.hardswish),
    "leaky_relu": leaky_relu,
    "average_pool2d": average_pool2d,
    "softmax": softmax,
}


def run(case: Case) -> Any:
    graph = Graph(case)
    return graph.run(EXPRESSIONS[case.op](graph))


# Variants: tonearest
def main(variant: str = "") -> None:
    if variant not in ROUNDINGS:
        sys.exit("the adapters are tvm, tvm-tonearest and tvm-relax")
    rounding, profile = ROUNDINGS[variant]
    # Otherwise each build would try to download tuning logs.
    os.environ["TOPHUB_LOCATION"] = "NONE"
    # It warns of each layer that has not been tuned.
    logging.disable(logging.WARNING)
    functions: dict[str, Any] = dict.fromkeys(EXPRESSIONS, run)
    release = f"TVM {tvm.__version__}, Relay, {rounding}"
    with qnn.op.requantize_config(rounding=rounding, compute_dtype="int64"):
        qverify.serve(version=release, profile=profile, supports=SUPPORTS, **functions)


if __name__ == "__main__":
    main(*sys.argv[1:])
