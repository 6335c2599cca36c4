"""Arm's reference model of TOSA: RESCALE, and TRANSPOSE_CONV2D before it."""

import sys
from importlib.metadata import version
from typing import Any

import numpy as np
from tosa_tools import tosa_reference_model, tosa_serializer
from tosa_tools.tosa_serializer import DType, Op, RoundingMode, TosaSerializerAttribute

import qverify
from qverify import Case, Unsupported

# By variant: the rounding, and its profile.
ROUNDINGS = {"": ("SINGLE_ROUND", "tosa"), "double": ("DOUBLE_ROUND", "tosa-double")}
CODES = ["int8", "int16", "int32"]
SUPPORTS: dict[str, dict[str, Any]] = {
    "requantize": {
        "types": CODES,
        "axis": ["none", "last"],
        "granularity": ["tensor", "axis"],
        "clamp": "none",
        "rank": {"max": 6},
    },
    "conv2d_transpose": {
        "input": "int8",
        "kernel": "int8",
        "output": CODES,
        "bias": ["none", "int32"],
        "layouts": "NHWC",
        "kernel_layout": "OHWI",
        "groups": 1,
        "dilation": 1,
        "padding_past_kernel": False,
        "kernel_zero_point_varies": False,
        "clamp": "none",
    },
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
    inputs = [
        graph.constant(case.x, "int8"),
        graph.constant(w, "int8"),
        graph.constant(np.ravel(case.inputs.get("bias", 0)), "int32"),
        graph.zero_point("input_", "int8"),
        graph.zero_point("kernel_", "int8"),
    ]
    sums = graph.add(Op.TRANSPOSE_CONV2D, inputs, attribute, [len(case.x), *size, len(w)], "int32")
    is_raw = "output_scale" not in case.inputs
    return graph.run(sums if is_raw else graph.rescale(sums, graph.constant([0], "int32")))


def main(variant: str = "") -> None:
    if variant not in ROUNDINGS:
        sys.exit("the adapters are tosa and tosa-double")
    rounding, profile = ROUNDINGS[variant]
    qverify.serve(
        version=f"tosa-tools {version('tosa-tools')}",
        profile=profile,
        supports=SUPPORTS,
        requantize=lambda case: requantize(case, rounding),
        conv2d_transpose=lambda case: conv2d_transpose(case, rounding),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
