"""A verdict on a model holds only for the layers that were judged, and says how many those are."""

import numpy as np
import pytest
from onnx_writer import Node, conv_nodes, graph, onnx_model, value
from tflite_editor import with_convolutions_not_covered

CONV = "conv2d_transpose"


@pytest.fixture
def models(root):
    return root / "testdata/models"


@pytest.fixture
def partly_covered(qverify, models):
    """unet_int8, with three layers that compute and are not covered."""
    path = qverify.folder / "edited.tflite"
    path.write_bytes(with_convolutions_not_covered((models / "unet_int8.tflite").read_bytes()))
    return path


def verdict_line(qverify, *arguments, status):
    result = qverify.run(*arguments)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout.splitlines()[-1]


def test_the_verdict_gives_the_shares_and_the_kernel(qverify, models):
    model = models / "unet_int8.tflite"
    line = verdict_line(qverify, "model", model, status=0)
    assert "judged 9 of 11 layers (2 only move data) and 100% of the multiply-adds" in line
    rule = '[[conv2d]]\npipeline = "float"\n'  # The kernels decline it.
    (qverify.folder / "floats.toml").write_text('extends = "tflite"\n' + rule)
    line = verdict_line(qverify, "model", model, "--profile", "floats.toml", status=3)
    assert line.startswith("INCONCLUSIVE (3 layers that compute were not judged)")
    assert "judged 6 of 11 layers (2 only move data) and 86.9% of the multiply-adds" in line
    assert "on qverify's own kernels (highway" in line


@pytest.mark.parametrize(
    ("command", "op"),
    [
        (["model"], CONV),
        (["model", "--dump", "unet_int8.reference.npz"], CONV),
        (["identify", "--dump", "unet_int8.reference.npz"], CONV),
        (["compare", "tflite", "litert"], CONV),
        (["bounds"], CONV),
        (["prove", "--profile", "tflite", "--profile", "litert"], "dequantize"),
    ],
)
def test_every_command_passes_only_once_op_narrows_the_question(
    qverify, models, partly_covered, command, op
):
    words = [models / word if word.endswith(".npz") else word for word in command]
    words.append(partly_covered)
    assert "that compute were not" in verdict_line(qverify, *words, status=3)
    assert "of 11 layers (--op leaves out" in verdict_line(qverify, *words, "--op", op, status=0)
    assert qverify.report(*words, status=3)["unjudged"]


@pytest.mark.parametrize(
    ("command", "share"),
    [
        (["model", "--impl", "reference"], "judged 9 of 11 layers (2 only move data)"),
        (["model", "--dump", "unet_int8.reference.npz"], "judged 11 of 11 layers"),
        (["identify", "--dump", "unet_int8.reference.npz"], "9 of 11 layers (2 only move data)"),
        (["compare", "tflite", "litert"], "compared 9 of 11 layers (2 only move data)"),
        (["bounds"], "bounded 9 of 11 layers (2 only move data)"),
    ],
)
def test_a_model_that_is_covered_throughout_needs_no_op(qverify, models, command, share):
    words = [models / word if word.endswith(".npz") else word for word in command]
    line = verdict_line(qverify, *words, models / "unet_int8.tflite", status=0)
    assert f"{share} and 100% of the multiply-adds" in line


def test_a_layer_that_cannot_be_swept_is_not_proved(qverify, models):
    options = [models / "unet_uint8io.tflite", "--op", "requantize", "--op", CONV]
    report = qverify.report("prove", *options, status=3)
    assert report["unjudged"] == ["4 layers that --op names were not swept"]


def test_merged_shards_of_a_proof_keep_the_share(qverify, models):
    for index in 1, 2:
        options = ["--shard", f"{index}/2", "--json", f"{index}.json"]
        qverify.run("prove", models / "unet_uint8io.tflite", *options)
    assert "swept 2 of 11 layers" in verdict_line(qverify, "merge", "1.json", "2.json", status=3)


def test_record_says_how_much_its_suite_holds(qverify, models, partly_covered):
    assert "recorded 9 of 11 layers" in qverify.run("record", models / "unet_int8.tflite").stderr
    assert "recorded 6 of 11 layers" in qverify.run("record", partly_covered, "--out", "-").stderr


def test_a_layer_that_does_not_fit_the_board_is_not_in_the_share(qverify, models):
    options = ["--op", CONV, "--format", "c", "--flash", "12K"]
    result = qverify.run("record", models / "unet_int8.tflite", *options)
    kept = len((qverify.folder / "qverify-suite/cases.jsonl").read_text().splitlines())
    assert "did not fit" in result.stdout
    assert f"recorded {kept} of 11 layers" in result.stderr


def test_moving_data_is_no_computing_unless_it_rescales(qverify, models):
    line = verdict_line(qverify, "model", models / "layers/moves_data.tflite", status=0)
    assert "judged 1 of 3 layers (2 only move data)" in line
    report = qverify.report("model", models / "layers/rescales.tflite", status=3)
    assert report["unjudged"] == ["1 layer that computes was not judged"]


@pytest.mark.parametrize(
    "declines",
    [
        "case['attrs']['strides'] == [2, 2] and case['inputs']['w']['shape'][1] == 3",
        "count == 2",  # Only one of a layer's cases.
    ],
)
def test_a_declined_layer_is_not_judged(qverify, models, proxy, declines):
    impl = proxy(f"return {{'unsupported': 'no'}} if {declines} else right")
    options = [models / "unet_int8.tflite", "--op", CONV, "--profile", "tflite"]
    report = qverify.report("model", *options, "--impl", impl, status=3)
    assert "that --op names" in report["unjudged"][0]
    assert "on cmd:" in report["scope"][0]
    assert qverify.report("compare", "tflite", impl, *options, status=3)["unjudged"]


def test_one_dump_with_its_convolutions_misnamed_does_not_pass(qverify, models):
    model, dump = models / "unet_int8.tflite", models / "unet_int8.reference.npz"
    arrays = dict(np.load(dump))
    layers = qverify.report("model", model, "--dump", dump, "--op", CONV)["layers"]
    for place, layer in enumerate([layer for layer in layers if layer["op"] == CONV][:2]):
        arrays[f"other{place}"] = 0 * arrays.pop(layer["tensors"]["outputs"][0])
    np.savez(qverify.folder / "partial.npz", **arrays)
    for command in "model", "identify":
        report = qverify.report(command, model, "--dump", "partial.npz", "--op", CONV, status=3)
        assert report["unjudged"][0].startswith("2 layers that --op names were not")


def write_conv(qverify, outputs):
    nodes, constants = conv_nodes(np.ones((2, 1, 2, 2), np.int8))
    inputs = [value("x", "int8", [1, 2, 3, 3])]
    model = onnx_model(nodes, constants, inputs, [value(name) for name in outputs])
    (qverify.folder / "m.onnx").write_bytes(model)


def test_a_clamp_counts_with_its_convolution_unless_its_result_is_seen(qverify):
    write_conv(qverify, ["y"])
    line = verdict_line(qverify, "model", "m.onnx", status=0)
    assert "judged 5 of 5 layers and 100% of the multiply-adds" in line
    assert "under `exact`" in line
    write_conv(qverify, ["y", "clamped"])
    assert "judged 4 of 5 layers" in verdict_line(qverify, "model", "m.onnx", status=3)


def test_op_asks_about_the_layers_inside_an_if_too(qverify):
    branch = graph([Node("QuantizeLinear", ["x", "s"], "inner")], {}, [], [value("inner")])
    nodes = [
        Node("QuantizeLinear", ["x", "s"], "codes"),
        Node("If", ["which"], "y", {"then_branch": branch, "else_branch": branch}),
    ]
    inputs = [value("x", "float32", [4]), value("which", "bool", [])]
    model = onnx_model(nodes, {"s": np.float32(0.5)}, inputs, [value("y")])
    (qverify.folder / "m.onnx").write_bytes(model)
    report = qverify.report("model", "m.onnx", "--op", "quantize", status=3)
    assert report["unjudged"] == ["2 layers that --op names were not judged"]

    for name in "ab":
        np.savez(
            qverify.folder / name,
            x=np.float32([0, 1, 2, 3]),
            codes=np.uint8([0, 2, 4, 6]),
            y=np.uint8([1]),
        )
    qverify.report("model", "m.onnx", "--dump", "a.npz", "--dump", "b.npz")
