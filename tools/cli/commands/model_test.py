"""The layers of a model file. dumps_test.py has the dumps."""

import json
import shutil

import pytest
from client import values_of

CONV = "conv2d_transpose"


@pytest.fixture
def models(root):
    return root / "testdata/models"


def cases_in(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("name", ["unet_int8", "unet_uint8io", "unet_16x8"])
def test_layers_have_the_parameters_that_the_runtime_reported(qverify, models, name):
    recorded = cases_in((models / f"{name}.jsonl").read_text())
    report = qverify.report("model", models / f"{name}.tflite")
    # The recordings have no CONV_2D. Its dumps are in dumps_test.py.
    layers = [layer for layer in report["layers"] if layer["op"] != "conv2d"]
    assert len(layers) == len(report["layers"]) - 3
    assert [f"{name}-{layer['name']}" for layer in layers] == [case["name"] for case in recorded]
    extracted = cases_in(qverify.run("record", models / f"{name}.tflite", "--out", "-").stdout)
    for layer, case in zip(layers, recorded, strict=True):
        assert layer["verdict"] == "pass"
        assert layer["throughput"]["rate"] > 0
        own = next(one for one in extracted if one["id"].startswith(layer["name"] + "-"))
        assert own["attrs"].items() >= case["attrs"].items()
        assert own["inputs"]["x"]["shape"] == case["inputs"]["x"]["shape"]
        own["inputs"]["x"] = case["inputs"]["x"]
        qverify.report("replay", "-", stdin=json.dumps(own | {"outputs": case["outputs"]}))
        for key, given in case["inputs"].items():
            assert set(values_of(own["inputs"][key])) == set(values_of(given)), key


def test_other_layers_are_listed_and_never_pass(qverify, models):
    report = qverify.report("model", models / "decoder_qdq.onnx")
    assert CONV in {layer["op"] for layer in report["layers"]}
    assert {layer["verdict"] for layer in report["not_covered"]} == {"skipped"}
    assert report["cases"]["skipped"] == len(report["not_covered"])
    qverify.report("model", models / "decoder_qdq.onnx", "--op", "fake_quant", status=3)


def test_a_faulty_kernel_fails_on_the_layers_that_show_it(qverify, models):
    options = ["--impl", "fault:padding-sides-swapped"]
    report = qverify.report("model", models / "unet_int8.tflite", *options, status=1)
    for layer in report["layers"]:
        padding = layer["attrs"].get("padding", [])
        verdict = "pass" if padding[:2] == padding[2:] else "fail"
        assert layer["verdict"] == (verdict if layer["op"] == CONV else "skipped")


def test_bounds_and_prove_take_a_model(qverify, models):
    def accumulators(*arguments):
        return [
            layer["accumulator"] for layer in qverify.report(*arguments, "--op", CONV)["layers"]
        ]

    assert accumulators("bounds", models / "unet_int8.tflite") == accumulators(
        "bounds", models / "unet_int8.jsonl"
    )
    report = qverify.report("prove", models / "unet_uint8io.tflite", "--op", "requantize")
    assert (report["inputs_checked"], report["mismatches"]) == (2 * 256, 0)


def test_an_exported_layer_is_small_and_has_none_of_the_weights(qverify, models):
    qverify.report("model", models / "unet_int8.tflite", "--export", "node6")
    [file] = (qverify.folder / "qverify-export").iterdir()
    qverify.report("replay", file)
    small = json.loads(file.read_text())
    real = cases_in((models / "unet_int8.jsonl").read_text())[2]
    assert small["attrs"].items() >= real["attrs"].items()
    weights, secret = (values_of(case["inputs"]["w"]) for case in (small, real))
    assert 4 < len(weights) < 64
    assert not set(zip(weights, weights[1:], weights[2:], strict=False)) & set(
        zip(secret, secret[1:], secret[2:], strict=False)
    )


def test_an_exported_layer_still_shows_the_fault(qverify, models):
    fault = ["--impl", "fault:padding-sides-swapped"]
    options = [*fault, "--export", "node6"]
    report = qverify.report("model", models / "unet_int8.tflite", *options, status=1)
    qverify.report("replay", report["counterexamples"][0]["file"], *fault, status=1)


def refusal(qverify, *arguments):
    result = qverify.run("model", *arguments)
    assert result.returncode == 2, result.stdout
    return result.stderr


@pytest.mark.parametrize("name", ["unet_int8.tflite", "decoder_qdq.onnx"])
def test_a_model_that_is_cut_short_is_refused(qverify, models, name):
    whole = (models / name).read_bytes()
    for size in [0, 3, *range(9, len(whole) - 64, len(whole) // 20)]:
        (qverify.folder / name).write_bytes(whole[:size])
        assert name in refusal(qverify, name)


def test_other_files_are_refused_by_their_cause(qverify):
    for text, cause in ("version https://git-lfs", "git lfs pull"), ("<html>", "not a TensorFlow"):
        (qverify.folder / "m.tflite").write_text(text)
        assert cause in refusal(qverify, "m.tflite")


def test_external_data_stays_inside_the_models_folder(qverify, models):
    folder, stored = qverify.folder / "inner", (models / "branches.onnx").read_bytes()
    folder.mkdir()
    outside = shutil.copy(models / "branches.weights", qverify.folder / "nches.weights")
    (folder / "m.onnx").write_bytes(stored.replace(b"branches.weights", b"../nches.weights"))
    assert "outside the model's folder" in refusal(qverify, "inner/m.onnx")

    (folder / "m.onnx").write_bytes(stored)
    assert "cannot be read" in refusal(qverify, "inner/m.onnx")
    (folder / "branches.weights").symlink_to(outside)
    assert "leads outside" in refusal(qverify, "inner/m.onnx")
    (folder / "branches.weights").unlink()
    (folder / "branches.weights").write_bytes(outside.read_bytes()[:200])
    assert "cut short" in refusal(qverify, "inner/m.onnx")
