"""Two frameworks, live. `./dev frameworks` runs them all."""

import json
import subprocess
import sys

import pytest
from avoid_defects import DEFECTS
from client import case, tensor
from frameworks import FINDINGS, avoiding_defects, installed_folder, reproducers_of, reproduces

# With the number of operators that each runs.
LIVE = {"onnxruntime": 16, "litert-reference": 22, "litert-optimized": 22, "litert-xnnpack": 21}
LONG = ["litert-reference", "litert-optimized"]


@pytest.mark.parametrize(
    "adapter", [pytest.param(one, marks=[pytest.mark.long] if one in LONG else []) for one in LIVE]
)
def test_it_follows_its_profile_outside_the_listed_defects(qverify, adapter):
    report = qverify.report("check", "--impl", avoiding_defects(qverify, adapter), "--cases", 48)
    assert [row["cases"]["passed"] > 25 for row in report["results"]] == [True] * LIVE[adapter]
    assert report["implementations"][0]["version"].startswith(("ONNX Runtime 1.", "LiteRT 2."))
    for code in reproducers_of(adapter):
        assert reproduces(qverify, adapter, code), code


def test_the_gate_finds_a_real_defect_unaided(qverify):
    installed_folder(qverify, "onnxruntime")
    options = ["--op", "quantize", "--cases", 400, "--shrink-calls", 200]
    report = qverify.report("check", "--impl", "adapter:onnxruntime", *options, status=1)
    assert "e4m3-overflow-gap" in report["defects"]
    [refused] = report["counterexamples"]
    assert (refused["kind"], refused["inputs"]["scale"]["shape"]) == ("error", [1])


def test_every_defect_that_is_avoided_is_documented():
    headings = [line.lower() for line in FINDINGS.read_text().splitlines() if line.startswith("#")]
    for defect in DEFECTS:
        assert f"### {defect.name.lower()}" in headings


def test_a_missing_adapter_gets_the_command_that_installs_it(qverify, monkeypatch):
    monkeypatch.setenv("QVERIFY_ADAPTERS", "adapters")
    result = qverify.run("check", "--impl", "adapter:litert-xnnpack")
    assert (result.returncode, "`qverify install litert`" in result.stderr) == (2, True)


def test_a_failed_installation_does_not_count(qverify, monkeypatch):
    monkeypatch.setenv("QVERIFY_ADAPTERS", "adapters")
    assert qverify.run("install", "litert", "--python", "false").returncode == 2
    assert "installed in" not in qverify.run("install").stdout
    assert "onnxruntime" in qverify.run("install", "caffe").stderr


def test_two_installations_at_once_do_the_work_once(qverify, monkeypatch):
    monkeypatch.setenv("QVERIFY_ADAPTERS", "adapters")
    python = qverify.folder / "python"
    # It is called as `python -m venv --clear FOLDER`.
    python.write_text(
        "#!/bin/sh\necho venv >> log; sleep 1; mkdir -p $4/bin; ln -sf /bin/true $4/bin/python\n"
    )
    python.chmod(0o755)
    command = [qverify.program, "install", "onnx", "--python", python]
    runs = [subprocess.Popen(command, cwd=qverify.folder) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert (qverify.folder / "log").read_text() == "venv\n"


def test_tvm_runs_in_the_users_own_python(qverify, monkeypatch):
    monkeypatch.setenv("QVERIFY_ADAPTERS", "adapters")
    assert "install tvm --python PATH" in qverify.run("check", "--impl", "adapter:tvm").stderr
    refused = qverify.run("install", "tvm", "--python", sys.executable)
    assert (refused.returncode, "cannot import tvm.relay" in refused.stderr) == (2, True)
    assert "installed in" not in qverify.run("install").stdout

    # A build of TVM is found through PYTHONPATH, so that must reach the adapter.
    (qverify.folder / "mine/tvm").mkdir(parents=True)
    (qverify.folder / "mine/tvm/relay.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(qverify.folder / "mine"))
    assert qverify.run("install", "tvm", "--python", sys.executable).returncode == 0
    (qverify.folder / "mine/tvm/relay.py").write_text("raise SystemExit('my own TVM')")
    assert qverify.run("install", "tvm").returncode == 0
    assert "my own TVM" in qverify.run("check", "--impl", "adapter:tvm-tonearest").stderr


@pytest.mark.parametrize(("kernel_scale", "skipped"), [(524288.0, 0), (524288.125, 1)])
def test_litert_declines_only_a_bias_scale_that_it_refuses(qverify, kernel_scale, skipped):
    installed_folder(qverify, "litert")
    zero = tensor("uint8", [0], [1, 1, 1, 1])
    attrs = {"dtype": "uint8", "data_layout": "NHWC", "kernel_layout": "OHWI"}
    scales = {"input_scale": 1.25, "kernel_scale": kernel_scale, "output_scale": 1}
    request = case("conv2d_transpose", attrs, x=zero, w=zero, bias=tensor("int32", [0]), **scales)
    options = ["--impl", "adapter:litert", "--profile", "litert"]
    report = qverify.report("replay", "-", *options, stdin=json.dumps(request), status=3 * skipped)
    assert report["cases"] == {"passed": 1 - skipped, "failed": 0, "skipped": skipped}


def test_litert_declines_only_a_padding_that_it_refuses(qverify):
    installed_folder(qverify, "litert")
    attrs = {"dtype": "int8", "data_layout": "NHWC", "kernel_layout": "OHWI"}
    scales = {"input_scale": 1, "kernel_scale": 1, "output_scale": 1}
    x, requests = tensor("int8", [2], [1, 1, 1, 1]), []
    for top, left in [(32767, 0), (0, 32767), (32768, 0), (0, 32768)]:
        w = tensor("int8", [3] * (2 * (top + left) + 1), [1, 2 * top + 1, 2 * left + 1, 1])
        padded = {**attrs, "padding": [top, left, top, left]}
        requests.append(json.dumps(case("conv2d_transpose", padded, x=x, w=w, **scales)))
    options = ["--impl", "adapter:litert", "--profile", "litert"]
    report = qverify.report("replay", "-", *options, stdin="\n".join(requests))
    assert report["cases"] == {"passed": 2, "failed": 0, "skipped": 2}


@pytest.mark.long
def test_an_int32_result_is_the_raw_sum_whatever_the_scales(qverify):
    installed_folder(qverify, "tosa")
    attrs = {"data_layout": "NHWC", "kernel_layout": "OHWI"}
    operands = {"x": tensor("int8", [6], [1] * 4), "w": tensor("int8", [1], [1] * 4)}
    request = case("conv2d", attrs, **operands, input_scale=1, kernel_scale=0.5, output_scale=1)
    options = ["--impl", "adapter:tosa", "--profile", "tosa"]
    report = qverify.report("replay", "-", *options, stdin=json.dumps(request))
    assert report["cases"] == {"passed": 1, "failed": 0, "skipped": 0}
