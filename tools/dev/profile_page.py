"""Makes the page that sets the profiles side by side. Each answer comes from the reference."""

import math
from collections import defaultdict

from client import (
    Json,
    Number,
    Qverify,
    block,
    choose_qparams,
    convert,
    dequantize,
    fake_quant_min_max,
    float32,
    pointwise_conv,
    quantize,
    requantize,
    tensor,
    values_of,
)

INTRODUCTION = """# The profiles side by side

This page has small inputs on which the frameworks give different answers. Run one on your own
kernel to see which [profile](profiles.md) it follows, or let [`identify`](identify.md) do that.

```sh
qverify compare tflite xnnpack --op requantize    # finds such an input for any two
```

Codes are int8, scales 1 and zero points 0 unless stated. A profile that lacks an operator is left
out of its tables. A block has zeros after the values that are given, and its answer is the codes'
values, times its scale. `./dev docs` generates the page.
"""

NVFP4 = {"scale_dtype": "float8_e4m3fn"}

# For each operator: what an input shows, the input in words, and the case.
EXAMPLES: dict[str, list[tuple[str, str, Json]]] = {
    "quantize": [
        ("Ties", "x = 0.5, 1.5, -2.5", quantize([0.5, 1.5, -2.5])),
        ("Division or reciprocal", "x = 1.55, scale 0.1", quantize([1.55], 0.1)),
        (
            "When the zero point goes in",
            "x = 0.49999997, zero point 1",
            quantize([0.49999997], 1, 1),
        ),
        ("Position", "nine copies of 2.5", quantize([2.5] * 9)),
        (
            "Overflow",
            "uint8, x = 3e9, zero point 128",
            quantize([3e9], 1, 128, dtype="uint8"),
        ),
        ("NaN", "x = NaN", quantize(["nan"])),
        (
            "The quotient's type",
            "e4m3fn, x = 1.0626, float16 scale",
            convert([1.0626], "float8_e4m3fn", tensor("float16", [1], [])),
        ),
        (
            "Just beyond the largest value",
            "e4m3fn, not saturating, x = 480",
            convert([480], "float8_e4m3fn", saturate=False),
        ),
        (
            "Rounding up to infinity",
            "e5m2, not saturating, x = 61440",
            convert([61440], "float8_e5m2", saturate=False),
        ),
        (
            "To a power of two",
            "e8m0, not saturating, x = 1.25",
            convert([1.25], "float8_e8m0fnu", saturate=False),
        ),
    ],
    "quantize_blocks": [
        ("A peak that is a power of two", "MXFP4, x = 4", block([4])),
        ("A peak below the largest code", "MXFP4, x = 5", block([5])),
        ("A peak above it", "MXFP4, x = 6.5", block([6.5])),
        ("A peak that rounds up", "MXFP4, x = 7", block([7])),
        ("Just below a power of two", "MXFP4, x = 8 - 2^-21", block([8 - 2**-21])),
        ("Just above 6 times one", "MXFP4, x = 96 + 2^-17", block([96 + 2**-17])),
        ("An element's tie", "MXFP4, x = 4, 0.75", block([4, 0.75])),
        ("NaN", "MXFP4, x = 4, NaN", block([4, "nan"])),
        ("A tiny block", "MXFP8 in e4m3fn, x = 2^-119", block([2**-119], "float8_e4m3fn")),
        ("A block of zeros", "NVFP4, x = 0", block([0], **NVFP4)),
        ("A scale's tie", "NVFP4, x = 6.375", block([6.375], **NVFP4)),
        ("A scale of 256", "NVFP4, x = 1536", block([1536], **NVFP4)),
        ("Division or reciprocal", "NVFP4, x = 11.25, 2.34375", block([11.25, 2.34375], **NVFP4)),
        ("Ties", "Q8_0, x = 127, 0.5", block([127, 0.5], "int8")),
        ("A fused product", "Q4_0, x = -3, -2.8125", block([-3, -2.8125], "int4")),
    ],
    "dequantize": [
        (
            "Subtracting before or after the product",
            "eight copies of 3, scale 0.1, zero point 3",
            dequantize(tensor("int8", [3] * 8), 0.1, 3),
        ),
    ],
    "requantize": [
        (
            "One rounding or two",
            "int32 x = 1, -2, 2, -6, ratio 1/4",
            requantize(tensor("int32", [1, -2, 2, -6]), 1, 4),
        ),
        (
            "The multiplier's precision",
            "x = 3, -3, 94, ratio 1/6",
            requantize(tensor("int8", [3, -3, 94]), 1, 6),
        ),
    ],
    "choose_qparams": [
        ("Rounding of the zero point", "range -1.8 to 0.5", choose_qparams(-1.8, 0.5)),
        ("An empty range", "uint8, range 0 to 0", choose_qparams(0, 0, "uint8")),
        ("Symmetric scales", "range -1 to 1", choose_qparams(-1, 1, scheme="symmetric")),
    ],
    "fake_quant_min_max": [
        ("A fused product", "x = 2, range -6 to 6", fake_quant_min_max([2], -6, 6)),
    ],
    "conv2d_transpose": [
        (
            "Ties",
            "sums of -6, -2, 1, 2, 5, 10, kernel scale 0.25",
            pointwise_conv([-6, -2, 1, 2, 5, 10], [1, 0.25, 1]),
        ),
        (
            "Combining the scales",
            "uint8, sums of 1 and 5, scales 0.3 and 0.7, output scale 0.42",
            pointwise_conv([1, 5], [0.3, 0.7, 0.42], "uint8"),
        ),
    ],
}


def number_text(value: Number) -> str:
    """The fewest digits that identify a float32."""
    if isinstance(value, int) or not math.isfinite(value):
        return str(value)
    texts = (f"{value:.{digits}g}" for digits in range(1, 10))
    return next(text for text in texts if float32(float(text)) == value)


def values_text(values: list[Number]) -> str:
    if len(values) > 3 and len(set(values)) == 1:
        return f"all {number_text(values[0])}"
    return ", ".join(number_text(value) for value in values)


def block_text(case: Json, reply: Json) -> str:
    [scale] = values_of(reply["outputs"]["scale"])
    if math.isnan(scale):
        return "a NaN scale"
    count = max(1, sum(value != 0 for value in case["inputs"]["x"]["values"]))
    return f"{values_text(values_of(reply['outputs']['y'])[:count])} times {number_text(scale)}"


def answer_text(case: Json, reply: Json) -> str:
    if case["op"] == "quantize_blocks":
        return block_text(case, reply)
    outputs = {name: values_text(values_of(output)) for name, output in reply["outputs"].items()}
    return outputs.get("y") or ", ".join(f"{name} {text}" for name, text in outputs.items())


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def answers_table(qverify: Qverify, names: list[str], case: Json) -> str:
    replies = qverify.serve([{**case, "profile": name} for name in names])
    groups: dict[str, list[str]] = defaultdict(list)
    for name, reply in zip(names, replies, strict=True):
        if "outputs" in reply:
            answer = "undefined" if qverify.is_undefined(case, name) else answer_text(case, reply)
            groups[answer].append(f"`{name}`")
    if len(groups) < 2:
        raise ValueError(f"the profiles agree on {case}")
    return table(["answer", "profiles"], [[key, ", ".join(group)] for key, group in groups.items()])


def disagreements_page(qverify: Qverify) -> str:
    profiles = qverify.report("profiles")["profiles"]
    names = [profile["name"] for profile in profiles]
    parts = [INTRODUCTION]
    for op, examples in EXAMPLES.items():
        parts.append(f"## {op}\n")
        for topic, words, case in examples:
            parts += [f"**{topic}:** {words}.\n", answers_table(qverify, names, case)]
    return "\n".join(parts)
