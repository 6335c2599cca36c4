"""`qverify.run` gives a model's tensors as arrays."""

import numpy as np
import pytest
from onnx_builder import OnnxGraph
from small_networks import classifier, with_a_sine
from whole_runs import assert_same, codes, dump_of

import qverify as package

A, B = codes(np.int8, 2, 3, seed=1), codes(np.int8, 2, 3, seed=2)


@pytest.fixture
def joiner(tmp_path):
    """Its inputs have a name that np.savez() keeps for itself, and one that is like a path."""
    graph = OnnxGraph()
    graph.node("Concat", ["file", "/scope/b:0"], "y", axis=0)
    return graph.save(tmp_path / "join.onnx", {"file": A, "/scope/b:0": B}, ["y"])


@pytest.fixture
def quantizer(tmp_path):
    graph = OnnxGraph()
    graph.node("QuantizeLinear", ["x", 0.5, np.int8(0)], "y")
    return graph.save(tmp_path / "quantize.onnx", {"x": np.zeros(3, np.float32)}, ["y"])


@pytest.mark.parametrize(("profile", "back_end"), [("litert", "reference"), ("xnnpack", "xnnpack")])
def test_a_network_equals_literts_record(root, profile, back_end):
    model = root / "testdata/models/unet_int8.tflite"
    recorded = dict(np.load(model.with_suffix(f".{back_end}.npz")))
    first = next(iter(package.run(model)))
    assert_same(package.run(model, recorded[first], profile=profile), recorded)


def test_noise_is_that_of_the_command(qverify, monkeypatch):
    model = classifier(qverify.folder / "net.tflite")
    monkeypatch.chdir(qverify.folder)
    (qverify.folder / "chip.toml").write_text('extends = "xnnpack"')
    tensors = package.run("net.tflite", profile="chip.toml", seed=9)
    assert_same(tensors, dump_of(qverify, model, "--profile", "xnnpack", "--seed", 9))


@pytest.mark.parametrize("inputs", [{"/scope/b:0": B, "file": A}, [A, B], (A, B)])
def test_several_inputs_go_by_name_or_in_order(joiner, inputs):
    want = {"file": A, "/scope/b:0": B, "y": np.concatenate([A, B])}
    assert_same(package.run(joiner, inputs), want)


def test_a_list_of_numbers_is_one_input(quantizer):
    assert_same(package.run(quantizer, [0.25, 0.75, -99.0]), {"y": np.int8([0, 2, -128])})


@pytest.mark.parametrize(
    ("inputs", "options", "said"),
    [
        ({"file": A}, {}, "no array is given for the input '/scope/b:0'"),
        ([A, B.T], {}, r"has shape \[3, 2\]"),
        ([A, B], {"profile": "lightrt"}, "lightrt"),
    ],
)
def test_a_bad_argument_is_a_value_error(joiner, inputs, options, said):
    with pytest.raises(ValueError, match=said):
        package.run(joiner, inputs, **options)


def test_a_node_that_is_not_covered_is_unsupported(tmp_path):
    with pytest.raises(package.Unsupported, match=r"node1 \(SIN\) is not covered"):
        package.run(with_a_sine(tmp_path / "m.tflite"))


def test_a_code_that_is_not_promised_comes_with_a_warning(quantizer):
    with pytest.warns(package.UndefinedWarning, match="promises nothing for 1 element"):
        y = package.run(quantizer, [np.nan, 1.0, 2.0], profile="onnx")["y"]
    assert list(y[1:]) == [2, 4]
