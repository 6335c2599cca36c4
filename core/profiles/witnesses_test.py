"""Small inputs on which the frameworks disagree, each with the answers that they give.

Each answer is asked of the reference and of the kernels. Each was seen by running the framework.
"""

import json

import pytest
from client import (
    case,
    choose_qparams,
    dequantize,
    fake_quant_min_max,
    float32,
    pointwise_conv,
    quantize,
    requantize,
    tensor,
    values_of,
)

UNDEFINED = "undefined"
SINGLE = "tvm tosa tflite-single"
DOUBLE = "tosa-double cmsis-nn tflite"
OPTIMIZED = "tflite-optimized tflite-optimized-fma"
TENSORFLOW = "tensorflow tensorflow-fma"

WITNESSES = []


def witness(name, inputs, answers):
    """`answers` maps profiles' names to `y`, or to a dict of outputs."""
    for profiles, answer in answers.items():
        for profile in profiles.split():
            WITNESSES.append(pytest.param(inputs, profile, answer, id=f"{name}-{profile}"))


def int8(values):
    return tensor("int8", values)


def uint8(values):
    return tensor("uint8", values)


def parameters(side, pair):
    return {f"{side}_scale": pair[0], f"{side}_zero_point": pair[1]}


def half_quantize(x, **attrs):
    scale = tensor("float16", [0.1], [1] if attrs else [])
    return quantize(tensor("float16", [x]), scale, **attrs)


def fake_quant_grad(x, zero_point, levels, **attrs):
    attrs = {"qmin": levels[0], "qmax": levels[1], **attrs}
    scale = [1] if "axis" in attrs else 1
    return case("fake_quant_grad", attrs, gradients=[1], x=[x], scale=scale, zero_point=zero_point)


def raw_conv(x, w, attrs, **inputs):
    return case("conv2d_transpose", attrs, x=tensor("uint8", *x), w=tensor("int8", *w), **inputs)


# ONNX, ONNX Runtime and PyTorch.
BLOCKED = {"axis": 0, "block_size": 2}
witness("reciprocal", quantize([1.55], 0.1), {"onnx onnxruntime": [15], "pytorch": [16]})
witness("half-truncates", half_quantize(0.35), {"onnx": [4], "onnxruntime": [3]})
witness("half-blocked", half_quantize(0.35, **BLOCKED), {"onnxruntime": [4]})
witness("half-quotient", half_quantize(1.25), {"onnx onnxruntime": [12]})
witness(
    "half-and-single", quantize(tensor("float16", [1024]), 1.5, dtype="uint16"), {"onnx": [683]}
)
witness("half-quotient-blocked", half_quantize(1.25, **BLOCKED), {"onnxruntime": [13]})
witness(
    "wraps-above",
    quantize([3e9, "inf"], 1, 128, dtype="uint8"),
    {"onnxruntime": [255, 255], "pytorch": [0, 0], "onnx": UNDEFINED},
)
witness(
    "saturates-per-axis",
    quantize([3e9, "inf"], [1, 1], [128, 128], dtype="uint8", axis=0),
    {"pytorch": [255, 255]},
)
witness(
    "wraps-below",
    quantize([-3e9], 1, -1),
    {"onnxruntime": [-128], "pytorch": [127], "onnx": UNDEFINED},
)
WIDE_CODE = tensor("int32", [16777217])
witness("integer-difference", dequantize(WIDE_CODE, 1, 1), {"pytorch": [16777216]})
witness("float-difference", dequantize(WIDE_CODE, [1], [1], axis=0), {"pytorch": [16777215]})
witness(
    "empty-range",
    choose_qparams(0, 0, "uint8"),
    {
        "onnx": {"scale": [1 / 255]},
        "onnx-latest onnxruntime": {"scale": [1], "zero_point": [0]},
        "pytorch": {"scale": [2**-23]},
    },
)
witness(
    "symmetric-half-step",
    choose_qparams(-127.5, 1, scheme="symmetric"),
    {"pytorch": {"scale": [1], "zero_point": [0]}},
)
witness(
    "symmetric-middle",
    choose_qparams(-1, 1, "uint8", scheme="symmetric"),
    {"pytorch": {"zero_point": [128]}},
)
for dtype, y in [("int32", 0), ("float32", 1)]:
    levels = {"qmin": 0, "qmax": 255, "axis": 0}
    inputs = case("fake_quant", levels, x=[0.5], scale=[1], zero_point=tensor(dtype, [1]))
    witness(f"{dtype}-zero-point", inputs, {"pytorch": [y]})
witness("plain-mask", fake_quant_grad(254.5, 1, (0, 255)), {"pytorch": {"dx": [1]}})
witness(
    "learnable-mask",
    fake_quant_grad(254.5, tensor("float32", [1], []), (0, 255), learnable=True),
    {"pytorch": {"dx": [0]}},
)
witness(
    "learnable-per-axis",
    fake_quant_grad(128, tensor("float32", [-1]), (-128, 127), learnable=True, axis=0),
    {"pytorch": {"dx": [1], "dscale": [0], "dzero_point": [0]}},
)
witness(
    "learnable-per-tensor",
    fake_quant_grad(128, tensor("float32", [-1], []), (-128, 127), learnable=True),
    {"pytorch": {"dx": [0], "dscale": [127], "dzero_point": [-1]}},
)
witness(
    "zero-point-inside-rounding",
    pointwise_conv([1, 3], [1, 1, 2], "uint8", output_zero_point=1),
    {"pytorch": [2, 2], "pytorch-fbgemm pytorch-qnnpack onnxruntime onnx": [1, 3]},
)
witness(
    "four-engines",
    pointwise_conv([1, 5], [0.3, 0.7, 0.42], "uint8"),
    {"pytorch": [0, 3], "pytorch-fbgemm": [1, 3], "pytorch-qnnpack": [0, 2], "onnxruntime": [1, 2]},
)
witness(
    "softmax-share",
    case("softmax", {}, x=int8([-2, 53]), input_scale=0.007936145, output_scale=1 / 256),
    {"onnxruntime": [100, 127], "onnxruntime-latest": [101, 127]},
)

# Since PyTorch 2.16, a last element is computed as in the vector loop.
LATEST = "pytorch-latest pytorch-latest-fbgemm"
SCALES = {"a_scale": 1.4556046, "b_scale": 0.03883362, "output_scale": 0.15533447}
witness(
    "last-of-add",
    case("add", {}, a=uint8([157]), b=uint8([2]), a_zero_point=157, **SCALES),
    {"pytorch": [0], LATEST: [1]},
)
for op, attrs, x, given, wanted, before, since in [
    ("logistic", {}, 63, (0.04146299, 0), (1 / 256, 0), 238, 239),
    ("tanh", {}, 100, (2560.3257, 100), (1 / 128, 128), 128, 129),
    ("hard_swish", {}, 117, (0.031496063, 124), (0.012015868, 9), 1, 0),
    ("leaky_relu", {"alpha": 0.5}, 131, (0.3322667, 52), (1.2804424, 0), 21, 20),
]:
    inputs = case(
        op, attrs, x=uint8([x]), **parameters("input", given), **parameters("output", wanted)
    )
    qnnpack = " pytorch-latest-qnnpack" if op == "leaky_relu" else ""
    witness(f"last-of-{op}", inputs, {"pytorch": [before], LATEST + qnnpack: [since]})

# Inputs on which a framework has a defect that no profile imitates: the right answers.
ONES = {"input_scale": 1, "kernel_scale": 1, "output_scale": 1}
witness(
    "unequal-channels",
    raw_conv(
        ([1, 0], [1, 2, 1, 1]), ([1, 2, 3, 4, 5, 6], [2, 3, 1, 1]), {"dtype": "uint8"}, **ONES
    ),
    {"pytorch": [1, 2, 3]},
)
witness(
    "stride-above-kernel",
    raw_conv(
        ([6, 6], [1, 1, 2, 1]),
        ([1], [1, 1, 1, 1]),
        {"dtype": "uint8", "strides": [4, 1]},
        input_zero_point=5,
        output_zero_point=10,
        **ONES,
    ),
    {"pytorch": [11, 10, 10, 10, 11]},
)
witness(
    "dilation-with-padding",
    raw_conv(
        ([6], [1, 1, 1, 1]),
        ([1, 1, 1, 1], [1, 1, 2, 2]),
        {"dtype": "uint8", "dilation": [1, 2], "padding": [0, 1, 0, 1]},
        input_zero_point=5,
        output_zero_point=100,
        **ONES,
    ),
    {"pytorch": [100, 100]},
)
witness(
    "two-rows",
    raw_conv(
        ([1] * 16, [1, 8, 2, 1]),
        ([1] * 256, [8, 8, 2, 2]),
        {"dtype": "uint8", "strides": [2, 2]},
        **ONES,
    ),
    {"pytorch-latest-fbgemm": [8] * 64},
)
witness(
    "two-bit-neighbours",
    quantize(tensor("float32", [0, 0, 0, 0], [2, 2]), [1, 1], [0, 1], dtype="uint2", axis=1),
    {"onnxruntime": [0, 1, 0, 1]},
)
witness(
    "grouped-bias",
    raw_conv(([1, 1], [1, 2, 1, 1]), ([1, 2], [2, 1, 1, 1]), {"groups": 2}, bias=[10, 20]),
    {"onnx": [11, 22]},
)

# TensorFlow and TensorFlow Lite.
witness("args", fake_quant_min_max([0.5], 0, 1), {TENSORFLOW: [0.5019608]})
witness("vars", fake_quant_min_max([0.5], 0, 1, form="vars"), {TENSORFLOW: [0.49803925]})
witness(
    "fused",
    fake_quant_min_max([2], -6, 6),
    {"tensorflow": [2.0235295], "tensorflow-fma": [1.9764706]},
)
witness("ties-up", fake_quant_min_max([0.5, -0.5, -1.5], -128, 127), {TENSORFLOW: [1, 0, -1]})
witness(
    "from-lower-bound",
    fake_quant_min_max([0.1, "nan"], -1.3, 2.1),
    {"tflite litert": [0.106666684, -1.3066666]},
)
witness("moved-down", fake_quant_min_max([-9, 9], 2, 5), {TENSORFLOW: [0, 3]})
witness("moved-up", fake_quant_min_max([-9, 9], -5, -2), {TENSORFLOW: [-3, 0]})
witness(
    "nudged-mask",
    case("fake_quant_min_max_grad", {}, gradients=[1, 1], x=[-1, 1], min=-1, max=1),
    {TENSORFLOW: {"dx": [0, 1]}},
)
witness(
    "quantize-tail",
    quantize([2.5] * 9),
    {"tflite": [3] * 9, OPTIMIZED: [2] * 8 + [3], "xnnpack": [2] * 9},
)
witness("float64-tail", quantize([1.05], 0.7), {"tflite xnnpack": [2], OPTIMIZED: [1]})
witness(
    "fused-dequantize",
    dequantize(int8([3] * 8), 0.1, 3),
    {"tflite-optimized-fma": [-(2**-27)] * 8, "tflite tflite-optimized xnnpack": [0] * 8},
)
witness(
    "distributed-dequantize",
    dequantize(int8([4] * 8), 0.1, 3),
    {OPTIMIZED: [0.099999994] * 8, "tflite xnnpack": [0.1] * 8},
)
witness(
    "requantize-tail",
    requantize(int8([-2] * 17), 1, 4),
    {"tflite": [-1] * 17, OPTIMIZED: [0] * 16 + [-1], "xnnpack": [0] * 17},
)
witness("eight-bits", requantize(int8([94]), 1, 10), {f"tflite {OPTIMIZED}": [9], "xnnpack": [10]})
witness(
    "conv-ties",
    pointwise_conv([-6, -2, 1, 2, 5, 10], [1, 0.25, 1]),
    {
        "tflite": [-2, -1, 1, 1, 2, 3],
        "xnnpack": [-2, 0, 0, 0, 1, 2],
        "tflite-single": [-1, 0, 0, 1, 1, 3],
    },
)
witness(
    "channel-tail",
    pointwise_conv([-6], [1, 0.25, 1], channels=9),
    {"tflite xnnpack": [-2] * 9, OPTIMIZED: [-1] * 8 + [-2]},
)
witness("float64-product", pointwise_conv([4], [0.1, 0.1, 0.016]), {"tflite": [2]})
witness(
    "float32-product",
    pointwise_conv([4], [0.1, 0.1, 0.016], "uint8"),
    {"tflite": [3], "litert litert-optimized": [2]},
)
witness("int16-no-bias", pointwise_conv([1], [1, 0.25, 1], "int16"), {"tflite": [0]})
witness("int16-int32-bias", pointwise_conv([1], [1, 0.25, 1], "int16", bias=[0]), {"tflite": [1]})

# Integer requantization.
for x, input_scale, output_scale, single, nearest, double, rndnu in [
    (1, 0.25, 1, 0, 0, 1, 0),
    (-1, 0.5, 1, 0, -1, 0, 0),
    (-2, 0.25, 1, 0, -1, -1, 0),
    (3, 1, 6, 0, 0, 1, 1),
    (-3, 1, 6, 0, 0, -1, -1),
]:
    witness(
        f"rescale({x})",
        requantize(tensor("int32", [x]), input_scale, output_scale),
        {SINGLE: [single], "tvm-tonearest": [nearest], DOUBLE: [double], "xnnpack-rndnu": [rndnu]},
    )
witness(
    "cut-to-int32",
    requantize(tensor("int32", [2**30]), 3, 1),
    {"tvm tvm-tonearest xnnpack-rndnu": UNDEFINED},
)

# TVM, Burn and ToRSh.
witness("constant-scale", quantize([0.65], 0.1), {"tvm": [7], "torsh": [6]})
witness("per-axis-divides", quantize([0.65], [0.1], [0], axis=0), {"tvm": [6]})
witness(
    "constant-scale-beside-a-vector",
    quantize([1.4168416] * 2, 0.03881758, [0, 0], dtype="uint8", axis=0),
    {"tvm tvm-tonearest": [36, 36]},
)
witness("no-reciprocal", quantize([1e-39], 1e-39), {"tvm": UNDEFINED, "tvm-relax": [1]})
witness("constant-zero-scale", quantize([1], 0), {"tvm tvm-relax": UNDEFINED})
witness("zero-scales", quantize([1, -1], [0, 0], [0, 0], axis=0), {"tvm tvm-relax": [127, -128]})
witness("64-elements", quantize([0.65] * 64, 0.1), {"torsh": [6] * 64})
witness("65-elements", quantize([0.65] * 65, 0.1), {"torsh": [7] * 65})
for dtype, x, zero_point in [("int16", 32767, -1), ("uint16", 32768, 0)]:
    operands = {"x": tensor(dtype, [x], [1] * 4), "w": tensor("int8", [1], [1] * 4)}
    inputs = case("conv2d_transpose", {}, **operands, input_zero_point=zero_point)
    witness(f"{dtype}-difference", inputs, {"tvm": UNDEFINED, "exact": [32768]})
witness("truncated-zero-point", choose_qparams(-1.8, 0.5), {"burn": {"zero_point": [71]}})
witness("truncated-at-the-top", choose_qparams(-1, 0), {"burn": {"zero_point": [126]}})
witness("nan-panics", quantize(["nan"]), {"burn burn-latest": UNDEFINED})
witness("offset-tie", quantize([0.5], 1, -3), {"burn": [-3], "tvm torsh": [-2]})
witness("offset-rounds", quantize([0.49999997], 1, 1), {"burn": [2], "tvm torsh": [1]})
witness("zero-scale", quantize([0.3], 0), {"burn-latest": [3]})
witness("zero-scale-back", dequantize(int8([2]), 0), {"burn-latest": [0.2]})
witness(
    "zero-span",
    choose_qparams(0, 0, scheme="symmetric"),
    {"burn": {"scale": [0]}, "burn-latest": {"scale": [0.1]}},
)
witness("uint8-as-int8", quantize([0, 0.5, 1], 1 / 255, dtype="uint8"), {"torsh": [0, 127, 127]})
witness(
    "int16-as-int8", quantize([-1, 0.01, 1], 1 / 32767, dtype="int16"), {"torsh": [-128, 127, 127]}
)
witness("unwidened", choose_qparams(10, 12), {"torsh": {"scale": [2 / 255], "zero_point": [-128]}})
witness("unwidened-clamps", quantize([10, 11, 12], 2 / 255, -128), {"torsh": [127, 127, 127]})
witness("constant", choose_qparams(0.3, 0.3), {"torsh": {"scale": [1], "zero_point": [-128]}})


@pytest.mark.parametrize(("inputs", "profile", "answer"), WITNESSES)
def test_witness(qverify, inputs, profile, answer):
    if answer == UNDEFINED:
        assert qverify.is_undefined(inputs, profile)
        return
    [reply] = qverify.serve([inputs], "--profile", profile)
    for name, values in (answer if isinstance(answer, dict) else {"y": answer}).items():
        output = reply["outputs"][name]
        wanted = [float32(v) for v in values] if output["dtype"] == "float32" else values
        assert values_of(output) == wanted, name


def test_the_kernels_agree(qverify):
    cases = "\n".join(json.dumps({**w.values[0], "profile": w.values[1]}) for w in WITNESSES)
    report = qverify.report("replay", "-", "--impl", "highway:all", stdin=cases)
    assert report["cases"]["passed"] > 0.8 * len(WITNESSES)
