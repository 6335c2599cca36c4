import json

import pytest
from client import quantize, values_of

TIES = json.dumps(quantize([0.5, 1.5, -2.5, 0.25]))


def test_differences_and_errors_are_counted_exactly(qverify):
    report = qverify.report("compare", "onnx", "tflite", "exact", "-", stdin=TIES, status=1)
    [comparison] = report["comparisons"]
    assert [(pair["share"], pair["histogram"]) for pair in comparison["pairs"]] == [
        (0.5, {"-1": 1, "+1": 1}),
        (0, {}),
        (0.5, {"-1": 1, "+1": 1}),
    ]
    for side in comparison["implementations"]:
        assert side["error"] == {"worst": 0.5, "mean": 1.75 / 4, "elements": 4}


def test_the_separating_input_is_small_and_separates(qverify):
    options = ["--op", "requantize", "--cases", 60]
    report = qverify.report("compare", "tflite", "tflite-single", *options, status=1)
    [found] = report["counterexamples"]
    assert len(values_of(found["inputs"]["x"])) == 1
    qverify.report("replay", found["file"], "--profile", "tflite")
    qverify.report("replay", found["file"], "--profile", "tflite-single", status=1)


def test_equal_implementations_agree_on_a_models_layers(qverify, root):
    model = root / "testdata/models/unet_uint8io.tflite"
    report = qverify.report("compare", "highway@tflite", "tflite", model)
    assert [comparison["op"] for comparison in report["comparisons"]].count("conv2d_transpose") == 4
    assert report["skips"] == {"not covered: CONCATENATION": 2}
    for comparison in report["comparisons"]:
        assert comparison["pairs"][0]["elements"] > 0
        assert not comparison["implementations"][0]["throughput"]["includes_pipe"]


@pytest.mark.parametrize(
    ("body", "includes_pipe"),
    [("return {'outputs': right['outputs']}", True), ("return right | {'seconds': 2}", False)],
)
def test_throughput_is_the_kernels_own_where_it_says(qverify, proxy, body, includes_pipe):
    report = qverify.report("compare", "onnx", proxy(body), "-", "--profile", "onnx", stdin=TIES)
    throughput = report["comparisons"][0]["implementations"][1]["throughput"]
    assert throughput["includes_pipe"] == includes_pipe
    assert includes_pipe or throughput["rate"] == 4 / 2


def test_an_error_is_a_difference_and_a_refusal_is_no_agreement(qverify, proxy):
    qverify.report("compare", "onnx", proxy("return {'error': 'no'}"), "-", stdin=TIES, status=1)
    declines = proxy("return {'unsupported': 'no'}")
    qverify.report("compare", "onnx", declines, "-", stdin=TIES, status=3)


def test_a_crash_while_limits_are_learned_is_a_difference(qverify, proxy):
    crashes = proxy("""
    if case["op"] == "hello": return
    if not os.path.exists("first"): json.dump(case["inputs"], open("first", "w"))
    if case["inputs"] == json.load(open("first")): os.abort()
    """)
    options = ["--op", "quantize", "--profile", "onnx", "--cases", 1, "--shrink-calls", 0]
    report = qverify.report("compare", "onnx", crashes, *options, status=1)
    assert [found["kind"] for found in report["counterexamples"]] == ["crash"]


def test_a_program_is_compared_on_blocks_if_they_are_asked_for(qverify, proxy):
    options = ["--op", "quantize_blocks", "--profile", "ggml", "--cases", 5]
    assert qverify.report("compare", "ggml", proxy(), *options)["cases"]["passed"] == 5


def test_one_implementation_is_too_few(qverify):
    result = qverify.run("compare", "onnx")
    assert (result.returncode, "two implementations" in result.stderr) == (2, True)
