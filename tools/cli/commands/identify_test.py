"""`./dev identify` sets QVERIFY_SEEDS, which brings in every profile and every file of vectors."""

import functools
import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from client import quantize, tensor

VECTORS = Path(__file__).parents[3] / "testdata/vectors"
PROFILES = Path(__file__).parents[3] / "core/profiles"

INTEGERS = [f"{sign}int{bits}" for bits in (2, 4, 8, 16) for sign in ("", "u")] + ["int32"]
ONLY_INTEGERS = f"""version = 1
[[implementation]]
name = "box"
supports = {{ quantize = {{ output = {INTEGERS} }}, dequantize = {{ input = {INTEGERS} }} }}
"""


def some_or_all(some, files):
    return sorted(file.stem for file in files) if "QVERIFY_SEEDS" in os.environ else some


def served(qverify, *options):
    return "cmd:" + shlex.join([str(qverify.program), "serve", *options])


@functools.cache
def rules_of(program, profile):
    """By operator, as text."""
    command = [program, "profiles", profile, "--json", "-"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    [described] = json.loads(printed)["profiles"]
    return {
        op: json.dumps([rule for rule in described["rules"] if rule["op"] == op])
        for op in described["ops"]
    }


def expect_no_failure(qverify, op, profiles, cases, *box):
    """A box may take so few of a wider profile's cases that its check is inconclusive."""
    for profile in {rules_of(qverify.program, name)[op]: name for name in profiles}.values():
        options = ["--profile", profile, "--op", op, "--seed", 1, "--cases", cases, "--json", "-"]
        result = qverify.run("check", *box, *options)
        assert result.returncode in (0, 3), result.stderr
        assert json.loads(result.stdout)["cases"]["passed"] >= cases / 50, result.stderr


def expect_only_names_that_it_passes_under(qverify, profile, report, cases):
    assert profile in report["matches"]
    (qverify.folder / "integers.toml").write_text(ONLY_INTEGERS)
    box = ["--impl", f"reference@{profile}"]
    for op in answered(report):
        formats = [found for found in report["operators"] if found["op"] == op]
        fitting = [set(found["matches"]) - {profile} for found in formats if found["observations"]]
        in_all = set.intersection(*fitting)
        expect_no_failure(qverify, op, sorted(in_all), cases, *box)
        if not formats[0].get("format"):
            in_integers = sorted(fitting[0] - in_all)
            expect_no_failure(qverify, op, in_integers, cases, *box, "--config", "integers.toml")


def answered(report):
    return {found["op"] for found in report["operators"] if found["observations"]}


@pytest.mark.parametrize("profile", ["burn", "xnnpack-rndnu"])
def test_a_black_box_gets_its_name_and_only_names_that_it_passes_under(qverify, profile):
    report = qverify.report("identify", "--impl", served(qverify, "--profile", profile))
    assert answered(report) == set(rules_of(qverify.program, profile))
    expect_only_names_that_it_passes_under(qverify, profile, report, cases=100)


@pytest.mark.parametrize("profile", some_or_all([], PROFILES.glob("*.toml")))
def test_so_does_each_operator_that_no_earlier_profile_has_alike(qverify, profile):
    earlier = [file.stem for file in PROFILES.glob("*.toml") if file.stem < profile]
    known = {rules for name in earlier for rules in rules_of(qverify.program, name).values()}
    ops = {op for op, rules in rules_of(qverify.program, profile).items() if rules not in known}
    if not ops:
        pytest.skip("it has no rules of its own")
    options = [word for op in sorted(ops) for word in ("--op", op)]
    report = qverify.report("identify", "--impl", f"reference@{profile}", *options)
    assert answered(report) == ops
    expect_only_names_that_it_passes_under(qverify, profile, report, cases=1000)


def test_a_question_names_no_profile(qverify, proxy):
    impl = proxy("assert not case.get('profile') and 'derived' not in case", "--profile tflite")
    report = qverify.report("identify", "--impl", impl, "--op", "dequantize")
    assert "tflite" in report["matches"]
    assert report["operators"][0]["calls"] < 48


@pytest.mark.long
def test_an_arithmetic_without_a_name_is_written_as_a_profile(qverify):
    (qverify.folder / "chip.toml").write_text('[[quantize]]\nrounding = "up"\nnan = "highest"')
    impl = served(qverify, "--profile", "chip.toml")
    report = qverify.report("identify", "--impl", impl)
    assert report["matches"] == []
    assert 'rounding = "up"' in (qverify.folder / report["profile_file"]).read_text()
    qverify.report("check", "--impl", impl, "--profile", report["profile_file"], "--cases", 300)


@pytest.mark.parametrize("name", some_or_all(["cmsis-nn", "onnxruntime"], VECTORS.glob("*.jsonl")))
def test_recorded_vectors_get_their_name_and_none_that_fails_replay(qverify, name):
    by_profile = {}
    for case in map(json.loads, (VECTORS / f"{name}.jsonl").read_text().splitlines()):
        del case["source"]
        by_profile.setdefault(case.pop("profile"), []).append(case)
    for profile, cases in by_profile.items():
        (qverify.folder / "blind.jsonl").write_text("\n".join(map(json.dumps, cases)))
        matches = qverify.report("identify", "blind.jsonl")["matches"]
        assert profile in matches
        for match in matches:
            qverify.report("replay", "blind.jsonl", "--profile", match)


def test_data_that_cannot_tell_profiles_apart_gets_an_input_that_would(qverify):
    case = quantize([0.25, 3.0]) | {"outputs": {"y": tensor("int8", [0, 3])}}
    [found] = qverify.report("identify", "-", stdin=json.dumps(case))["operators"]
    assert {"onnx", "tflite"} <= set(found["matches"])
    assert found["separators"]
    for separator in found["separators"]:
        request = json.loads((qverify.folder / separator["file"]).read_text())
        one, other = (
            qverify.serve([request], "--profile", answer["profiles"][0])[0]["outputs"]
            for answer in separator["answers"]
        )
        assert one != other


def test_a_fault_that_no_arithmetic_has_goes_to_the_diagnosis(qverify):
    options = ["--impl", "fault:first-channel-parameters", "--op", "dequantize"]
    report = qverify.report("identify", *options, status=1)
    assert report["matches"] == []
    assert report["operators"][0]["nearest"]["wrong"] > 0
    assert "first channel's parameters" in report["counterexamples"][0]["diagnosis"]


def test_a_name_comes_with_what_was_not_probed(qverify):
    result = qverify.run("identify", "--impl", "reference@onnx", "--op", "dequantize")
    assert result.returncode == 0
    assert "Probed in dequantize" in result.stdout
    assert "It is no proof" in result.stdout


def test_one_operator_from_flags_and_files(qverify):
    x = np.arange(-40, 40, dtype=np.float32) / 4
    np.save(qverify.folder / "x.npy", x)
    np.save(qverify.folder / "y.npy", (np.trunc(2 * x + np.copysign(0.5, x)) + 3).astype(np.int8))
    options = ["--input", "x.npy", "--output", "y.npy", "--scale", 0.5, "--zero-point", 3]
    matches = qverify.report("identify", "--op", "quantize", *options)["matches"]
    assert "tflite" in matches
    assert "onnx" not in matches


def test_cases_without_outputs_are_refused(qverify):
    result = qverify.run("identify", "-", stdin=json.dumps(quantize([1])))
    assert (result.returncode, "has no outputs" in result.stderr) == (2, True)
