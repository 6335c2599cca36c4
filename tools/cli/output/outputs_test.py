"""What a command writes: never over an input or another output, and never lost in silence."""

import json
import os
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from client import quantize, tensor

SMALL = ["check", "--impl", "reference", "--op", "quantize", "--cases", "5"]
LINE = "qverify " + " ".join(SMALL)
FORMATS = {"--json": "r.json", "--junit": "r.xml", "--markdown": "r.md", "--html": "r.html"}
RENDERINGS = [word for pair in FORMATS.items() for word in pair]
RIGHT = {**quantize([0.5]), "profile": "onnx", "outputs": {"y": [0]}}
WRONG = RIGHT | {"outputs": {"y": [1]}}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(qverify, compile_c):
    folder = qverify.folder
    qverify.run("init", "c")
    compile_c("-shared", "-fPIC", "kernel.c", "-o", "libkernel.so")
    (folder / "sub").mkdir()
    (folder / "link").symlink_to("libkernel.so")
    (folder / "dangling").symlink_to("new")
    os.link(folder / "libkernel.so", folder / "twin")
    (folder / "base.toml").write_text('extends = "tflite"')
    (folder / "mine.toml").write_text('extends = "./base.toml"')
    (folder / "kernel.py").write_text("")
    np.save(folder / "x.npy", np.float32([0.5]))
    qverify.write_cases("cases.jsonl", RIGHT | quantize({"npy": "x.npy"}))
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "check --draft ./qverify.toml --force",
        "check --draft sub/../qverify.toml --force",
        "check --draft libkernel.so --force",
        "check --json libkernel.so",
        "check --junit link",
        "check --html twin",
        "check --impl lib:./libkernel.so --profile tflite --markdown libkernel.so",
        "check --impl cmd:python3^kernel.py --profile tflite --json kernel.py",
        "check --profile mine.toml --json base.toml",
        "check --json new --junit sub/../new",
        "check --json new --junit dangling",
        "check --json new --draft new",
        "check --json new --out new",
        "compare tflite lib:./libkernel.so --json libkernel.so",
        "prove --op dequantize --set scale=1 --impl reference --json new --resume new",
        "replay cases.jsonl --json x.npy",
        "fuzz --out sub --cases 1 --json sub/campaign.json",
    ],
)
def test_no_output_replaces_an_input_or_another_output(qverify, project, arguments):
    before = contents(project)
    result = qverify.run(*(word.replace("^", " ") for word in arguments.split()))
    assert result.returncode == 2
    assert any(cause in result.stderr for cause in ("an input", "another output", "belongs to"))
    assert contents(project) == before


def test_a_report_is_written_whole_or_not_at_all(qverify):
    (qverify.folder / "r.json").write_text("an older file")
    assert qverify.run_printed(f"ulimit -f 2; trap '' XFSZ; {LINE} --json r.json") == 2
    assert contents(qverify.folder) == {qverify.folder / "r.json": b"an older file"}


def test_a_link_and_a_mode_are_kept(qverify):
    real = qverify.folder / "real"
    real.touch(0o600)
    (qverify.folder / "link").symlink_to("real")
    assert qverify.run(*SMALL, "--json", "link").returncode == 0
    assert json.loads(real.read_text())["verdict"] == "pass"
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "mistake", [["--profile", "tfilte"], ["--cases", "many"], ["--no-such-option"]], ids=str
)
def test_an_earlier_pass_does_not_outlive_bad_usage(qverify, mistake):
    assert qverify.run(*SMALL, *RENDERINGS).returncode == 0
    (qverify.folder / "notes").write_text("no report")
    assert qverify.run("check", *mistake, *RENDERINGS).returncode == 2
    assert qverify.run("check", *mistake, "--json", "notes").returncode == 2
    assert [path.name for path in qverify.folder.iterdir()] == ["notes"]


def test_a_baseline_is_not_taken_for_an_earlier_report(qverify):
    qverify.run(*SMALL, "--json", "r.json")
    assert qverify.run(*SMALL, "--json", "./r.json", "--baseline=r.json").returncode == 2
    assert (qverify.folder / "r.json").exists()


def test_a_run_that_misses_its_baseline_does_not_say_pass(qverify):
    qverify.run("replay", qverify.write_cases("cases.jsonl", RIGHT), "--json", "other.json")
    assert qverify.report(*SMALL, "--baseline", "other.json", status=2)["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    "command",
    [
        "qverify record --profile onnx --op quantize --cases 2 --out -",
        "qverify init python",
        "qverify profiles",
        LINE,
        f"{LINE} --json -",
    ],
)
def test_a_full_disk_is_an_error(qverify, command):
    assert qverify.run_printed(f"{command} > /dev/full") == 2


def test_files_are_written_though_the_reader_has_gone(qverify):
    qverify.run_printed(f"(sleep 0.2; {LINE} --json r.json; echo $? > status) | true")
    assert json.loads((qverify.folder / "r.json").read_text())["verdict"] == "pass"
    assert (qverify.folder / "status").read_text() == "0\n"


@pytest.mark.parametrize(("case", "status"), [(RIGHT, 2), (WRONG, 1)])
def test_one_destination_that_fails_does_not_stop_the_others(qverify, case, status):
    name = qverify.write_cases("cases.jsonl", case)
    result = qverify.run("replay", name, "--json", "/dev/full", *RENDERINGS[2:])
    assert (result.returncode, "--json: /dev/full" in result.stderr) == (status, True)
    assert all((qverify.folder / file).exists() for file in RENDERINGS[3::2])


def test_a_bad_case_does_not_cost_the_failures_before_it(qverify):
    name = qverify.write_cases("cases.jsonl", WRONG, RIGHT | {"op": "quantise"})
    report = qverify.report("replay", name, status=1)
    assert report["cases"]["failed"] == 1
    assert "cases.jsonl:2" in report["unjudged"][0]


def test_junit_tests_have_names_of_their_own(qverify, root):
    report = json.loads((root / "testdata/reports/model.json").read_text())
    for layer in report["layers"] + report["not_covered"]:
        layer["name"] = "conv"
    qverify.run("report", "-", "--junit", "r.xml", stdin=json.dumps(report))
    tests = ET.parse(qverify.folder / "r.xml").iter("testcase")
    names = [(test.get("classname"), test.get("name")) for test in tests]
    assert len(set(names)) == len(names) > len(report["layers"])


@pytest.mark.parametrize("start", ["junk", "[1, 2, ", json.dumps(tensor("int8", [1])) + "\n"])
@pytest.mark.parametrize("command", ["report", "merge", "check --baseline"])
def test_junk_is_refused_from_its_beginning(qverify, start, command):
    """The stream has no end, and the memory would not hold much of it."""
    (qverify.folder / "start").write_text(start * 2)
    limit = "" if "sanitizers" in str(qverify.program) else "ulimit -v 800000;"
    line = f"{limit} cat start /dev/zero | qverify {command} /dev/stdin 2> said"
    assert qverify.run_printed(line) == 2
    assert "is not a report" in (qverify.folder / "said").read_text()
