"""Each operator as an ONNX model without inputs, for the adapters `onnx` and `onnxruntime`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from qverify import Case, Unsupported

CODES = ["int2", "uint2", "int4", "uint4", "int8", "uint8", "int16", "uint16"]
BYTES = ["int8", "uint8"]
FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
E8M0 = "float8_e8m0fnu"
# ONNX's names for the types that it does not merely spell in capitals.
NAMES = {
    "float32": "FLOAT",
    E8M0: "FLOAT8E8M0",
    "float6_e2m3fn": "FLOAT6E2M3",
    "float6_e3m2fn": "FLOAT6E3M2",
    "float4_e2m1fn": "FLOAT4E2M1",
}
NARROWER = ["float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
SCALES = ["float32", "float16", "bfloat16", E8M0]

SUPPORTS: dict[str, dict[str, Any]] = {
    "quantize": {
        "output": [*CODES, *FLOAT8, E8M0, *NARROWER],
        "scale_type": SCALES,
        "clamp": "none",
    },
    "dequantize": {
        "input": [*CODES, "int32", *FLOAT8, *NARROWER],
        "scale_type": SCALES,
        "has_tensor_scale": False,
    },
    "choose_qparams": {"output": "uint8", "clamp": "none", "scheme": "affine", "elements": 1},
    "conv2d_transpose": {
        "types": BYTES,
        "layouts": "NCHW",
        "kernel_layout": "IOHW",
        "bias": ["none", "int32", "float32"],
        "clamp": "none",
    },
}


def type_code(dtype: str) -> int:
    return int(getattr(TensorProto, NAMES.get(dtype, dtype.upper().replace("_", ""))))


def typed(values: Any, dtype: str) -> Any:
    return np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(type_code(dtype)))


class Graph:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, values: Any, dtype: str) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(typed(values, dtype), name))
        return name

    def given(self, name: str) -> str:
        return self.constant(self.case.inputs[name], self.case.types[name])

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def convert(self, kind: str, x: str, side: str, codes: str, **attributes: int) -> str:
        """The scale and the zero point must have one shape, so a scalar is repeated."""
        inputs = self.case.inputs
        scale, zero_point = np.broadcast_arrays(
            inputs[side + "scale"], inputs.get(side + "zero_point", 0)
        )
        parameters = [
            self.constant(scale, self.case.types[side + "scale"]),
            self.constant(zero_point, codes),
        ]
        # The zero of a small float can change the sign of another, so it is there only if given.
        if codes.startswith("float") and self.case.types.get(side + "zero_point") != codes:
            parameters.pop()
        return self.add(kind, x, *parameters, **attributes)

    def model(self, *outputs: str) -> Any:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, self.case.op, [], results, self.constants)
        domains = sorted({node.domain for node in self.nodes} | {""})
        has_float6 = "float6" in str([self.case.types, self.case.attrs.get("dtype")])
        opset, ir_version = (28, 14) if has_float6 else (25, 13)
        opsets = [helper.make_opsetid(domain, 1 if domain else opset) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)


def placement_of(case: Case) -> dict[str, int]:
    varies = any(np.ndim(case.inputs.get(name, 0)) for name in ("scale", "zero_point"))
    return {key: case.attrs[key] for key in ("axis", "block_size") if varies and key in case.attrs}


def cast_to_power(case: Case) -> Any:
    """QuantizeLinear has no float8_e8m0fnu, so this is a division and a Cast."""
    if case.inputs["scale"].ndim > 0:
        raise Unsupported("a Cast has one scale")
    graph = Graph(case)
    q = graph.add("Div", *(graph.constant(case.inputs[name], "float32") for name in ("x", "scale")))
    return graph.model(graph.add("Cast", q, to=type_code(E8M0), saturate=case.attrs["saturate"]))


def quantize(case: Case) -> Any:
    graph, codes = Graph(case), case.attrs["dtype"]
    if codes == E8M0:
        return cast_to_power(case)
    attributes = placement_of(case)
    if "saturate" in case.attrs:
        attributes |= {"saturate": case.attrs["saturate"], "output_dtype": type_code(codes)}
    y = graph.convert("QuantizeLinear", graph.given("x"), "", codes, **attributes)
    if codes.endswith(("int2", "int4")):  # A runtime cannot hand packed codes to NumPy.
        y = graph.add("Cast", y, to=type_code(codes[:-1] + "8"))
    return graph.model(y)


def dequantize(case: Case) -> Any:
    attributes = placement_of(case)
    if case.types["scale"] == E8M0:
        attributes["output_dtype"] = type_code(case.attrs["dtype"])
    elif case.types["scale"] != case.attrs["dtype"]:
        raise Unsupported("y and its scale must have one type")
    if case.types["x"] == "int32" and np.any(case.inputs.get("zero_point", 0)):
        raise Unsupported("int32 has no zero point")
    graph, codes = Graph(case), case.types["x"]
    y = graph.convert("DequantizeLinear", graph.given("x"), "", codes, **attributes)
    return graph.model(y)


def choose_qparams(case: Case) -> Any:
    if case.inputs["min"].ndim > 0 or case.number("min") > case.number("max"):
        raise Unsupported("it takes the extremes of one tensor")
    graph = Graph(case)
    data = graph.constant([case.number("min"), case.number("max")], "float32")
    graph.nodes.append(helper.make_node("DynamicQuantizeLinear", [data], ["y", "scale", "codes"]))
    return graph.model("scale", graph.add("Cast", "codes", to=TensorProto.INT32))


def bias_of(graph: Graph, case: Case) -> list[str]:
    if "bias" not in case.inputs:
        return []
    channels = case.inputs["w"].shape[1] * case.attrs["groups"]
    bias = graph.constant(np.broadcast_to(case.inputs["bias"], channels), case.types["bias"])
    if case.types["bias"] == "float32":
        return [bias]
    unit = np.broadcast_to(case.scale("input_") * case.scale("kernel_"), channels)
    return [graph.add("DequantizeLinear", bias, graph.constant(unit, "float32"), axis=0)]


def conv2d_transpose(case: Case) -> Any:
    """As a quantizer writes it: DequantizeLinear, ConvTranspose, QuantizeLinear."""
    attrs, graph = case.attrs, Graph(case)
    if any(case.types[f"{side}_scale"] != "float32" for side in ("input", "kernel", "output")):
        raise Unsupported("other scales would give the convolution their type")
    varies = any(np.ndim(case.inputs.get(f"kernel_{name}", 0)) for name in ("scale", "zero_point"))
    if varies and attrs["groups"] > 1:
        raise Unsupported("all groups share the kernel's scales")
    x = graph.convert("DequantizeLinear", graph.given("x"), "input_", case.types["x"])
    w = graph.convert("DequantizeLinear", graph.given("w"), "kernel_", case.types["w"], axis=1)
    real = graph.add(
        "ConvTranspose",
        x,
        w,
        *bias_of(graph, case),
        strides=attrs["strides"],
        dilations=attrs["dilation"],
        group=attrs["groups"],
        pads=attrs["padding"],
        output_padding=attrs["output_padding"],
    )
    return graph.model(graph.convert("QuantizeLinear", real, "output_", attrs["dtype"]))


def functions(run: Callable[[Any], list[Any]]) -> dict[str, Any]:
    """`run` takes a model, and returns its outputs."""

    def running(make_model: Callable[[Case], Any]) -> Callable[[Case], Any]:
        return lambda case: tuple(run(make_model(case)))

    makers = (quantize, dequantize, choose_qparams, conv2d_transpose)
    return {maker.__name__: running(maker) for maker in makers}
