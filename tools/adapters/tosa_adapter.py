"""Arm's reference model of TOSA: RESCALE, the sums of products before it, and the pools."""

import sys
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from tosa_tools import tosa_reference_model, tosa_serializer
from tosa_tools.tosa_serializer import (
    DType,
    NanPropagationMode,
    Op,
    RoundingMode,
    TosaSerializerAttribute,
)

import qverify
from qverify import Case, Unsupported

# By variant: the rounding, and its profile.
ROUNDINGS = {"": ("SINGLE_ROUND", "tosa"), "double": ("DOUBLE_ROUND", "tosa-double")}
CODES = ["int8", "int16", "int32"]
WEIGHTED = {
    "input": "int8",
    "kernel": "int8",
    "output": CODES,
    "kernel_zero_point_varies": False,
    "clamp": "none",
}
CONVOLUTION = {**WEIGHTED, "bias": ["none", "int32"], "layouts": "NHWC"}
# The specification's level 8K.
WINDOWS = {"kernel_size": {"max": 8192}, "max_stride": {"max": 8192}}
POOL = {"input": "int8", "same_parameters": True, "data_layout": "NHWC", "clamp": "none", **WINDOWS}
SUPPORTS: dict[str, dict[str, Any]] = {
    "requantize": {
        "types": CODES,
        "axis": ["none", "last"],
        "granularity": ["tensor", "axis"],
        "clamp": "none",
        "rank": {"max": 6},
    },
    "conv2d_transpose": {
        **CONVOLUTION,
        "kernel_layout": "OHWI",
        "groups": 1,
        "dilation": 1,
        "padding_past_kernel": False,
    },
    "conv2d": {**CONVOLUTION, **WINDOWS, "kernel_layout": "OHWI", "groups": 1},
    "depthwise_conv2d": {**CONVOLUTION, **WINDOWS, "kernel_layout": "HWIO"},
    "matmul": {**WEIGHTED, "bias": "none"},
    "average_pool2d": {**POOL, "count_padding": False},
    "max_pool2d": POOL,
}


class Graph:
    def __init__(self, case: Case, rounding: str) -> None:
        self.case, self.rounding = case, getattr(RoundingMode, rounding)
        self.serializer = tosa_serializer.TosaSerializer()

    def constant(self, values: Any, dtype: str) -> Any:
        array = np.array(values, dtype, order="C")
        return self.serializer.addConst(array.shape, getattr(DType, dtype.upper()), array)

    def zero_point(self, side: str, dtype: str) -> Any:
        values = np.unique(self.case.inputs.get(side + "zero_point", 0))
        if len(values) > 1 or (values.any() and dtype != "int8"):
            raise Unsupported("only int8 has a zero point, and only one")
        return self.constant(values, dtype)

    def add(self, op: Any, inputs: list[Any], attribute: Any, shape: Any, dtype: str) -> Any:
        output = self.serializer.addIntermediate(shape, getattr(DType, dtype.upper()))
        self.serializer.addOperator(op, [one.name for one in inputs], [output.name], attribute)
        return output

    def rescale(self, x: Any, input_zero_point: Any) -> Any:
        if not self.case.derived:
            raise Unsupported("it needs the multiplier of a fixed-point profile")
        multiplier, shift = (self.case.derived[name].ravel() for name in ("multiplier", "shift"))
        dtype, attribute = self.case.attrs["dtype"], TosaSerializerAttribute()
        attribute.RescaleAttribute(True, self.rounding, len(multiplier) > 1, False, False)
        ratio = [self.constant(multiplier, "int32"), self.constant(31 - shift, "int8")]
        inputs = [x, *ratio, input_zero_point, self.zero_point("output_", dtype)]
        return self.add(Op.RESCALE, inputs, attribute, x.shape, dtype)

    def finish(self, op: Any, inputs: list[Any], attribute: Any, shape: Any) -> Any:
        """Runs a sum of products, and the RESCALE after it if the case has one."""
        zero_points = [self.zero_point(side, "int8") for side in ("input_", "kernel_")]
        sums = self.add(op, [*inputs, *zero_points], attribute, shape, "int32")
        is_raw = self.case.attrs["dtype"] == "int32"
        return self.run(sums if is_raw else self.rescale(sums, self.constant([0], "int32")))

    def operands(self, x: Any, w: Any) -> list[Any]:
        bias = np.ravel(self.case.inputs.get("bias", 0))
        return [self.constant(x, "int8"), self.constant(w, "int8"), self.constant(bias, "int32")]

    def run(self, y: Any) -> Any:
        self.serializer.addOutputTensor(y)
        outputs, status = tosa_reference_model.run(self.serializer.serialize(), [])
        if status != tosa_reference_model.GraphStatus.TOSA_VALID:
            raise RuntimeError(status.name)
        return outputs[0].view(self.case.attrs["dtype"]).reshape(y.shape)


def requantize(case: Case, rounding: str) -> Any:
    graph, codes = Graph(case, rounding), case.types["x"]
    return graph.run(
        graph.rescale(graph.constant(case.x, codes), graph.zero_point("input_", codes))
    )


def conv2d_transpose(case: Case, rounding: str) -> Any:
    graph, attribute, w = Graph(case, rounding), TosaSerializerAttribute(), case.inputs["w"]
    # TOSA's padding adds rows and columns: top, bottom, left, right.
    begin, end = -np.reshape(case.attrs["padding"], (2, 2))
    end += case.attrs["output_padding"]
    strides = case.attrs["strides"]
    padding = [begin[0], end[0], begin[1], end[1]]
    attribute.TransposeConv2dAttribute(padding, strides, False, DType.INT32)
    size = (np.array(case.x.shape[1:3]) - 1) * strides + w.shape[1:3] + begin + end
    shape = [len(case.x), *size, len(w)]
    return graph.finish(Op.TRANSPOSE_CONV2D, graph.operands(case.x, w), attribute, shape)


def whole_windows(case: Case, kernel: Any) -> tuple[Any, list[int], list[int]]:
    """x and its padding without what lies past the last window, and the output's first axes."""
    begin, end = np.reshape(case.attrs["padding"], (2, 2))
    span = (np.array(kernel) - 1) * case.attrs.get("dilation", 1) + 1
    if span.max() > 8192 or max(case.attrs["padding"]) > 8192:
        raise Unsupported("a window and its padding span at most 8,192")
    steps, rest = np.divmod(case.x.shape[1:3] + begin + end - span, case.attrs["strides"])
    height, width = case.x.shape[1:3] - np.maximum(rest - end, 0)
    if min(height, width) < 1:
        raise Unsupported("no window reaches the input")
    end = np.maximum(end - rest, 0)
    padding = [begin[0], end[0], begin[1], end[1]]
    return case.x[:, :height, :width], padding, [len(case.x), *(steps + 1)]


def convolution(case: Case, rounding: str) -> Any:
    graph, attribute, w = Graph(case, rounding), TosaSerializerAttribute(), case.inputs["w"]
    if case.op == "conv2d":
        op, describe = Op.CONV2D, attribute.Conv2dAttribute
        kernel, channels = w.shape[1:3], len(w)
    else:
        op, describe = Op.DEPTHWISE_CONV2D, attribute.DepthwiseConv2dAttribute
        kernel, channels = w.shape[:2], w.shape[3]
        w = w.reshape(*kernel, case.x.shape[3], -1)
    x, padding, shape = whole_windows(case, kernel)
    describe(padding, case.attrs["strides"], case.attrs["dilation"], False, DType.INT32)
    return graph.finish(op, graph.operands(x, w), attribute, [*shape, channels])


def matmul(case: Case, rounding: str) -> Any:
    graph, attribute, w = Graph(case, rounding), TosaSerializerAttribute(), case.inputs["w"]
    attribute.MatMulAttribute()
    batch = np.broadcast_shapes(case.x.shape[:-2], w.shape[:-2])
    stacks = [np.broadcast_to(one, batch + one.shape[-2:]) for one in (case.x, w)]
    inputs = [graph.constant(one.reshape(-1, *one.shape[-2:]), "int8") for one in stacks]
    size = case.x.shape[-2], w.shape[-1]
    y = graph.finish(Op.MATMUL, inputs, attribute, [inputs[0].shape[0], *size])
    return y.reshape(batch + size)


def pool(case: Case, rounding: str) -> Any:
    graph, attribute, window = (
        Graph(case, rounding),
        TosaSerializerAttribute(),
        case.attrs["window"],
    )
    x, padding, shape = whole_windows(case, window)
    inputs, geometry = [graph.constant(x, "int8")], (window, case.attrs["strides"], padding)
    if case.op == "max_pool2d":
        op = Op.MAX_POOL2D
        attribute.MaxPool2dAttribute(*geometry, NanPropagationMode.PROPAGATE)
    else:
        op = Op.AVG_POOL2D
        attribute.AvgPool2dAttribute(*geometry, DType.INT32)
        inputs += [graph.zero_point(side, "int8") for side in ("input_", "output_")]
    return graph.run(graph.add(op, inputs, attribute, [*shape, x.shape[3]], "int8"))


FUNCTIONS = {
    "requantize": requantize,
    "conv2d_transpose": conv2d_transpose,
    **dict.fromkeys(["conv2d", "depthwise_conv2d"], convolution),
    "matmul": matmul,
    **dict.fromkeys(["average_pool2d", "max_pool2d"], pool),
}


# Variants: double
def main(variant: str = "") -> None:
    if variant not in ROUNDINGS:
        sys.exit("the adapters are tosa and tosa-double")
    rounding, profile = ROUNDINGS[variant]
    functions: dict[str, Any] = {
        op: partial(run, rounding=rounding) for op, run in FUNCTIONS.items()
    }
    release = f"tosa-tools {version('tosa-tools')}"
    qverify.serve(version=release, profile=profile, supports=SUPPORTS, **functions)


if __name__ == "__main__":
    main(*sys.argv[1:])
