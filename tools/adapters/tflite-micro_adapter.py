"""TensorFlow Lite Micro's portable kernels."""

from importlib.metadata import version
from typing import Any

from tflite_micro.python.tflite_micro import runtime
from tflite_operators import WRITERS, network_supports

import qverify
from qverify import Case, Unsupported


def run(case: Case) -> Any:
    if case.types.get("w") == "int4":
        if case.types["x"] == "int16":
            raise Unsupported("int4 weights go with int8 data")
        if case.op == "fully_connected" and case.scale("kernel_").size > 1:
            raise Unsupported("the int4 weights of a dense layer have one scale")
    data = case.inputs["a" if "a" in case.inputs else "x"]
    interpreter = runtime.Interpreter.from_bytes(WRITERS[case.op](case), arena_size=1 << 24)
    interpreter.set_input(data, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


if __name__ == "__main__":
    codes = ["int8", "int16"]
    plain = {"granularity": "tensor", "rank": {"min": 1, "max": 4}, "elements": {"min": 1}}
    offered = {
        "quantize": {**plain, "input": "float32", "output": codes, "clamp": "none"},
        "dequantize": {**plain, "input": codes, "output": "float32"},
        "requantize": {**plain, "input": codes, "output": [*codes, "int32"], "clamp": "none"},
        **network_supports(["int8"]),
    }
    functions: dict[str, Any] = dict.fromkeys(offered, run)
    release = f"TensorFlow Lite Micro {version('tflite-micro')}"
    qverify.serve(version=release, profile="tflite-micro", supports=offered, **functions)
