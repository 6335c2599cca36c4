"""A NumPy kernel under the gate. Install qverify, and run pytest on this file."""

import numpy as np
import pytest

import qverify

FLOAT32 = {"input": "float32", "scale_type": "float32"}


def quantize(x, scale, zero_point, dtype):
    limits = np.iinfo(dtype)
    return np.clip(np.rint(x / scale) + zero_point, limits.min, limits.max).astype(dtype)


def test_it_is_exactly_onnx():
    qverify.check(quantize, op="quantize", profile="onnx", supports=FLOAT32, cases=300)


def test_it_is_not_tensorflow_lite():
    with pytest.raises(qverify.Mismatch, match="rounding = even"):
        qverify.check(quantize, op="quantize", profile="tflite", supports=FLOAT32, cases=100)
