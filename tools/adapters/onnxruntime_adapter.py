"""ONNX Runtime's CPU provider."""

import platform
import sys
from typing import Any

import numpy as np
import onnx_graphs
import onnxruntime
import onnxruntime_groups
import onnxruntime_operators
from onnxruntime_models import OnnxRuntime

import qverify

FLOATS = ["float32", "float16"]
# How each runs a whole model. `float` runs single operators as QDQ groups, and `precise` none.
VARIANTS = {
    "": OnnxRuntime(optimizes=True, settings={}),
    "unoptimized": OnnxRuntime(optimizes=False, settings={}),
    "precise": OnnxRuntime(optimizes=True, settings={"session.x64quantprecision": "1"}),
    "float": None,
}


def run(model: Any) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The model has no inputs, so an optimizer would fold it away.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = ["CPUExecutionProvider"]
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers)
    return list(session.run(None, {}))


def quantize(case: qverify.Case) -> Any:
    if case.types["scale"] != case.types["x"] and "saturate" not in case.attrs:
        raise qverify.Unsupported("x and its scale must have one type")
    return run(onnx_graphs.quantize(case))[0]


def profile_of_cpu() -> str:
    """255 * 127 + 255 * 127 saturates on a CPU that adds its products in pairs."""
    if platform.machine() == "aarch64":
        return "onnxruntime-aarch64"
    x, w = np.full((1, 2), 255, np.uint8), np.full((2, 1), 127, np.int8)
    graph = onnx_graphs.Graph(qverify.Case("matmul", {}, {}, {}, {}))
    sums = graph.add("MatMulInteger", graph.constant(x, "uint8"), graph.constant(w, "int8"))
    return "onnxruntime" if run(graph.model(sums))[0].item() == 64770 else "onnxruntime-avx2"


def main(variant: str = "") -> None:
    if variant not in VARIANTS:
        sys.exit("the adapters are onnxruntime, and onnxruntime-unoptimized, -precise and -float")
    functions: dict[str, Any] = onnx_graphs.functions(run) | {"quantize": quantize}
    supports = dict(onnx_graphs.SUPPORTS)
    for op, reals, codes in (("quantize", "input", "output"), ("dequantize", "output", "input")):
        offered = [one for one in supports[op][codes] if one not in onnx_graphs.NARROWER]
        supports[op] |= {reals: FLOATS, codes: offered, "scale_type": FLOATS}
    operators = onnxruntime_groups if variant == "float" else onnxruntime_operators
    functions |= dict.fromkeys(operators.SUPPORTS, lambda case: run(operators.model_of(case))[0])
    if variant == "precise":
        functions, supports = {}, {}
    qverify.serve(
        version=f"ONNX Runtime {onnxruntime.__version__}",
        profile={"float": "onnxruntime-float", "precise": "onnxruntime"}.get(variant)
        or profile_of_cpu(),
        supports={
            op: one for op, one in (supports | operators.SUPPORTS).items() if op in functions
        },
        runtime=VARIANTS[variant],
        **functions,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
