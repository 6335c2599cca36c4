import json
import math
import os
import re
import subprocess
from pathlib import Path

import pytest
from client import quantize, tensor, values_of

GOOD = {**quantize([0.5, 1.5]), "profile": "onnx", "outputs": {"y": tensor("int8", [0, 2])}}


def write(qverify, *cases):
    lines = [case if isinstance(case, str) else json.dumps(case) for case in cases]
    (qverify.folder / "cases.jsonl").write_text("\n".join(lines) + "\n")
    return "cases.jsonl"


def recorded(root):
    return sorted(root.glob("testdata/*/*.jsonl"))


def has_nan_scale(case):
    return case["op"] == "quantize_blocks" and any(
        math.isnan(float(scale)) for scale in values_of(case["outputs"]["scale"])
    )


def test_every_recorded_case_passes(qverify, root):
    report = qverify.report("replay", *recorded(root))
    count = sum(len(path.read_text().splitlines()) for path in recorded(root))
    assert report["cases"] == {"passed": count, "failed": 0, "skipped": 0}


def test_no_recorded_element_is_undefined_but_under_a_nan_scale(qverify, root):
    lines = [line for path in recorded(root) for line in path.read_text().splitlines()]
    defined = "\n".join(line for line in lines if not has_nan_scale(json.loads(line)))
    assert qverify.report("replay", "-", stdin=defined)["elements"]["undefined"] == 0


def test_the_kernels_pass_or_decline_every_recorded_case(qverify, root):
    report = qverify.report("replay", *recorded(root), "--impl", "highway:all")
    assert report["cases"]["failed"] == 0
    assert len({row["op"] for row in report["results"] if row["cases"]["passed"]}) == 27
    excuses = ("position", "float-emulated", "saturate pairs", "this form")
    assert all(any(excuse in reason for excuse in excuses) for reason in report["skips"])


def test_a_spoilt_output_fails_in_every_file_and_operator(qverify, root):
    spoilt = {}
    for path in recorded(root):
        for line in path.read_text().splitlines():
            case = json.loads(line)
            if (path, case["op"]) in spoilt or "outputs" not in case:
                continue
            output = next(iter(case["outputs"].values()))
            if output["dtype"] not in ("float32", "int8", "uint8", "int32"):
                continue
            values = [str(v) if output["dtype"] == "float32" else v for v in values_of(output)]
            if not values:
                continue
            values[-1] = 7 if values[-1] != 7 else 8
            output.pop("base64", None)
            output["values"] = [float(v).hex() if isinstance(v, str) else v for v in values]
            spoilt[path, case["op"]] = case
    report = qverify.report("replay", write(qverify, *spoilt.values()), status=1)
    assert report["cases"] == {"passed": 0, "failed": len(spoilt), "skipped": 0}


def test_profile_overrides_the_cases_own(qverify):
    report = qverify.report("replay", write(qverify, GOOD, GOOD), "--profile", "tflite", status=1)
    assert [failure["where"] for failure in report["failures"]] == [
        "cases.jsonl:1",
        "cases.jsonl:2",
    ]


@pytest.mark.parametrize(
    "y", [tensor("uint8", [0, 2]), tensor("int8", [0]), tensor("int8", [0, 2], [2, 1])]
)
def test_an_output_of_another_form_fails(qverify, y):
    assert qverify.run("replay", write(qverify, {**GOOD, "outputs": {"y": y}})).returncode == 1


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ('{"op": "quantize", ', "JSON"),
        ({**GOOD, "op": "quantise"}, "op"),
        ({**GOOD, "profile": "onyx"}, "profile"),
        ({**GOOD, "profile": None}, "profile"),
        ({**GOOD, "outputs": None}, "outputs"),
        ({**GOOD, **quantize(tensor("float32", [1, 2], [3]))}, "inputs.x"),
        ({**GOOD, **quantize([1, 2], 1, 128)}, "inputs.zero_point"),
        ({**GOOD, **quantize([1, 2], [1, 2, 3], axis=0)}, "inputs.scale"),
        ({**GOOD, **quantize([1, 2], axes=0)}, "axes"),
    ],
)
def test_bad_input_is_named_by_file_line_and_field(qverify, bad, field):
    result = qverify.run("replay", write(qverify, GOOD, bad))
    assert result.returncode == 2
    assert "cases.jsonl:2: " in result.stderr
    assert field in result.stderr
    assert "PASS" not in result.stdout


@pytest.mark.parametrize(
    "cases",
    [[], [{**GOOD, "profile": "tensorflow"}], [{**GOOD, **quantize(["nan", "nan"])}]],
    ids=["empty", "operator not in the profile", "wholly undefined"],
)
def test_nothing_checked_is_not_a_pass(qverify, cases):
    assert qverify.report("replay", write(qverify, *cases), status=3)["verdict"] == "inconclusive"


def test_a_defect_is_allowed_throughout_a_case_or_not_at_all(qverify):
    def replay(y, status):
        case = {**quantize([3e9, 3e9], 1, 128, dtype="uint8"), "outputs": {"y": y}}
        return qverify.report("replay", write(qverify, case), "--profile", "pytorch", status=status)

    assert replay([0, 0], 0)["defects"] == ["x86-wrap"]
    assert replay([255, 255], 0)["defects"] == []
    assert replay([0, 255], 1)["elements"]["either"] == 2


def test_the_report_never_overwrites_an_input(qverify):
    name = write(qverify, GOOD)
    assert qverify.run("replay", name, "--json", name).returncode == 2
    assert qverify.run("replay", name).returncode == 0


def peak_kilobytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def test_a_file_is_streamed(qverify):
    megabyte = (json.dumps(GOOD | {"name": "x" * 2**12}) + "\n").encode() * 256
    os.mkfifo(qverify.folder / "cases.jsonl")
    with subprocess.Popen(
        [qverify.program, "replay", "cases.jsonl", "--json", "report.json"],
        cwd=qverify.folder,
        env=os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=1"},
    ) as process:
        with (qverify.folder / "cases.jsonl").open("wb") as file:
            file.write(megabyte * 8)
            early = peak_kilobytes(process)
            file.write(megabyte * 64)
            assert peak_kilobytes(process) - early < 8 * 1024
        assert process.wait() == 0
    report = json.loads((qverify.folder / "report.json").read_text())
    assert report["cases"]["passed"] == 72 * 256
