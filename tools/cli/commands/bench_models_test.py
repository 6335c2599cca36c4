"""`qverify bench MODEL` times whole models."""

import numpy as np
import pytest
from onnx_builder import OnnxGraph
from small_networks import classifier, segmenter, with_a_sine
from whole_runs import assert_same, codes, dump_of

# Along each axis, 34 of the 12 * 3 taps of a padded window lie in the image.
MULTIPLY_ADDS = 34 * 34 * 8 * (3 + 1) + 12 * 12 * 8 * 8 + 10 * 1152


def test_a_model_has_a_row_for_its_run_and_one_for_judging_its_dumps(qverify):
    model = classifier(qverify.folder / "net.tflite")
    options = ["--impl", "reference", "--profile", "litert", "--time", "0.2s"]
    rows = qverify.report("bench", model, *options)["benchmarks"]
    assert [(row["name"], row["op"]) for row in rows] == [
        ("net", "model"),
        ("net, judging two dumps", "model"),
    ]
    assert rows[0]["profile"] == "litert"
    assert rows[0]["rate"] * rows[0]["seconds"] == pytest.approx(MULTIPLY_ADDS, rel=1e-3)
    assert list(qverify.folder.iterdir()) == [model]


def test_a_model_that_cannot_be_run_is_not_timed(qverify):
    result = qverify.run("bench", with_a_sine(qverify.folder / "m.tflite"), "--time", "0.1s")
    assert result.returncode == 3
    assert "node1 (SIN) is not covered" in result.stdout + result.stderr


@pytest.mark.parametrize("profile", ["litert", "xnnpack", "tflite-micro"])
@pytest.mark.parametrize("network", [classifier, segmenter])
def test_the_kernels_run_and_time_a_network(qverify, network, profile):
    model = network(qverify.folder / "net.tflite")
    if network is segmenter and profile == "tflite-micro":
        assert qverify.run("bench", model, "--profile", profile).returncode == 3  # It has no uint8.
        return
    wanted = dump_of(qverify, model, "--profile", profile)
    assert_same(dump_of(qverify, model, "--profile", profile, "--impl", "highway"), wanted)
    options = ["--profile", profile, "--threads", 2, "--time", "20ms"]
    [row] = qverify.report("bench", model, *options)["benchmarks"]
    assert (row["profile"], row["threaded"]["threads"]) == (profile, 2)
    assert "strategy" not in row


def test_an_onnx_network_is_planned_whole_though_its_channels_come_first(qverify):
    graph = OnnxGraph()
    step, zero = np.float32(0.05), np.uint8(120)

    def convolved(x, name, inputs):
        kernel = [codes(np.int8, 6, inputs, 3, 3), np.float32(0.002), np.int8(0)]
        return graph.node("QLinearConv", [x, step, zero, *kernel, step, zero], name, pads=[1] * 4)

    first = convolved("x", "first", 3)
    second = convolved(first, "second", 6)
    graph.node("QLinearAdd", [first, step, zero, second, step, zero, 2 * step, zero], "sum")
    graph.node("Concat", ["sum", "first"], "y", axis=1)
    model = graph.save(qverify.folder / "m.onnx", {"x": codes(np.uint8, 1, 3, 9, 7)}, ["y"])
    [row] = qverify.report("bench", model, "--time", "20ms")["benchmarks"]
    assert row["profile"] == "onnxruntime"
    # The padding's products do not count, and the file states no shape but the input's.
    assert row["rate"] * row["seconds"] == pytest.approx(25 * 19 * 6 * (3 + 6), rel=1e-3)
    assert "strategy" not in row


def test_a_layer_whose_weights_are_computed_is_prepared_in_each_run(qverify):
    graph = OnnxGraph()
    graph.node("MatMulInteger", ["a", "b"], "y")
    inputs = {"a": codes(np.uint8, 3, 5), "b": codes(np.int8, 5, 4)}
    model = graph.save(qverify.folder / "m.onnx", inputs, ["y"])
    [row] = qverify.report("bench", model, "--time", "20ms")["benchmarks"]
    assert row["strategy"] == "layers prepared in each run: 1"
