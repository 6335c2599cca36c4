"""onnx's ReferenceEvaluator."""

from typing import Any

import onnx
import onnx_graphs
from onnx.reference import ReferenceEvaluator

import qverify


def run(model: Any) -> list[Any]:
    return list(ReferenceEvaluator(model).run(None, {}))


if __name__ == "__main__":
    qverify.serve(
        version=f"onnx {onnx.__version__}",
        profile="onnx-latest",
        supports=onnx_graphs.SUPPORTS,
        **onnx_graphs.functions(run),
    )
