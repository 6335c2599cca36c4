"""Ordinary files that are spelt in less usual ways. The dumps of layers/ are the real runtimes'."""

import numpy as np
import pytest
from onnx_writer import Node, conv_nodes, onnx_model, stored, value

CONV = "conv2d_transpose"


@pytest.fixture
def layers(root):
    return root / "testdata/models/layers"


def judge(qverify, layers, name, status=0):
    dump = ["--dump", layers / f"{name}.npz"]
    return qverify.report("model", layers / f"{name}.tflite", *dump, status=status)


def reasons(report):
    return {layer["name"]: layer["why"] for layer in report["not_covered"]}


@pytest.mark.parametrize(
    "name",
    [
        "int32_sums",
        "weights_zero_point",
        "uint8_product",
        "fake_quant",
        "computed_shape",
        "given_shape",
        "fixed_output",
    ],
)
def test_literts_own_dump_passes_and_fails_when_it_is_spoilt(qverify, layers, name):
    report, arrays = judge(qverify, layers, name), dict(np.load(layers / f"{name}.npz"))
    assert report["elements"]["exact"] >= arrays["y"].size
    assert "litert" in report["layers"][0]["dumps"][0]["matches"]
    arrays["y"].reshape(-1).view(np.uint8)[0] ^= 2
    np.savez(qverify.folder / "spoilt.npz", **arrays)
    qverify.report("model", layers / f"{name}.tflite", "--dump", "spoilt.npz", status=1)


def test_the_kernels_run_fake_quant_as_litert_does(qverify, layers):
    [layer] = qverify.report("model", layers / "fake_quant.tflite")["layers"]
    assert layer["checked_under"] == "tflite"
    assert (
        "tensorflow" not in judge(qverify, layers, "fake_quant")["layers"][0]["dumps"][0]["matches"]
    )


def test_an_output_shape_is_computed_as_the_graph_computes_it(qverify, layers):
    report = qverify.report("model", layers / "computed_shape.tflite")
    [layer] = report["layers"]
    assert (layer["shapes"]["x"], layer["shapes"]["y"]) == ([1, 16, 16, 4], [1, 31, 31, 3])
    assert layer["attrs"]["padding"] == [1, 1, 1, 1]
    assert set(reasons(report).values()) == {"it only works out a shape"}


@pytest.mark.parametrize(
    ("name", "why"), [("given_shape", "only a dump can tell"), ("fixed_output", "a guessed input")]
)
def test_a_shape_that_only_a_dump_tells_is_not_guessed(qverify, layers, name, why):
    report = qverify.report("model", layers / f"{name}.tflite", "--op", CONV, status=3)
    assert why in reasons(report)["node0"]


def test_odd_tflite_layers_cost_only_themselves(qverify, layers):
    report = qverify.report("model", layers / "odd_layers.tflite", status=3)
    assert [layer["verdict"] for layer in report["layers"]] == ["pass"]
    assert "must be finite" in reasons(report)["node1"]
    assert "over the limit" in reasons(report)["node2"]


@pytest.mark.parametrize("options", [[], ["--profile", "onnxruntime"]])
@pytest.mark.parametrize("level", ["optimized", "plain"])
def test_onnx_runtime_may_round_a_float_bias(qverify, layers, level, options):
    model, dump = layers / "float_bias.onnx", layers / f"float_bias.{level}.npz"
    report = qverify.report("model", model, "--dump", dump, *options)
    [conv] = [layer for layer in report["layers"] if layer["op"] == CONV]
    assert "onnxruntime" in conv["dumps"][0]["matches"]
    assert any("rounded to int32" in note for note in report["notes"]) == (level == "optimized")
    assert "onnxruntime" in qverify.report("identify", model, "--dump", dump)["matches"]


def test_a_rounded_bias_excuses_nothing_else(qverify, layers):
    model, dump = layers / "float_bias.onnx", layers / "float_bias.optimized.npz"
    qverify.report("model", model, "--dump", dump, "--profile", "onnx", status=1)
    qverify.report(
        "model", model, "--dump", dump, "--dump", layers / "float_bias.plain.npz", status=1
    )
    arrays = dict(np.load(dump))
    arrays["y"].flat[7] ^= 1
    np.savez(qverify.folder / "spoilt.npz", **arrays)
    report = qverify.report("model", model, "--dump", "spoilt.npz", status=1)
    assert "only that one differs" in report["failures"][0]["reason"]


def write(qverify, nodes, constants, inputs, **more):
    model = onnx_model(nodes, constants, inputs, [value(nodes[-1].output)], **more)
    (qverify.folder / "m.onnx").write_bytes(model)


def dumped(qverify, *options, status=0, **arrays):
    np.savez(qverify.folder / "dump.npz", **arrays)
    return qverify.report("model", "m.onnx", "--dump", "dump.npz", *options, status=status)


@pytest.mark.parametrize("oddity", ["above qmax", "must be finite", "over the limit", "guessed"])
def test_odd_onnx_layers_cost_only_themselves(qverify, oddity):
    pads = {"pads": [10] * 4} if oddity == "guessed" else {}
    nodes, constants = conv_nodes(np.ones((1, 1, 1, 1), np.int8), **pads)
    if oddity == "above qmax":
        nodes[3] = Node("Clip", ["conv", "low", "high"], "clamped")
        constants |= {"low": np.float32(2), "high": np.float32(1)}
    if oddity == "must be finite":
        constants["sw"] = np.float32(np.inf)
    if oddity == "over the limit":
        constants["w"] = stored("w", "int8", [1, 2**29, 1, 1], b"")
    write(qverify, nodes, constants, [value("x", "int8", [1, 1, "height", "width"])])
    report = qverify.report("model", "m.onnx", status=3)
    assert oddity in reasons(report)["conv"]
    assert {layer["verdict"] for layer in report["layers"]} == {"pass"}
    if oddity == "guessed":
        dumped(
            qverify, x=np.full((1, 1, 22, 23), -3, np.int8), y=np.full((1, 1, 2, 3), -3, np.int8)
        )


X = np.arange(-3, 4, dtype=np.float32)
QUANTIZE = Node("QuantizeLinear", ["x", "s", "z"], "y")
HALF = {"s": np.float32(0.5), "z": np.int8(0)}


def test_from_opset_23_a_scale_does_not_tell_the_type_of_x(qverify):
    nodes = [Node("Mystery", ["in"], "x"), QUANTIZE]
    write(qverify, nodes, HALF | {"s": np.float16(0.5)}, [value("in", "float32", [7])], opset=23)
    assert "type of its input" in reasons(qverify.report("model", "m.onnx", status=3))["y"]
    dumped(qverify, "--op", "quantize", x=X + np.float32(1e-6), y=np.int8(2 * X))

    nodes[0] = Node("Tanh", ["in"], "x")
    write(qverify, nodes, HALF | {"s": np.float16(0.5)}, [value("in", "float32", [7])], opset=23)
    assert '"x": {"dtype": "float32"' in qverify.run("record", "m.onnx", "--out", "-").stdout


@pytest.mark.parametrize(("form", "scale"), [("value_float", 0.5), ("value_floats", [0.5] * 7)])
def test_a_constant_node_may_hold_plain_numbers(qverify, form, scale):
    nodes = [
        Node("Constant", [], "s", {form: scale}),
        Node("Constant", [], "shape", {"value_ints": [7]}),
        Node("Reshape", ["in", "shape"], "x"),
        Node("QuantizeLinear", ["x", "s"], "y", {"axis": 0}),
    ]
    write(qverify, nodes, {}, [value("in", "float32", [1, 7])])
    report = dumped(qverify, x=X + 3, y=np.uint8(2 * X + 6))
    assert report["not_covered"][0]["tensors"]["inputs"] == ["in"]


def test_a_dump_may_override_an_initializer_that_is_an_input(qverify):
    write(qverify, [QUANTIZE], HALF, [value("x", "float32", [7]), value("s", "float32", [])])
    np.savez(qverify.folder / "usual.npz", x=X, y=np.int8(2 * X))
    dumped(qverify, x=X, s=np.float32(0.25), y=np.int8(2 * X), status=1)
    dumped(qverify, x=X, s=np.float32(0.25), y=np.int8(4 * X))
    report = dumped(
        qverify, "--dump", "usual.npz", x=X, s=np.float32(0.25), y=np.int8(4 * X), status=2
    )
    assert "different inputs" in report["bad_dumps"][0]
    dumped(qverify, "--dump", "usual.npz", x=X, s=np.float32(0.5), y=np.int8(2 * X))


def packed(codes):
    nibbles = np.append(codes, np.int8(0)).view(np.uint8)[: len(codes) + len(codes) % 2] & 15
    return nibbles[::2] | nibbles[1::2] << 4


INT4_FORMS = {
    "int8.npy": lambda codes: codes,
    "ml_dtypes.npy": lambda codes: (codes & 15).view("V1"),
    "ml_dtypes.raw": lambda codes: codes & 15,
    "packed.npy": packed,
    "packed.raw": packed,
}


@pytest.mark.parametrize("form", INT4_FORMS)
@pytest.mark.parametrize(("shape", "x"), [([7], X), (["n"], X[:6])])
def test_int4_codes_are_read_in_every_form(qverify, form, shape, x):
    nodes = [QUANTIZE, Node("DequantizeLinear", ["y", "s", "z"], "real")]
    write(
        qverify, nodes, HALF | {"z": stored("z", "int4", [], b"\0")}, [value("x", "float32", shape)]
    )
    (qverify.folder / "dump").mkdir()
    np.savez(qverify.folder / "dump/floats.npz", x=x, real=x)
    file = qverify.folder / f"dump/y{form[-4:]}"
    for wrong, status in (0, 0), (1, 1):
        codes = np.int8(2 * x)
        codes[-1] -= wrong
        array = INT4_FORMS[form](codes)
        np.save(file, array) if file.suffix == ".npy" else array.tofile(file)
        qverify.report("model", "m.onnx", "--dump", "dump", status=status)


@pytest.mark.parametrize("shape", [[7], ["n"]])
@pytest.mark.parametrize(
    "text", ["0.5\n" * 7, "[-3., -2., -1.,  0.,  1.,  2.,  3.]", "# x\n1e-3,2"]
)
def test_a_text_dump_is_refused_as_text(qverify, shape, text):
    write(qverify, [QUANTIZE], HALF, [value("x", "float32", shape)])
    (qverify.folder / "dump").mkdir()
    (qverify.folder / "dump/x.dat").write_text(text)
    np.int8(2 * X).tofile(qverify.folder / "dump/y.dat")
    result = qverify.run("model", "m.onnx", "--dump", "dump")
    assert (result.returncode, "x.dat: holds numbers as text" in result.stderr) == (2, True)


def test_codes_that_look_like_text_are_still_codes(qverify):
    write(qverify, [QUANTIZE], HALF, [value("x", "float32", [7])])
    (qverify.folder / "dump").mkdir()
    (qverify.folder / "dump/y.dat").write_text("1 2 3 4")
    np.save(qverify.folder / "dump/x.npy", np.frombuffer(b"1 2 3 4", np.int8) / 2)
    qverify.report("model", "m.onnx", "--dump", "dump")
