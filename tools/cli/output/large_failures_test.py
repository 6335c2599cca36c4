"""Nothing that happens in a probe or a diagnosis may cost a finding."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest
from client import quantize, requantize

ZEROS_WHEN_LARGE = """
y = right.get("outputs", {}).get("y")
if y and len(y["base64"]) >= 65536 * 4 // 3:
    y["base64"] = base64.b64encode(bytes(len(base64.b64decode(y["base64"])))).decode()
"""

NARROW = """
if case["op"] == "hello":
    return {"supports": {"dequantize": {"elements": {"max": 4096}}}}
if case["inputs"].get("zero_point", {}).get("dtype") in ("int4", "uint4", "int2", "uint2"):
    return {"unsupported": "no"}
"""

# It is wrong on the one case, and stalls when the diagnosis asks about another.
STALL = """
if case["op"] != "hello" and os.path.exists("asked"):
    open("stalled", "w")
    time.sleep(999)
if case["op"] != "hello":
    open("asked", "w")
    return {"outputs": {"y": [7]}}
"""


@pytest.mark.long
def test_a_failure_that_needs_a_large_case_is_reported(qverify, proxy):
    np.save(qverify.folder / "x.npy", np.ones(65536, np.int32))
    case = {**requantize({"npy": "x.npy"}, 1, 1), "profile": "tflite"}
    command = ["replay", qverify.write_cases("c.json", case), "--impl", proxy(ZEROS_WHEN_LARGE)]
    [found] = qverify.report(*command, status=1)["counterexamples"]
    assert 65534 <= np.prod(found["inputs"]["x"]["shape"]) <= 65536
    assert "unfinished" not in found["diagnosis"]


def test_the_probe_survives_wishes_that_add_up_to_a_huge_case(qverify, proxy):
    report = qverify.report("check", "--impl", proxy(NARROW), "--profile", "tvm", "--cases", 100)
    assert report["cases"]["passed"] == 100


def test_a_large_recorded_failure_is_still_diagnosed(qverify):
    x = np.random.default_rng(0).normal(0, 30, 100_000).astype(np.float32)
    np.save(qverify.folder / "x.npy", x)
    np.save(qverify.folder / "y.npy", np.trunc(x).clip(-128, 127).astype(np.int8))
    case = {**quantize({"npy": "x.npy"}), "profile": "onnx", "outputs": {"y": {"npy": "y.npy"}}}
    result = qverify.run("replay", qverify.write_cases("c.json", case))
    assert "rounding = truncate" in result.stdout
    assert result.stderr.startswith("qverify: found a failure of quantize, c.json:1: y[")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_finding_is_printed_and_saved_before_its_diagnosis(qverify, proxy, stop):
    name = qverify.write_cases("c.json", {**quantize([1]), "profile": "onnx"})
    options = ["--impl", proxy(STALL), "--timeout", "1h", "--out", "out", "--json", "r.json"]
    with subprocess.Popen(
        [qverify.program, "replay", name, *options],
        cwd=qverify.folder,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        while not (qverify.folder / "stalled").exists() and run.poll() is None:
            time.sleep(0.02)
        saved_early = list(qverify.folder.glob("out/*.json"))
        run.send_signal(stop)
        assert "y[0] is 7, but should be 1" in run.stderr.read()
    assert len(saved_early) == len(list(qverify.folder.glob("out/*.json"))) == 1
    if stop == signal.SIGINT:
        [found] = json.loads((qverify.folder / "r.json").read_text())["counterexamples"]
        assert run.returncode == 1
        assert "unfinished: the run was interrupted" in found["diagnosis"]
        assert "Nothing fits" not in found["diagnosis"]
