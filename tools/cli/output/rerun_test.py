"""Each command that a report prints fails for as long as the fault is there."""

import json
import re

import pytest
from client import quantize, tensor

RIGHT = {**quantize([0.5, 1.5]), "name": "two ties", "profile": "onnx"}
RIGHT["outputs"] = {"y": tensor("int8", [0, 2])}
WRONG = RIGHT | {"outputs": {"y": tensor("int8", [1, 2])}}
HALF = ["--op", "quantize", "--set", "x=float16", "--set", "scale=1"]


def printed(result):
    commands = re.findall(r"To run it again:\n +(.*)", result.stdout)
    assert commands, result.stdout + result.stderr
    return commands


def test_recorded_outputs_fail_until_they_are_recorded_again(qverify):
    name = qverify.write_cases("my cases.jsonl", RIGHT, WRONG)
    [found] = qverify.report("replay", name, "--out", "out", status=1)["counterexamples"]
    assert qverify.run_printed(found["replay"]) == 1
    assert qverify.run("replay", found["file"]).returncode == 1
    assert qverify.run("replay", found["file"], "--impl", "reference").returncode == 0
    saved = json.loads((qverify.folder / found["file"]).read_text())
    assert (saved["outputs"], saved["expected"]) == (WRONG["outputs"], RIGHT["outputs"])
    qverify.write_cases(name, RIGHT, RIGHT)
    assert qverify.run_printed(found["replay"]) == 0


def test_outputs_from_standard_input_fail_from_their_saved_file(qverify):
    [command] = printed(qverify.run("replay", "-", "--out", "out", stdin=json.dumps(WRONG)))
    assert qverify.run_printed(command) == 1


@pytest.mark.parametrize("reply", [{"outputs": WRONG["outputs"]}, {"error": "no memory"}])
def test_a_boards_log_fails_until_the_board_is_right(qverify, reply):
    files = [qverify.write_cases("cases.jsonl", RIGHT), "--log", qverify.write_cases("log", reply)]
    [found] = qverify.report("replay", *files, "--out", "out", status=1)["counterexamples"]
    assert qverify.run_printed(found["replay"]) == 1
    assert qverify.run("replay", found["file"]).returncode != 0
    qverify.write_cases("log", {"outputs": RIGHT["outputs"]})
    assert qverify.run_printed(found["replay"]) == 0


@pytest.mark.parametrize("wrong", [[1, 2, 3], [0, 9, 2]], ids=["another profile", "no profile"])
def test_a_dump_fails_until_it_is_right(qverify, wrong):
    (qverify.folder / "x.raw").write_bytes(bytes.fromhex("0000003f0000c03f00002040"))
    (qverify.folder / "y.raw").write_bytes(bytes(wrong))
    files = ["--input", "x.raw", "--output", "y.raw", "--scale", 1, "--set", "dtype=int8"]
    [command] = printed(qverify.run("model", "--op", "quantize", *files, "--profile", "onnx"))
    assert qverify.run_printed(command) == 1
    (qverify.folder / "y.raw").write_bytes(bytes([0, 2, 2]))
    assert qverify.run_printed(command) == 0


@pytest.mark.parametrize(
    "command",
    [
        ["check", "--impl", "fault:ties-away", "--op", "quantize", "--cases", 30],
        ["check", "--config", "ci/gate.toml", "--op", "quantize", "--cases", 30],
        ["replay", "right.jsonl", "--impl", "highway@tflite", "--out", "out"],
        ["compare", "onnx", "tflite", "--op", "quantize", "--cases", 30],
        ["compare", "npu", "onnx", "--config", "ci/gate.toml", "right.jsonl"],
        ["prove", *HALF, "--impl", "fault:ties-away"],
        ["prove", *HALF[:2], *HALF[4:], "--profile", "onnx", "--profile", "tflite"],
        ["identify", "--impl", "fault:unsigned-takes-magnitude", "--op", "quantize"],
        ["identify", "nonsense.jsonl"],
        ["fuzz", "--impl", "reference@tflite", "--profile", "onnx", *HALF[:2], "--cases", 30],
    ],
    ids=lambda command: " ".join(command[:3]),
)
def test_every_printed_command_fails(qverify, command):
    qverify.write_cases("right.jsonl", RIGHT)
    qverify.write_cases("nonsense.jsonl", RIGHT | {"outputs": {"y": [77, -3]}})
    (qverify.folder / "ci").mkdir()
    (qverify.folder / "ci/gate.toml").write_text(
        'profiles.default = "onnx"\nimplementation = [{name = "npu", run = "fault:ties-away"}]'
    )
    assert {qverify.run_printed(line) for line in printed(qverify.run(*command))} == {1}


def test_a_fault_that_needs_earlier_cases_is_run_again_with_them(qverify, proxy):
    impl = proxy('if count == 40: return {"error": "worn out"}')
    check = ["check", "--impl", impl, "--profile", "onnx", "--op", "quantize", "--cases", 30]
    [command] = printed(qverify.run(*check, "--json", "r.json"))
    assert qverify.run_printed(command) == 1
    assert json.loads((qverify.folder / "r.json").read_text())["verdict"] == "fail"
    proxy()
    assert qverify.run_printed(command) == 0


def test_the_check_that_identify_advises_runs(qverify):
    (qverify.folder / "gate.toml").write_text(
        'implementation = [{name = "npu", run = "reference@onnx"}, {name = "b", run = "highway"}]'
    )
    result = qverify.run("identify", "--impl", "npu", "--config", "gate.toml", "--op", "dequantize")
    [command] = re.findall("To look for faults: (.*)", result.stdout)
    assert qverify.run_printed(command + " --cases 20") == 0


def test_a_replayed_case_is_reported_by_its_name(qverify):
    name = qverify.write_cases("cases.jsonl", WRONG)
    report = qverify.report("replay", name, status=1)
    assert report["failures"][0]["name"] == report["counterexamples"][0]["name"] == "two ties"
    assert "cases.jsonl:1 (two ties)" in qverify.run("replay", name).stdout
