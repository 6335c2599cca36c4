"""Small floats from Python: as ml_dtypes arrays, as their bits, and packed."""

import ml_dtypes
import numpy as np
import pytest

import qverify

FINITE = {"input": "float32", "data": ["ordinary", "subnormal"], "granularity": "tensor"}
TYPES = [
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
]


def codes_and_ties(dtype):
    """Every finite value, every midpoint between two, and the float32 on each side of those."""
    values = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint8).view(dtype)
    values = np.unique(values.astype(np.float32))
    values = values[np.isfinite(values)]
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2])
    near = [np.nextafter(points, np.float32(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([points, *near])


@pytest.mark.parametrize("operators", [qverify.reference, qverify.kernels])
@pytest.mark.parametrize("name", TYPES)
def test_every_code_and_tie_is_encoded_as_by_ml_dtypes(operators, name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    x = codes_and_ties(dtype)
    y = operators.quantize(x, 1.0, dtype=dtype, profile="onnx")
    assert y.dtype == dtype
    np.testing.assert_array_equal(y.view(np.uint8), x.astype(dtype).view(np.uint8))
    np.testing.assert_array_equal(operators.dequantize(y, 1.0, profile="onnx"), y.astype("f4"))


def float4(x, scale):
    with np.errstate(all="ignore"):
        return np.clip(x / scale, -6, 6).astype(ml_dtypes.float4_e2m1fn)


def pack(codes, first_shift=0):
    bits = np.append(codes.view(np.uint8), np.zeros(codes.size % 2, np.uint8))
    return bits[0::2] << first_shift | bits[1::2] << (4 - first_shift)


def check_float4(function):
    supports = FINITE | {"output": "float4_e2m1fn"}
    return qverify.check(function, op="quantize", profile="onnx", supports=supports, cases=100)


@pytest.mark.parametrize(
    "form", [lambda y: y, lambda y: y.view(np.uint8), lambda y: y.astype(np.float32), pack]
)
def test_a_result_may_be_codes_bits_values_or_packed(form):
    assert check_float4(lambda x, scale: form(float4(x, scale)))["cases"]["passed"] >= 100


def test_codes_packed_in_the_other_order_fail():
    with pytest.raises(qverify.Mismatch):
        check_float4(lambda x, scale: pack(float4(x, scale), first_shift=4))


def test_values_that_were_never_rounded_fail():
    with pytest.raises(qverify.Mismatch, match="which float4_e2m1fn lacks"):
        check_float4(lambda x, scale: x / scale)


def test_a_function_that_does_not_declare_small_floats_gets_none():
    seen = set()

    def quantize(case):
        seen.update([case.attrs["dtype"], *case.types.values()])
        return qverify.reference.quantize(**case.inputs, **case.attrs, profile="onnx")

    qverify.check(quantize, op="quantize", profile="onnx", supports={"input": "float32"}, cases=200)
    assert "int8" in seen
    assert not seen & {*TYPES, "float8_e8m0fnu"}
