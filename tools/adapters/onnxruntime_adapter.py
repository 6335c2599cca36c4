"""ONNX Runtime's CPU provider."""

from typing import Any

import onnx_graphs
import onnxruntime

import qverify

FLOATS = ["float32", "float16"]


def run(model: Any) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The model has no inputs, so an optimizer would fold it away.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
    return list(session.run(None, {}))


def quantize(case: qverify.Case) -> Any:
    if case.types["scale"] != case.types["x"]:
        raise qverify.Unsupported("x and its scale must have one type")
    return run(onnx_graphs.quantize(case))[0]


if __name__ == "__main__":
    functions = onnx_graphs.functions(run) | {"quantize": quantize}
    supports = onnx_graphs.SUPPORTS
    supports["quantize"]["input"] = supports["dequantize"]["output"] = FLOATS
    qverify.serve(
        version=f"ONNX Runtime {onnxruntime.__version__}",
        profile="onnxruntime",
        supports=supports,
        **functions,
    )
