"""LiteRT: its reference kernels, its optimized ones, or its XNNPACK delegate."""

import platform
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_models import ModelFile
from tflite_operators import BYTES, FUSED, REQUANTIZED_TO, WRITERS, network_supports

import qverify
from qverify import Case, Unsupported
from qverify._whole_models import Arrays

# By variant: the kernels, and their profile.
KERNELS = {
    "": ("BUILTIN_REF", "litert"),
    "reference": ("BUILTIN_REF", "litert"),
    "optimized": ("BUILTIN_WITHOUT_DEFAULT_DELEGATES", "litert-optimized"),
    "xnnpack": ("AUTO", "xnnpack"),
}


def supports(variant: str) -> dict[str, dict[str, Any]]:
    codes = BYTES if variant == "xnnpack" else [*BYTES, "int16"]
    granularity = ["tensor"] if variant == "xnnpack" else ["tensor", "axis"]
    # A file cannot tell one channel's scale from a whole tensor's.
    conversion = {"granularity": granularity, "channels": [0, {"min": 2}], "rank": {"max": 6}}
    networks = network_supports(BYTES)
    for op in ("conv2d", "depthwise_conv2d", "fully_connected"):
        networks[op]["input"] = codes
    if variant == "xnnpack":
        networks["matmul"]["left_shift"] = {"max": 7}
    usable = {"scales": ["ordinary", "extreme"]} if variant == "xnnpack" else {}
    # LiteRT's own kernels hold the padding in 16 bits, and refuse more.
    padding = {"padding_top": {"max": 32767}, "padding_left": {"max": 32767}}
    # The delegate does not take FAKE_QUANT.
    plain = {"form": "args", "granularity": "tensor", "narrow_range": False, "rank": {"max": 6}}
    return ({} if variant == "xnnpack" else {"fake_quant_min_max": plain}) | {
        "quantize": {"input": "float32", "output": codes, "clamp": "none", **conversion},
        "dequantize": {"input": codes, "output": "float32", **conversion, **usable},
        "requantize": {
            "types": codes if variant == "xnnpack" else list(REQUANTIZED_TO),
            "granularity": "tensor",
            "clamp": "none",
            "rank": {"max": 6},
        },
        **networks,
        "conv2d_transpose": {
            "input": codes,
            "kernel": BYTES,
            "same_types": True,
            "layouts": "NHWC",
            "kernel_layout": "OHWI",
            "groups": 1,
            "dilation": 1,
            "bias": ["none", "int32", "int64"],
            **FUSED,
            **(usable if variant == "xnnpack" else padding),
        },
    }


def check_for_delegate(case: Case) -> None:
    if "a" in case.inputs and case.inputs["a"].ndim == 0:
        raise Unsupported("with a scalar operand, the delegate gives the output another rank")
    has_cap = "qmax" in case.attrs and case.attrs["qmax"] < np.iinfo(case.attrs["dtype"]).max
    if has_cap and abs(6 / case.number("output_scale") % 1 - 0.5) < 1e-3:
        raise Unsupported("the delegate rounds the top of RELU6 to even, and so has another qmax")


def run(case: Case, resolver: str) -> Any:
    if resolver == "AUTO":
        check_for_delegate(case)
    model = WRITERS[case.op](case)
    interpreter = Interpreter(
        model_content=model, num_threads=1, experimental_op_resolver_type=OpResolverType[resolver]
    )
    interpreter.allocate_tensors()
    kinds = [node["op_name"] for node in interpreter._get_ops_details()]
    # The profile follows an operator of networks to the optimized kernels, unless it has weights.
    may_stay = "w" not in case.inputs and case.op in network_supports(BYTES)
    if resolver == "AUTO" and "DELEGATE" not in kinds and not may_stay:
        raise Unsupported("the delegate leaves this node to the optimized kernels")
    data = case.inputs["a" if "a" in case.inputs else "x"]
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], data)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


class LiteRt:
    format = "tflite"

    def __init__(self, resolver: str) -> None:
        self.options = {"num_threads": 1, "experimental_op_resolver_type": OpResolverType[resolver]}

    def prepared(
        self, file: ModelFile, content: bytes, inputs: Arrays, outputs: list[int], **options: Any
    ) -> Callable[[], Arrays]:
        interpreter = Interpreter(model_content=content, **self.options, **options)
        given = list(zip(file.inputs, file.given(inputs), strict=True))
        for index, array in given:
            if list(array.shape) != list(file.graph.tensors[index].shape):
                interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()

        def invoke() -> Arrays:
            for index, array in given:
                interpreter.set_tensor(index, array)
            interpreter.invoke()
            return {file.names[index]: interpreter.get_tensor(index) for index in outputs}

        return invoke

    def load(self, model: Path, inputs: Arrays) -> Callable[[], Arrays]:
        file = ModelFile(model)
        return self.prepared(file, file.content, inputs, file.outputs)

    def dumps(self, model: Path, inputs: Arrays) -> Iterator[Arrays]:
        """Unless it is an output or preserved, a tensor's memory is used again, with no error."""
        file = ModelFile(model)
        results = file.results()
        yield self.prepared(file, file.with_outputs(results), inputs, results)()
        yield self.prepared(
            file, file.content, inputs, results, experimental_preserve_all_tensors=True
        )()
        codes = [
            i
            for i in results
            if i in file.outputs or file.graph.tensors[i].type != schema.TensorType.FLOAT32
        ]
        yield self.prepared(file, file.with_outputs(codes), inputs, codes)()


# Variants: reference optimized xnnpack
def main(variant: str = "") -> None:
    if variant not in KERNELS:
        sys.exit("the adapters are litert-reference, litert-optimized and litert-xnnpack")
    resolver, profile = KERNELS[variant]
    if platform.machine() == "aarch64" and resolver != "BUILTIN_REF":
        profile += "-aarch64"
    offered = supports(variant)
    functions: dict[str, Any] = dict.fromkeys(offered, lambda case: run(case, resolver))
    release = f"LiteRT {version('ai-edge-litert')}"
    qverify.serve(
        version=release, profile=profile, supports=offered, runtime=LiteRt(resolver), **functions
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
