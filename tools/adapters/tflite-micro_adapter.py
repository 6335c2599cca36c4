"""TensorFlow Lite Micro's portable kernels."""

import math
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tflite_micro.python.tflite_micro import runtime
from tflite_models import ModelFile
from tflite_operators import WRITERS, network_supports

import qverify
from qverify import Case, Unsupported
from qverify._whole_models import Arrays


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


class Micro:
    format = "tflite"

    def prepared(
        self, file: ModelFile, content: bytes, inputs: Arrays, outputs: list[int]
    ) -> Callable[[], Arrays]:
        shapes = [tensor.shape for tensor in file.graph.tensors if tensor.shape is not None]
        room = (1 << 24) + 8 * sum(math.prod(map(int, shape)) for shape in shapes)
        interpreter = runtime.Interpreter.from_bytes(content, arena_size=room)

        def invoke() -> Arrays:
            for place, array in enumerate(file.given(inputs)):
                interpreter.set_input(array, place)
            interpreter.invoke()
            return {
                file.names[index]: interpreter.get_output(place)
                for place, index in enumerate(outputs)
            }

        return invoke

    def load(self, model: Path, inputs: Arrays) -> Callable[[], Arrays]:
        file = ModelFile(model)
        return self.prepared(file, file.content, inputs, file.outputs)

    def dumps(self, model: Path, inputs: Arrays) -> Iterator[Arrays]:
        file = ModelFile(model)
        results = file.results()
        yield self.prepared(file, file.with_outputs(results), inputs, results)()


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
    qverify.serve(
        version=release, profile="tflite-micro", supports=offered, runtime=Micro(), **functions
    )
