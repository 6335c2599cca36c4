"""What users made with an earlier release works in this one, unchanged."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parents[2] / "testdata/releases").iterdir())


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda folder: folder.name)
def stored(request, qverify):
    shutil.copytree(request.param, qverify.folder, dirs_exist_ok=True)
    return lambda name: json.loads((request.param / name).read_text())


def test_a_plug_in_a_configuration_and_a_profile_meet_their_baseline(qverify, compile_c, stored):
    compile_c("-shared", "-fPIC", "kernel.c", "-o", "libkernel.so")
    report = qverify.report("check", "--cases", 30, "--baseline", "baseline.json")
    before = stored("baseline.json")
    assert report["cases"]["passed"] == before["cases"]["passed"] == 60
    assert report["waivers"][0]["waived"] > 0
    assert report["requirements"] == before["requirements"]


def test_a_suite_with_npy_files_and_a_saved_failure_replay(qverify, stored):
    assert qverify.report("replay", "suite/cases.jsonl")["cases"]["passed"] == 2
    [failure] = qverify.folder.glob("failures/*.json")
    assert qverify.run_printed(stored(f"failures/{failure.name}")["replay"]) == 1
    assert qverify.run("replay", failure, "--impl", "reference").returncode == 0


def test_a_boards_log_and_its_firmware_pass(qverify, compile_c):
    compile_c("kernel.c", "board/cases.c", "board/runner.c", "-o", "firmware")
    (qverify.folder / "new.txt").write_bytes(subprocess.check_output(qverify.folder / "firmware"))
    for log in ["board/serial.txt", "new.txt"]:
        assert qverify.report("replay", "board/cases.jsonl", "--log", log)["cases"]["passed"] == 4


def test_shards_merge(qverify, stored):
    merged = qverify.report("merge", "shards/check-1.json", "shards/check-2.json", status=1)
    whole = stored("shards/check-1.json")
    for key in ["cases", "elements", "failures", "coverage"]:
        assert merged[key] == whole[key]
    assert merged["counterexamples"][0]["inputs"] == whole["counterexamples"][0]["inputs"]
    proof = qverify.report("merge", "shards/prove-1.json", "shards/prove-2.json")
    assert proof["inputs_checked"] == 256


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("baseline.json", "PASS: 60 passed, 0 failed, 0 skipped"),
        ("shards/check-1.json", "FAIL (shard 1/2): 8 passed, 12 failed, 0 skipped"),
    ],
)
def test_a_report_renders(qverify, name, verdict):
    result = qverify.run("report", name, "--junit", "r.xml", "--html", "r.html")
    assert (result.returncode, result.stdout.splitlines()[-1][: len(verdict)]) == (0, verdict)


def test_a_campaign_goes_on(qverify):
    [before] = qverify.report("fuzz", "campaign", "--summary", status=1)["campaign"]["findings"]
    options = ["--impl", "reference@onnx", "--profile", "tflite", "--op", "quantize", "--cases", 5]
    after = qverify.report("fuzz", "campaign", *options, status=1)
    assert after["campaign"]["findings"][0]["file"] == before["file"]
    assert after["campaign"]["targets"][0]["executions"] >= 25
