"""Whole models on the live runtimes: `run` gives their very tensors, and their dumps are true."""

import numpy as np
import pytest
from frameworks import installed_folder
from onnx_builder import OnnxGraph
from small_networks import classifier, segmenter
from whole_runs import answer_of, assert_same, codes, dump_of

PROFILES = {"litert": "litert", "litert-optimized": "litert-optimized", "litert-xnnpack": "xnnpack"}
NETWORKS = {
    "classifier": classifier,
    "corners": lambda path: segmenter(path, align_corners=True),
    "centers": lambda path: segmenter(path, half_pixel_centers=True),
}
OFF_AND_ON = ["--run", "adapter:onnxruntime-unoptimized", "--run", "adapter:onnxruntime"]


@pytest.mark.parametrize("adapter", PROFILES)
@pytest.mark.parametrize("network", NETWORKS)
def test_a_run_equals_litert_in_every_tensor(qverify, adapter, network):
    installed_folder(qverify, "litert")
    model = NETWORKS[network](qverify.folder / "net.tflite")
    live = dump_of(qverify, model, "--impl", f"adapter:{adapter}")
    assert_same(live, dump_of(qverify, model, "--profile", PROFILES[adapter]))


def one_group(qverify, kernel):
    """A convolution between int8 codes, in a model of floats."""
    installed_folder(qverify, "onnxruntime")
    graph, x, y = OnnxGraph(), (np.float32(0.02), np.int8(3)), (np.float32(0.11), np.int8(-5))
    graph.node("QuantizeLinear", ["image", *x], "/codes")
    graph.group("Conv", [("/codes", *x), kernel], ("/conv", *y))
    graph.node("DequantizeLinear", ["/conv", *y], "y")
    return graph.save(qverify.folder / "m.onnx", {"image": np.zeros((1, 4, 9, 9), "f")}, ["y"])


def test_a_dump_of_int8_codes_leaves_the_group_fused(qverify):
    model = one_group(qverify, (codes(np.int8, 4, 4, 3, 3), np.float32(0.01), np.int8(0)))
    report = qverify.report("model", model, "--run", "adapter:onnxruntime")
    [dump] = next(row["dumps"] for row in report["layers"] if row["kind"] == "Conv")
    assert dump["rewritten"] == "with int8 rewritten to uint8"


def test_weights_that_the_optimizer_rounds_are_named(qverify):
    model = one_group(qverify, np.float32(codes(np.int8, 4, 4, 3, 3)) ** 3 / np.float32(2e6))
    report = qverify.report("model", model, *OFF_AND_ON, status=1)
    assert "its weights are floats, which ONNX Runtime's optimizer rounds" in answer_of(report)
