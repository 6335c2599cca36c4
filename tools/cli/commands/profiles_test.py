"""The commands profiles and explain, and users' own profiles."""

import json

import pytest
from client import float32, quantize, requantize, tensor, values_of

MY_NPU = """extends = "tflite"

[[requantize]]
multiplier = "q15"
rounding = "even"
"""


def bits(text):
    """A long decimal is cut short with dots, far past float32's last digit."""
    return float32(float(text.replace("...", ""))).hex()


def write(qverify, name, text):
    (qverify.folder / name).write_text(text)
    return name


def test_every_profile_states_its_origin_and_prints_its_formulas(qverify, root):
    profiles = qverify.report("profiles")["profiles"]
    assert {p["name"] for p in profiles} == {p.stem for p in root.glob("core/profiles/*.toml")}
    for sheet in qverify.report("profiles", *(p["name"] for p in profiles))["profiles"]:
        assert all(sheet[key] for key in ("source", "version", "evidence"))
        assert {rule["op"] for rule in sheet["rules"]} == set(sheet["ops"])
        assert all(formula["steps"] for rule in sheet["rules"] for formula in rule["formulas"])


def test_a_new_chip_takes_no_code(qverify):
    profile = write(qverify, "my-npu.toml", MY_NPU)
    cases = [requantize(tensor("int32", [2, 6]), 0.25, 1), quantize([0.5])]
    own, inherited = qverify.serve(cases, "--profile", profile)
    assert values_of(own["outputs"]["y"]) == [0, 2]
    assert values_of(inherited["outputs"]["y"]) == [1]
    report = qverify.report("check", "--impl", "highway:all", "--profile", profile, "--cases", 100)
    assert all(row["cases"]["passed"] > 80 for row in report["results"])


@pytest.mark.parametrize(
    ("right", "wrong", "line", "choice"),
    [
        ('"even"', '"nearest"', 5, "truncate"),
        ("multiplier", "multiplyer", 4, "input_limit"),
        ("[[requantize]]", "[[rescale]]", 3, "conv2d_transpose"),
        ('"tflite"', '"lite"', 1, "tflite-single"),
    ],
)
def test_a_mistake_gets_its_line_and_the_choices(qverify, right, wrong, line, choice):
    result = qverify.run("profiles", write(qverify, "my-npu.toml", MY_NPU.replace(right, wrong)))
    assert result.returncode == 2
    assert f"my-npu.toml:{line}" in result.stderr
    assert choice in result.stderr


def test_explain_finds_the_element_and_the_step_where_profiles_part(qverify):
    name = write(qverify, "case.json", json.dumps(quantize([1, 1.55], 0.1)))
    report = qverify.report("explain", name, "--profile", "onnx", "--profile", "pytorch")
    assert report["index"] == 1
    assert [working["result"] for working in report["workings"]] == ["15", "16"]
    [parting] = report["partings"]
    assert not parting["same_result"]
    values = [
        {s["name"]: s["value"] for s in w["steps"]}[parting["step"]] for w in report["workings"]
    ]
    assert values[0].startswith("15.4999")
    assert values[1] == "15.5"


def test_explain_arrives_at_the_recorded_output_of_every_operator(qverify, root):
    for path in sorted(root.glob("testdata/vectors/*.jsonl")):
        cases = [json.loads(line) for line in path.read_text().splitlines()]
        last_lines = {case["op"]: n for n, case in enumerate(cases, 1) if "outputs" in case}
        for line in last_lines.values():
            report = qverify.report("explain", path, "--case", line)
            [working] = report["workings"]
            assert working["steps"]
            assert bits(working["result"]) == bits(report["recorded"]), report["where"]


@pytest.mark.parametrize("index", ["2", "-1", "0,0", "first"])
def test_explain_refuses_an_index_outside_the_output(qverify, index):
    name = write(qverify, "case.json", json.dumps(quantize([1, 2])))
    result = qverify.run("explain", name, "--profile", "onnx", f"--index={index}")
    assert result.returncode == 2
    assert "[2]" in result.stderr
