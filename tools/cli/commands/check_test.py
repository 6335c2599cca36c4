import json
import shlex

import pytest

OPERATORS = [
    "quantize",
    "dequantize",
    "requantize",
    "choose_qparams",
    "fake_quant_min_max",
    "fake_quant_min_max_grad",
    "fake_quant",
    "fake_quant_grad",
    "conv2d_transpose",
    *["conv2d", "depthwise_conv2d", "fully_connected", "matmul", "add", "sub", "mul"],
    *["average_pool2d", "max_pool2d", "mean", "softmax", "logistic", "tanh", "hard_swish"],
    *["leaky_relu", "relu", "resize", "quantize_blocks"],
]
# These kernels round ties to even, and the profile rounds them away from zero.
MISMATCH = ["check", "--impl", "highway@onnx", "--profile", "tflite", "--op", "quantize"]


@pytest.mark.parametrize("budget", [["--cases", 200], pytest.param([], marks=pytest.mark.long)])
def test_bare_check_verifies_bounds_and_times_every_operator(qverify, budget):
    report = qverify.report("check", *budget)
    assert (report["version"], report["command"], report["verdict"]) == (1, "check", "pass")
    assert report["cases"]["failed"] == 0
    assert report["counterexamples"] == []
    assert set(report["elements"]) == {"exact", "either", "enclosed", "undefined"}
    assert len(report["implementations"]) > 1
    assert {row["op"] for row in report["results"] if row["cases"]["passed"]} == set(OPERATORS)
    assert {row["op"] for row in report["benchmarks"]} == set(OPERATORS) - {"choose_qparams"}
    errors = [row["error"] for row in report["results"] if "error" in row]
    assert errors
    assert all(error["seen"] <= error["bound"] for error in errors)


def test_a_seed_gives_one_report_for_any_number_of_jobs(qverify):
    def report(seed, jobs):
        return qverify.report("check", "--impl", "highway", "--cases", 40, "--seed", seed, *jobs)

    assert report(3, ["--jobs", 1]) == report(3, ["--jobs", 5])
    assert report(3, [])["elements"] != report(4, [])["elements"]


def test_a_mismatch_is_shrunk_saved_and_replayed(qverify):
    [found] = qverify.report(*MISMATCH, "--cases", 100, status=1)["counterexamples"]
    assert len(found["inputs"]["x"]["values"]) == 1
    assert "rounding = even" in found["diagnosis"]
    assert json.loads((qverify.folder / found["file"]).read_text())["inputs"] == found["inputs"]
    assert qverify.run(*shlex.split(found["replay"])[1:]).returncode == 1
    assert qverify.run("replay", found["file"]).returncode == 0
    assert qverify.run("replay", found["file"], "--impl", "highway").returncode == 0


def test_a_counterexample_finds_a_users_profile_from_any_folder(qverify):
    (qverify.folder / "my npu.toml").write_text('[[quantize]]\nrounding = "up"\n')
    arguments = ["--impl", "highway@onnx", "--profile", "my npu.toml", "--out", "a/b"]
    [found] = qverify.report("check", *arguments, "--cases", 100, status=1)["counterexamples"]
    saved = qverify.folder / found["file"]
    qverify.folder = qverify.folder.parent
    assert qverify.report("replay", saved)["results"][0]["profile"] == "my npu"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--cases", 0],
        ["--profile", "tensorflow", "--op", "quantize"],
        ["--profile", "tosa", "--op", "requantize", "--op", "quantize", "--cases", 20],
    ],
)
def test_nothing_checked_is_not_a_pass(qverify, arguments):
    assert qverify.report("check", *arguments, status=3)["verdict"] == "inconclusive"


def test_a_time_limit_ends_the_run(qverify):
    report = qverify.report("check", "--impl", "highway", "--time", "200ms", "--cases", 10**12)
    assert report["cases"]["passed"] > 0


def test_json_goes_to_a_file_beside_the_text(qverify):
    result = qverify.run("check", "--impl", "reference", "--cases", 5, "--json", "report.json")
    assert "PASS" in result.stdout
    assert json.loads((qverify.folder / "report.json").read_text())["verdict"] == "pass"
