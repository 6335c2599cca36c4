"""ONNX's QuantizeLinear, as a program that qverify can check: qverify check

It reads one case a line, and answers each with one line.
"""

import base64
import json
import struct
import sys
from typing import Any

Json = dict[str, Any]

CODES = {"float32": "f", "int8": "b", "uint8": "B", "int32": "i"}


def values(tensor: Json) -> list[Any]:
    data = base64.b64decode(tensor["base64"])
    return [value for (value,) in struct.iter_unpack("<" + CODES[tensor["dtype"]], data)]


def float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def answer(case: Json) -> Json:
    """qverify learns from the refusals, and spends its cases on the rest."""
    attrs, inputs = case["attrs"], case["inputs"]
    if case["op"] != "quantize":
        return {"unsupported": "only quantize"}
    if any(tensor["dtype"] not in CODES for tensor in inputs.values()):
        return {"unsupported": "only float32, int8, uint8 and int32"}
    if inputs["scale"]["shape"] or inputs["zero_point"]["shape"]:
        return {"unsupported": "only one scale and zero point"}

    [scale], [zero_point] = values(inputs["scale"]), values(inputs["zero_point"])
    # Python's round() takes ties to the even integer.
    levels = [round(float32(x / scale)) + zero_point for x in values(inputs["x"])]
    y = [min(max(level, attrs["qmin"]), attrs["qmax"]) for level in levels]
    return {"outputs": {"y": {"dtype": attrs["dtype"], "shape": inputs["x"]["shape"], "values": y}}}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
