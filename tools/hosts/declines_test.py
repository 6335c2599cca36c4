"""A program that declines cases, or ends badly, passes only for what was really judged."""

import json
import xml.etree.ElementTree as ET

import pytest
from client import quantize

OPTIONS = ["--profile", "onnx", "--op", "quantize"]
CASES = [{**quantize([number]), "profile": "onnx"} for number in range(200)]
NO = 'return {"unsupported": "no"}'
LOST_DEVICE = """
if case["op"] == "hello":
    return {"supports": {"quantize": {"output": "int8"}}}
if count > 60:
    return {"unsupported": "the device is gone"}
"""


def taking(percent):
    """It always gives one case the same answer, and no trait tells which."""
    digest = 'zlib.crc32(json.dumps(case["inputs"]).encode())'
    return f"import zlib\nif {digest} % 100 >= {percent}: {NO}"


def verdict_line(result):
    return result.stdout.splitlines()[-1]


def test_declining_nearly_everything_is_inconclusive(qverify, proxy):
    command = ["check", "--impl", proxy(taking(1)), *OPTIONS, "--cases", 100, "--junit", "r.xml"]
    result = qverify.run(*command)
    assert result.returncode == 3
    assert " of 1000 cases of quantize were judged" in verdict_line(result)
    suite = ET.parse(qverify.folder / "r.xml").find("testsuite")
    assert (suite.get("skipped"), suite.get("errors")) == ("1", "1")


def test_the_quota_is_drawn_until_it_is_judged_whole_or_in_shards(qverify, proxy):
    command = ["check", "--impl", proxy(taking(50)), *OPTIONS, "--cases", 100]
    whole = qverify.report(*command)
    assert whole["cases"]["passed"] == 100
    assert whole["cases"]["skipped"] > 50
    for index in (1, 2):
        qverify.run(*command, "--shard", f"{index}/2", "--json", f"{index}.json")
    assert qverify.report("merge", "1.json", "2.json") == whole


@pytest.mark.parametrize(
    "command",
    [
        ["replay", "cases.jsonl", "--impl"],
        ["compare", "onnx", "cases.jsonl"],
        ["compare", "--op", "quantize", "--profile", "onnx", "--cases", 100, "onnx"],
        ["fuzz", *OPTIONS, "--cases", 60, "--impl"],
        ["check", *OPTIONS, "--time", "3s", "--impl"],
        ["record", *OPTIONS, "--impl"],
    ],
    ids=["replay", "compare files", "compare", "fuzz", "for a time", "record"],
)
def test_no_command_passes_on_a_few_cases_in_a_hundred(qverify, proxy, command):
    qverify.write_cases("cases.jsonl", *CASES)
    assert qverify.run(*command, proxy(taking(2))).returncode == 3


def test_a_log_that_declines_most_cases_is_inconclusive(qverify):
    qverify.write_cases("cases.jsonl", *CASES[:5])
    replies = [{"outputs": {"y": [0]}}] + [{"unsupported": "no"}] * 4
    result = qverify.run("replay", "cases.jsonl", "--log", qverify.write_cases("log", *replies))
    assert result.returncode == 3
    assert "only 1 of 5 cases were judged" in verdict_line(result)


def test_a_declined_proof_is_not_hidden_by_another(qverify, proxy):
    half = {"dtype": "float16", "shape": [1], "values": [0]}
    cases = [{**quantize(half, dtype=dtype), "profile": "onnx"} for dtype in ("int8", "uint8")]
    impl = proxy(f'if case["attrs"].get("dtype") == "uint8": {NO}')
    report = qverify.report(
        "prove", qverify.write_cases("c.json", *cases), "--impl", impl, status=3
    )
    assert report["unjudged"] == ["it declined 1 of 2 proofs"]


def test_a_lost_device_fails(qverify, proxy):
    report = qverify.report(
        "check", "--impl", proxy(LOST_DEVICE), *OPTIONS, "--cases", 100, status=1
    )
    [found] = report["counterexamples"]
    assert found["kind"] == "inconsistent"
    assert "a case that it took earlier: the device is gone" in found["reason"]
    assert qverify.run_printed(found["replay"]) == 1


@pytest.mark.parametrize(
    "mischief",
    [f"if count > 60: {NO}", f'if count > 40 and "axis" in case["attrs"]: {NO}'],
    ids=["all", "some"],
)
@pytest.mark.parametrize(
    "command",
    [["check", *OPTIONS, "--impl"], ["compare", "--profile", "onnx", "--op", "quantize", "onnx"]],
    ids=["check", "compare"],
)
def test_cases_that_it_took_must_still_be_taken(qverify, proxy, mischief, command):
    assert qverify.run(*command, proxy(mischief), "--cases", 100).returncode == 1


def test_an_honest_narrow_kernel_passes_and_its_limits_are_in_the_verdict(qverify, proxy):
    impl = proxy(f'if case["op"] == "dequantize" or case["attrs"].get("dtype") == "uint8": {NO}')
    result = qverify.run("check", "--impl", impl, "--profile", "onnx", "--cases", 50)
    assert result.returncode == 0
    assert "it declined quantize when output is uint8" in verdict_line(result)
    assert "it took no case of dequantize" in verdict_line(result)


def test_a_limit_that_a_later_case_refutes_is_not_stated(qverify, proxy):
    impl = proxy(f'if case["attrs"].get("dtype") == "uint8" and count < 400: {NO}')
    report = qverify.report("check", "--impl", impl, *OPTIONS, "--cases", 600)
    assert report["coverage"]["quantize"]["output"]["uint8"]["passed"] > 0
    assert "output is uint8" not in [limit["refused"] for limit in report["limits"]]


def test_an_operator_that_it_declares_must_be_judged(qverify, proxy):
    impl = proxy(
        f"""
        if case["op"] == "hello":
            return {{"supports": {{"quantize": {{}}, "dequantize": {{}}}}}}
        if case["op"] == "dequantize": {NO}
        """
    )
    report = qverify.report("check", "--impl", impl, "--profile", "onnx", "--cases", 20, status=3)
    assert report["unjudged"] == ["nothing was checked for dequantize"]


LEAK = """
import atexit
if count == 1:
    atexit.register(lambda: (time.sleep(1), print("1 leak", file=sys.stderr), os._exit(23)))
"""


@pytest.mark.parametrize(
    "command",
    [
        ["check", *OPTIONS, "--cases", 5, "--impl"],
        ["replay", "cases.jsonl", "--impl"],
        ["compare", "onnx", "cases.jsonl"],
        ["identify", "--op", "quantize", "--cases", 8, "--impl"],
        ["prove", *OPTIONS, "--set", "x=float16", "--set", "scale=1", "--impl"],
        ["fuzz", *OPTIONS, "--cases", 5, "--impl"],
        ["model", "m.tflite", "--op", "dequantize", "--impl"],
    ],
    ids=lambda command: command[0],
)
def test_a_failure_status_after_the_last_reply_fails(qverify, root, proxy, command):
    (qverify.folder / "m.tflite").symlink_to(root / "testdata/models/unet_int8.tflite")
    qverify.write_cases("cases.jsonl", *CASES[:3])
    report = qverify.report(*command, proxy(LEAK, "--profile onnx"), status=1)
    [ending] = report["exits"]
    assert ending["reason"] == "it exited with status 23 after its last reply"
    assert ending["stderr"] == "1 leak\n"


def test_one_shards_bad_exit_fails_the_merge(qverify, proxy):
    for index, mischief in [(1, "pass"), (2, LEAK)]:
        command = ["check", *OPTIONS, "--cases", 10, "--impl", proxy(mischief)]
        qverify.run(*command, "--shard", f"{index}/2", "--json", f"{index}.json")
    assert json.loads((qverify.folder / "1.json").read_text())["verdict"] == "pass"
    result = qverify.run("merge", "1.json", "2.json")
    assert result.returncode == 1
    assert "status 23" in verdict_line(result)
