"""ONNX's quantized operators, and the QDQ groups that stand for them, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from onnx_builder import OnnxGraph
from whole_runs import answer_of, assert_same, codes, dump_of, rows_of, save

f32 = np.float32
SX, SY = f32(0.021), f32(0.13)
ZX, ZY = np.uint8(121), np.uint8(130)
SW, ZW = f32([0.011, 0.017, 0.013, 0.019]), np.zeros(4, np.int8)
BIAS = np.int32([-3000, 17, 900, 4111])
IMAGE, KERNEL = codes(np.uint8, 1, 4, 9, 9, seed=1), codes(np.int8, 4, 4, 3, 3, seed=2)
ROWS, MATRIX = codes(np.uint8, 30, 16, seed=3), codes(np.int8, 16, 4, seed=4)
CONV = {"pads": [1, 0, 1, 2], "strides": [1, 2]}


def convolved(x, w):
    """The sums, under the attributes CONV, with the channels last."""
    padded = np.pad(x, [[0, 0], [0, 0], [1, 1], [0, 2]])
    windows = sliding_window_view(padded, w.shape[2:], (2, 3))[:, :, :, ::2]
    if w.shape[1] == 1:
        return np.einsum("nchwij,cij->nhwc", windows, w[:, 0])
    return np.einsum("nchwij,ocij->nhwo", windows, w)


def less(array, zero_point):
    return array.astype(np.int64) - zero_point


def quantized(quotients, zero_point=ZY):
    limits = np.iinfo(zero_point.dtype)
    return (np.rint(quotients) + zero_point).clip(limits.min, limits.max).astype(zero_point.dtype)


def rescaled(sums, scales=SW, zero_point=ZY):
    """As ONNX Runtime's operators with weights do, in float32."""
    return quantized(f32(sums) * (SX * scales / SY), zero_point)


def want_of_conv(kernel=KERNEL):
    return rescaled(convolved(less(IMAGE, ZX), kernel) + BIAS).transpose(0, 3, 1, 2)


def run(qverify, graph, inputs, want, *options):
    """Holds a run to `want`, and that to the judge. Returns the layers that were judged."""
    model = graph.save(qverify.folder / "m.onnx", inputs, want)
    assert_same(dump_of(qverify, model, *options, inputs=inputs), want)
    report = qverify.report("model", model, "--dump", save(qverify, "want.npz", inputs | want))
    passed = [row for row in report["layers"] if row["verdict"] == "pass"]
    return {row["name"]: row["op"] for row in passed}


def test_the_qlinear_operators_with_weights(qverify):
    graph, x, y = OnnxGraph(), (SX, ZX), (SY, ZY)
    depthwise, sums = KERNEL[:, :1].copy(), less(ROWS, ZX) @ MATRIX
    graph.node("QLinearConv", ["image", *x, KERNEL, SW, ZW, *y, BIAS], "conv", **CONV)
    graph.node("QLinearConv", ["image", *x, depthwise, SW, ZW, *y, BIAS], "each", group=4, **CONV)
    graph.node("QLinearMatMul", ["rows", *x, MATRIX, SW, ZW, *y], "product")
    unsigned = MATRIX.view(np.uint8)
    graph.node("QLinearMatMul", ["rows", *x, unsigned, SW[0], np.uint8(119), *y], "offset")
    graph.node("QGemm", ["rows", *x, MATRIX, SW, ZW, BIAS, *y], "gemm")
    graph.node("QGemm", ["rows", *x, MATRIX.T, SW, ZW, "", *y], "turned", transB=1)
    want = {
        "conv": want_of_conv(),
        "each": want_of_conv(depthwise),
        "product": rescaled(sums),
        "offset": rescaled(less(ROWS, ZX) @ less(unsigned, 119), SW[0]),
        "gemm": rescaled(sums + BIAS),
        "turned": rescaled(sums),
    }
    ops = ["conv2d", "depthwise_conv2d", "matmul", "matmul", "fully_connected", "fully_connected"]
    assert list(run(qverify, graph, {"image": IMAGE, "rows": ROWS}, want).values()) == ops


def test_the_qlinear_operators_without_weights(qverify):
    graph, x, y = OnnxGraph(), ("image", SX, ZX), (SY, ZY)
    other, real = codes(np.uint8, 4, 1, 1, seed=5), f32(less(IMAGE, ZX)) * SX
    # With powers of two, every order of the sum's steps is exact.
    halves = ["image", 0.125, ZX, other, 0.5, np.uint8(77), 0.25, ZY]
    graph.node("QLinearAdd", halves, "sum")
    graph.node("QLinearMul", [*x, other, SW[0], np.uint8(77), *y], "product")
    graph.node("QLinearGlobalAveragePool", [*x, SW[0], ZY], "mean")
    graph.node("QLinearLeakyRelu", [*x, SW[3], ZY], "leaky", alpha=0.3)
    graph.node("QLinearSigmoid", [*x, 1 / 256, np.uint8(0)], "sigmoid")
    graph.node("MaxPool", ["image"], "most", kernel_shape=[3, 3], strides=[3, 3])
    products = f32(less(IMAGE, ZX) * less(other, 77)) * (SX * SW[0] / SY)
    totals = less(IMAGE, ZX).sum((2, 3), keepdims=True)
    want = {
        "sum": quantized(less(IMAGE, ZX) / 2 + 2 * less(other, 77) + ZY, np.uint8(0)),
        "product": quantized(products + f32(ZY), np.uint8(0)),
        "mean": quantized(f32(totals) * (SX / (SW[0] * f32(81)))),
        "leaky": quantized(np.where(real < 0, real * f32(0.3), real) / SW[3]),
        "sigmoid": quantized(256 / (1 + np.exp(-np.float64(real))), np.uint8(0)),
        "most": IMAGE.reshape(1, 4, 3, 3, 3, 3).max((3, 5)),
    }
    ops = ["add", "mul", "average_pool2d", "leaky_relu", "logistic", "max_pool2d"]
    assert list(run(qverify, graph, {"image": IMAGE}, want).values()) == ops


def test_the_integer_operators_give_exact_sums(qverify):
    graph, zero_points = OnnxGraph(), np.int8([3, -4, 0, 100])
    batches = ROWS.reshape(2, 15, 16)
    graph.node("ConvInteger", ["image", KERNEL, ZX, np.int8(5)], "conv", **CONV)
    graph.node("ConvInteger", ["image", KERNEL], "plain", **CONV)
    graph.node("MatMulInteger", ["rows", MATRIX, ZX, zero_points], "product")
    graph.node("MatMulInteger", ["rows", MATRIX, "", np.int8(-2)], "half")
    sums = {
        "conv": convolved(less(IMAGE, ZX), less(KERNEL, 5)).transpose(0, 3, 1, 2),
        "plain": convolved(less(IMAGE, 0), KERNEL).transpose(0, 3, 1, 2),
        "product": less(batches, ZX) @ less(MATRIX, zero_points),
        "half": batches @ less(MATRIX, -2),
    }
    want = {name: np.int32(array) for name, array in sums.items()}
    assert len(run(qverify, graph, {"image": IMAGE, "rows": batches}, want)) == 4


@pytest.mark.parametrize(("low", "high"), [(-1.3, 4.1), (0.5, 2), (-3, -1), (0, 0)])
def test_a_dynamic_quantization_feeds_its_zero_point_to_a_product(qverify, low, high):
    graph = OnnxGraph()
    graph.node("DynamicQuantizeLinear", ["x"], "codes", "scale", "zero_point")
    graph.node("MatMulInteger", ["codes", MATRIX, "zero_point"], "y")
    x = f32(np.random.default_rng(6).uniform(low, high, (5, 16)))
    least, most = min(x.min(), f32(0)), max(x.max(), f32(0))
    scale = (most - least) / f32(255) if most > least else f32(1)
    zero_point = quantized(-least / scale, np.uint8(0))
    levels = quantized(x / scale, zero_point)
    y = np.int32(less(levels, zero_point) @ MATRIX)
    want = {"codes": levels, "scale": scale, "zero_point": zero_point, "y": y}
    judged = run(qverify, graph, {"x": x}, want)
    assert list(judged.values()) == ["choose_qparams", "quantize", "matmul"]


def conv_group(graph, x=("image", SX, ZX), y=("y", SY, ZY)):
    return graph.group("Conv", [x, (KERNEL, SW, ZW), (BIAS, SX * SW)], y, **CONV)


def test_a_group_is_one_layer_with_its_qlinear_operators_result(qverify):
    graph = OnnxGraph()
    conv_group(graph)
    rows = ("rows", SX, ZX)
    graph.group("Gemm", [rows, (MATRIX.T, SW, ZW), (BIAS, SX * SW)], ("gemm", SY, ZY), transB=1)
    graph.group("MatMul", [rows, (MATRIX, SW[0], ZW[0])], ("product", SY, ZY))
    sums = less(ROWS, ZX) @ MATRIX
    want = {"y": want_of_conv(), "gemm": rescaled(sums + BIAS), "product": rescaled(sums, SW[0])}
    judged = run(qverify, graph, {"image": IMAGE, "rows": ROWS}, want)
    assert judged == {"y_real": "conv2d", "gemm_real": "fully_connected", "product_real": "matmul"}
    assert set(np.load(qverify.folder / "dump.npz")) == {"image", "rows", *want}


def test_weights_may_come_through_an_identity(qverify):
    graph = OnnxGraph()
    graph.node("MatMulInteger", ["rows", graph.node("Identity", [MATRIX], "shared")], "y")
    assert run(qverify, graph, {"rows": ROWS}, {"y": np.int32(less(ROWS, 0) @ MATRIX)})


def test_a_wrong_code_is_laid_to_the_group_and_not_to_its_quantizer(qverify):
    graph, y = OnnxGraph(), want_of_conv().copy()
    conv_group(graph)
    model = graph.save(qverify.folder / "m.onnx", {"image": IMAGE}, ["y"])
    y[0, 1, 2, 3] ^= 8
    dump = save(qverify, "a.npz", {"image": IMAGE, "y": y})
    report = qverify.report("model", model, "--dump", dump, status=1)
    assert (report["first_divergence"], report["cause"]) == ("y_real", "fault")
    assert report["cases"]["failed"] == 1


def test_a_group_that_is_never_fused_computes_in_float32(qverify):
    graph, other = OnnxGraph(), codes(np.uint8, *IMAGE.shape, seed=7)
    graph.group("Sub", [("a", SX, ZX), ("b", SW[1], ZY)], ("y", SY, ZY))
    y = quantized((f32(less(IMAGE, ZX)) * SX - f32(less(other, ZY)) * SW[1]) / SY)
    assert run(qverify, graph, {"a": IMAGE, "b": other}, {"y": y}) == {"y_real": "sub"}


def test_saturated_pairs_are_named_with_their_remedy(qverify):
    graph = OnnxGraph()
    graph.node("MatMulInteger", ["rows", MATRIX], "y")
    model = graph.save(qverify.folder / "m.onnx", {"rows": ROWS}, ["y"])
    pairs = (less(ROWS, 0)[:, :, None] * MATRIX).reshape(30, 8, 2, 4).sum(2)
    y = np.int32(pairs.clip(-32768, 32767).sum(1))
    assert (y != pairs.sum(1)).any()
    dump = save(qverify, "avx2.npz", {"rows": ROWS, "y": y})
    report = qverify.report("model", model, "--run", "onnxruntime", "--dump", dump, status=1)
    assert report["cause"] == "saturation"
    assert [side.get("saturates", False) for side in rows_of(report)["y"]["dumps"]] == [False, True]
    assert "avx2.npz has saturated pairs" in answer_of(report)
    assert "reduce_range" in answer_of(report)


def test_int8_between_two_conversions_becomes_uint8_on_x86_and_saturates(qverify):
    graph, inputs = OnnxGraph(), {"x": f32(less(IMAGE, ZX)) * SX}
    zx, zy = np.int8(int(ZX) - 128), np.int8(int(ZY) - 128)
    graph.node("QuantizeLinear", ["x", SX, zx], "image")
    conv_group(graph, ("image", SX, zx), ("y", SY, zy))
    graph.node("Identity", [graph.node("DequantizeLinear", ["y", SY, zy], "real")], "out")
    signed = graph.save(qverify.folder / "signed.onnx", inputs, ["out"])
    graph = OnnxGraph()
    conv_group(graph)
    unsigned = graph.save(qverify.folder / "unsigned.onnx", {"image": IMAGE}, ["y"])
    avx2 = dump_of(qverify, unsigned, "--profile", "onnxruntime-avx2", inputs={"image": IMAGE})["y"]
    assert (avx2 != want_of_conv()).any()
    for profile, y in ("onnxruntime-avx2", avx2), ("onnxruntime-aarch64", want_of_conv()):
        dump = dump_of(qverify, signed, "--profile", profile, inputs=inputs)
        assert_same(dump, {"y": np.int8(less(y, 128))})


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("QGemm", ["rows", SX, ZX, MATRIX, SW, ZW, BIAS, SY, ZY], {"alpha": 2.0}),
        ("QGemm", ["rows", SX, ZX, MATRIX, SW, ZW], {}),
        ("QLinearMatMul", ["rows", SX, ZX, MATRIX], {}),
        ("QLinearMatMul", ["rows", SX, ZX, MATRIX[:5], SW, ZW, SY, ZY], {}),
        ("QLinearConv", ["rows", SX, ZX, KERNEL, SW, ZW, SY, ZY], {}),
        ("QLinearConv", ["image", SX, ZX, KERNEL, SW[:3], ZW[:3], SY, ZY], {}),
        ("QLinearAdd", ["rows", SX, ZX], {}),
        ("QLinearConcat", [SY, ZY, "rows"], {"axis": 0}),
        ("QLinearSoftmax", ["rows", SX, ZX, SY, ZY], {"axis": 0, "opset": 13}),
        ("ConvInteger", ["image"], {}),
        ("MatMulInteger", ["rows", MATRIX, codes(np.uint8, 7)], {}),
        ("DynamicQuantizeLinear", ["rows"], {}),
    ],
)
def test_a_node_that_is_malformed_or_unusual_stops_a_run(qverify, kind, inputs, attributes):
    graph = OnnxGraph()
    graph.node(kind, inputs, "y", **attributes)
    model = graph.save(qverify.folder / "m.onnx", {"image": IMAGE, "rows": ROWS}, ["y"])
    result = qverify.run("run", model, "--out", "dump.npz")
    assert result.returncode in (2, 3)
    assert f"({kind})" in result.stderr


def test_the_indices_of_a_max_pool_do_not_pass_unjudged(qverify):
    graph = OnnxGraph()
    real = graph.node("DequantizeLinear", ["image", SX, ZX], "real")
    graph.node("MaxPool", [real], "most", "indices", kernel_shape=[3, 3], strides=[3, 3])
    graph.node("QuantizeLinear", ["most", SX, ZX], "y")
    model = graph.save(qverify.folder / "m.onnx", {"image": IMAGE}, ["y", "indices"])
    y = IMAGE.reshape(1, 4, 3, 3, 3, 3).max((3, 5))
    dump = save(qverify, "a.npz", {"image": IMAGE, "y": y, "indices": np.zeros(y.shape, np.int64)})
    qverify.report("model", model, "--dump", dump, status=3)
    assert "second output" in qverify.run("run", model, "--out", "dump.npz").stderr
