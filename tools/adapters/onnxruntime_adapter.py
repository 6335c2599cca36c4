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


def session_of(model: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The model has no inputs, so an optimizer would fold it away.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)


def run(model: Any) -> list[Any]:
    return list(session_of(model).run(None, {}))


def small_floats(case: qverify.Case) -> Any:
    """It cannot hand them to NumPy, so it writes their bits into an array of ours."""
    session, bits = session_of(onnx_graphs.quantize(case)), np.empty(case.x.shape, np.uint8)
    binding, codes = session.io_binding(), onnx_graphs.type_code(case.attrs["dtype"])
    binding.bind_output(
        session.get_outputs()[0].name, "cpu", 0, codes, bits.shape, bits.ctypes.data
    )
    session.run_with_iobinding(binding)
    return bits


def quantize(case: qverify.Case) -> Any:
    if "saturate" in case.attrs:
        return small_floats(case)
    if case.types["scale"] != case.types["x"]:
        raise qverify.Unsupported("x and its scale must have one type")
    return run(onnx_graphs.quantize(case))[0]


def profile_of_cpu() -> str:
    """255 * 127 + 255 * 127 saturates on a CPU that adds its products in pairs."""
    if platform.machine() == "aarch64":
        return "onnxruntime-aarch64"
    x, w = np.full((1, 2), 255, np.uint8), np.full((2, 1), 127, np.int8)
    graph = onnx_graphs.Graph(qverify.Case("matmul", {}, {}, {}, {}))
    sums = graph.add("MatMulInteger", graph.constant(x, "uint8"), graph.constant(w, "int8"))
    return "onnxruntime-latest" + ("" if run(graph.model(sums))[0].item() == 64770 else "-avx2")


# Variants: unoptimized precise float
def main(variant: str = "") -> None:
    if variant not in VARIANTS:
        sys.exit("the adapters are onnxruntime, and onnxruntime-unoptimized, -precise and -float")
    functions: dict[str, Any] = onnx_graphs.functions(run) | {"quantize": quantize}
    supports = dict(onnx_graphs.SUPPORTS)
    for op, reals, codes in (("quantize", "input", "output"), ("dequantize", "output", "input")):
        offered = [one for one in supports[op][codes] if one not in onnx_graphs.NARROWER]
        supports[op] |= {reals: FLOATS, codes: offered, "scale_type": FLOATS}
    # These two profiles have the float16 of releases before 1.32.
    if variant == "float" or platform.machine() == "aarch64":
        supports["quantize"]["input"] = "float32"
    operators = onnxruntime_groups if variant == "float" else onnxruntime_operators
    functions |= dict.fromkeys(operators.SUPPORTS, lambda case: run(operators.model_of(case))[0])
    if platform.machine() == "aarch64" and variant != "float":
        del functions["softmax"]  # That profile has the softmax of earlier releases too.
    if variant == "precise":
        functions, supports = {}, {}
    qverify.serve(
        version=f"ONNX Runtime {onnxruntime.__version__}",
        profile={"float": "onnxruntime-float", "precise": "onnxruntime-latest"}.get(variant)
        or profile_of_cpu(),
        supports={
            op: one for op, one in (supports | operators.SUPPORTS).items() if op in functions
        },
        runtime=VARIANTS[variant],
        **functions,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
