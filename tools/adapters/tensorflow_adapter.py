"""TensorFlow's fake quantization, called eagerly."""

from typing import Any

import tensorflow as tf

import qverify
from qverify import Case, Unsupported


def call(case: Case, suffix: str, **more: Any) -> Any:
    attrs = case.attrs
    low, high = case.inputs["min"], case.inputs["max"]
    if attrs["form"] == "args":
        if low.ndim > 0 or not low < high:
            raise Unsupported("it takes one range, with min < max")
        kind, low, high = "Args", low.item(), high.item()
    else:
        kind = "VarsPerChannel" if low.ndim > 0 else "Vars"
    operator = getattr(tf.raw_ops, f"FakeQuantWithMinMax{kind}{suffix}")
    levels = {"num_bits": attrs["num_bits"], "narrow_range": attrs["narrow_range"]}
    return operator(inputs=case.x, min=low, max=high, **levels, **more)


def forward(case: Case) -> Any:
    return call(case, "")


def gradient(case: Case) -> Any:
    return call(case, "Gradient", gradients=case.inputs["gradients"])


if __name__ == "__main__":
    offered = {"axis": ["none", "last"]}
    qverify.serve(
        version=f"TensorFlow {tf.__version__}",
        profile="tensorflow",
        supports={"fake_quant_min_max": offered, "fake_quant_min_max_grad": offered},
        fake_quant_min_max=forward,
        fake_quant_min_max_grad=gradient,
    )
