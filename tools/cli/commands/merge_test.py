import pytest
from client import without_timings

FAULTY = ["--impl", "highway@xnnpack", "--profile", "tflite"]
SIXTEEN_BITS = ["--op", "requantize", "--set", "x=int16", "--set", "dtype=int8"]
PROOF = ["prove", *SIXTEEN_BITS, "--set", "input_scale=0.003", "--set", "output_scale=1"]
SMALL = ["check", "--impl", "highway", "--op", "quantize", "--cases", 40]


def shard(qverify, command, index, count=2):
    name = f"{index}.json"
    result = qverify.run(*command, "--shard", f"{index}/{count}", "--json", name)
    assert result.returncode in (0, 1), result.stderr
    return name


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["check", "--cases", 120], 0),
        (
            [
                "check",
                *FAULTY,
                "--op",
                "quantize",
                "--op",
                "requantize",
                "--cases",
                200,
                "--seed",
                5,
            ],
            1,
        ),
        ([*SMALL, "--min-cases", 30], 0),
        ([*SMALL, "--min-cases", 50], 3),
        ([*PROOF, "--profile", "tflite"], 0),
        ([*PROOF, *FAULTY], 1),
    ],
)
def test_merged_shards_equal_the_whole_run(qverify, command, status):
    whole = qverify.report(*command, status=status)
    shards = [shard(qverify, command, index, 3) for index in (3, 1, 2)]
    merged = qverify.report("merge", *shards, status=status)
    assert without_timings(merged) == without_timings(whole)


def test_shards_of_a_campaign_search_apart_and_add_up(qverify, proxy):
    command = ["fuzz", "--impl", proxy(), "--profile", "tflite", "--op", "quantize", "--cases", 30]
    shards = [shard(qverify, command, index) for index in (1, 2)]
    [target] = qverify.report("merge", *shards)["campaign"]["targets"]
    assert target["executions"] == 60


def refusal(qverify, *files):
    result = qverify.run("merge", *files)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_missing_repeated_and_whole_reports_are_refused(qverify):
    first, second = (shard(qverify, SMALL, index) for index in (1, 2))
    assert "missing" in refusal(qverify, first)
    assert "repeats shard 1/2" in refusal(qverify, first, second, first)
    qverify.run(*SMALL, "--json", "whole.json")
    assert "whole.json" in refusal(qverify, "whole.json")


def test_a_missing_shard_does_not_hide_the_failure_of_another(qverify):
    first = shard(qverify, ["check", *FAULTY, "--op", "requantize", "--cases", 100], 1)
    report = qverify.report("merge", first, status=1)
    assert report["unjudged"] == ["of 2 shards, these are missing: 2"]
    assert qverify.run_printed(report["counterexamples"][0]["replay"]) == 1


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ([*SMALL, "--seed", 1], "--seed"),
        ([*SMALL, "--profile", "onnx"], "--profile"),
        ([*SMALL, "--op", "dequantize"], "--op"),
        ([*SMALL[:-1], 41], "--cases"),
        (["check", "--impl", "reference", *SMALL[3:]], "implementations"),
    ],
)
def test_shards_of_different_runs_are_refused(qverify, other, named):
    assert named in refusal(qverify, shard(qverify, SMALL, 1), shard(qverify, other, 2))


def test_a_shard_that_was_edited_is_refused(qverify):
    first, second = (shard(qverify, SMALL, index) for index in (1, 2))
    path = qverify.folder / second
    path.write_text(path.read_text().replace('"passed": ', '"passed": 1'))
    assert second in refusal(qverify, first, second)


WRONG_ONCE = """
import os
if count == 40 and os.path.exists("armed"):
    os.remove("armed")
    return {"error": "only once"}
"""


@pytest.mark.parametrize("more", [[], ["--invalid"], ["--time", "1h"]])
def test_a_failure_that_one_shard_saw_once_fails_the_merge(qverify, proxy, more):
    command = ["check", "--impl", proxy(WRONG_ONCE), "--profile", "tflite", "--op", "quantize"]
    command += ["--cases", 80, *more]
    first = shard(qverify, command, 1)
    (qverify.folder / "armed").touch()
    report = qverify.report("merge", first, shard(qverify, command, 2), status=1)
    assert "only once" in report["failures"][0]["reason"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("steps = 1", "steps = 9", "waivers"), ("ties-away", "none", "differ in")],
)
def test_shards_of_different_configurations_are_refused(qverify, old, new, named):
    text = """
        profiles = { default = "onnx" }
        implementation = [{ name = "k", run = "fault:ties-away" }]
        waiver = [{ op = "quantize", reason = "Known.", allow_steps = 1 }]"""
    command = ["check", "--op", "quantize", "--cases", 10]
    (qverify.folder / "qverify.toml").write_text("version = 1" + text)
    first = shard(qverify, command, 1)
    (qverify.folder / "qverify.toml").write_text("version = 1" + text.replace(old, new))
    assert named in refusal(qverify, first, shard(qverify, command, 2))
