"""TensorFlow's raw operators, called eagerly."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import tensorflow as tf
from cases import Array, Case, Variant

VERSION = "TensorFlow " + tf.__version__

tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)


def variant_of(run: Callable[[], Any], is_same: bool) -> Variant:
    def output() -> Array:
        result = run()
        return (result[0] if isinstance(result, tuple) else result).numpy()

    return Variant("", run, output if is_same else None)


def fake_quant(case: Case) -> Variant:
    is_same = "min" in case.inputs
    low, high = (case.number("min"), case.number("max")) if is_same else case.levels().bounds()
    arguments = {"inputs": tf.constant(case.x), "min": low, "max": high}
    op = tf.raw_ops.FakeQuantWithMinMaxArgs
    if not case.is_forward_fake_quant():
        op = tf.raw_ops.FakeQuantWithMinMaxArgsGradient
        arguments["gradients"] = tf.constant(case.inputs["gradients"])
    if case.has_sums():
        op = tf.raw_ops.FakeQuantWithMinMaxVarsGradient
        arguments.update(min=tf.constant(low), max=tf.constant(high))
    return variant_of(partial(op, **arguments), is_same)


def conversion(case: Case) -> Variant:
    """Its fast mode has no zero point."""
    peak = 127 * case.inputs["scale"]
    arguments = {"min_range": tf.constant(-peak), "max_range": tf.constant(peak), "mode": "SCALED"}
    arguments["axis"] = case.attrs.get("axis", -1)
    if case.op == "quantize":
        run = partial(tf.raw_ops.QuantizeV2, input=tf.constant(case.x), T=tf.qint8, **arguments)
    else:
        run = partial(tf.raw_ops.Dequantize, input=tf.bitcast(case.x, tf.qint8), **arguments)
    return Variant("no zero point", run)


def variants(case: Case, _peer: str) -> Iterator[Variant]:
    if case.op.startswith("fake_quant"):
        yield fake_quant(case)
    is_int8 = "int8" in (case.x_type, case.attrs.get("dtype"))
    if case.op in ("quantize", "dequantize") and is_int8:
        yield conversion(case)
