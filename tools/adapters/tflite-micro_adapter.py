"""TensorFlow Lite Micro's portable kernels."""

from importlib.metadata import version
from typing import Any

from tflite_micro.python.tflite_micro import runtime
from tflite_operators import WRITERS, network_supports

import qverify
from qverify import Case


def run(case: Case) -> Any:
    data = case.inputs["a" if "a" in case.inputs else "x"]
    interpreter = runtime.Interpreter.from_bytes(WRITERS[case.op](case), arena_size=1 << 24)
    interpreter.set_input(data, 0)
    interpreter.invoke()
    return interpreter.get_output(0)


if __name__ == "__main__":
    offered = network_supports(["int8"])
    functions: dict[str, Any] = dict.fromkeys(offered, run)
    release = f"TensorFlow Lite Micro {version('tflite-micro')}"
    qverify.serve(version=release, profile="tflite-micro", supports=offered, **functions)
