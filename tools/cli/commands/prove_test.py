import json
import shlex
import signal
import subprocess
import sys
import time

import pytest
from client import quantize, requantize, tensor

QUANTIZE = ["prove", "--op", "quantize", "--set", "scale=0.1", "--set", "dtype=int8"]
ADD = ["prove", "--op", "add", *(f"--set={side}_scale=0.1" for side in ("a", "b", "output"))]
ALL = 2**32
# This shard holds the inputs from 0.5 up to 2.
AROUND_ONE = ["--shard", "192/256"]

KERNEL = """
#include <math.h>
#include "qverify.h"
int32_t qv_abi_version(void) { return QV_ABI_VERSION; }
int32_t qv_run(const qv_case* c, const char** why) {
  const float* x = (const float*)qv_input(c, "x")->data;
  const float scale = *(const float*)qv_input(c, "scale")->data;
  const float zero_point = (float)qv_int_at(qv_input(c, "zero_point"), 0);
  (void)why;
  for (int64_t i = 0; i < c->outputs[0].count; ++i) {
    int8_t code = (int8_t)fminf(fmaxf(nearbyintf(x[i] / scale) + zero_point, -128), 127);
    if (x[i] == 1.2345678f) { MISCHIEF; }
    ((int8_t*)c->outputs[0].data)[i] = code;
  }
  return QV_OK;
}
"""

THROUGH_FILES = """
import base64, json, sys
import numpy as np
for line in sys.stdin:
    case = json.loads(line)
    reply = {"shared_files": True}
    if case["op"] != "hello":
        x = case["inputs"]["x"]
        data = open(x["raw"], "rb").read() if "raw" in x else base64.b64decode(x["base64"])
        y = np.clip(np.rint(np.frombuffer(data, "f4") / np.float32(0.1)), -128, 127).astype("i1")
        reply = {"outputs": {}}
        if "output_file" in case:
            np.where(y == 7, 8, y).astype("i1").tofile(case["output_file"])
        else:
            reply["outputs"]["y"] = y.tolist()
    print(json.dumps(reply), flush=True)
"""


@pytest.fixture
def library(qverify, compile_c, root):
    def build(mischief):
        (qverify.folder / "kernel.c").write_text(KERNEL)
        flags = [f"-I{root}/tools/plugin", f"-DMISCHIEF={mischief}", "-shared", "-fPIC"]
        compile_c(*flags, "kernel.c", "-lm", "-o", "kernel.so")
        return ["--impl", "lib:kernel.so", "--profile", "onnx"]

    return build


def test_every_target_is_proved_on_every_float(qverify):
    report = qverify.report(*QUANTIZE)
    assert (report["verdict"], report["inputs_checked"], report["mismatches"]) == ("pass", ALL, 0)
    assert len(report["proofs"]) > 1
    assert all(proof["inputs_checked"] == ALL for proof in report["proofs"])
    assert "scale=0.1" in report["proofs"][0]["fixed"]


@pytest.mark.parametrize(
    "settings",
    [
        "requantize input_scale=0.0001 output_scale=0.07",
        "requantize input_scale=0.3 output_scale=0.7 dtype=int32",
        "fake_quant scale=0.1 zero_point=3 qmin=0 qmax=255",
        "fake_quant_grad scale=0.1 zero_point=3 qmin=0 qmax=255 learnable=true",
        "fake_quant_min_max min=-1 max=1.7",
        "fake_quant_min_max_grad min=-1 max=1.7 gradients=-2",
    ],
)
def test_each_operator_can_be_proved(qverify, settings):
    op, *pairs = settings.split()
    options = [word for pair in pairs for word in ("--set", pair)]
    shard = ["--shard", "129/256"] if op == "requantize" else AROUND_ONE
    assert (
        qverify.report("prove", "--op", op, *options, *shard, "--impl", "highway")["inputs_checked"]
        == 2**24
    )


def test_undefined_inputs_are_counted_apart(qverify):
    report = qverify.report(*QUANTIZE, "--set", "x=float16", "--profile", "exact")
    assert (report["inputs_checked"], report["inputs_undefined"]) == (65536 - 2046, 2046)


def test_a_fault_in_the_tail_is_found_beside_the_breakpoints(qverify):
    report = qverify.report(*QUANTIZE, "--impl", "fault:tail-ties-away", *AROUND_ONE, status=1)
    assert 0 < report["mismatches"] < 20
    as_found, shrunk = report["counterexamples"]
    assert as_found["inputs"]["scale"]["values"] == [0.1]
    assert "rounding = away" in shrunk["diagnosis"]
    for found in as_found, shrunk:
        assert qverify.run(*shlex.split(found["replay"])[1:]).returncode == 1


@pytest.mark.parametrize("mischief", ["++code", "continue"])
def test_a_library_that_is_wrong_on_one_input(qverify, library, mischief):
    report = qverify.report(*QUANTIZE, *library(mischief), *AROUND_ONE, status=1)
    assert (report["inputs_checked"], report["mismatches"]) == (2**24, 1)
    assert report["proofs"][0]["ranges"][0]["first"] == "1.2345678"
    assert report["counterexamples"][0]["inputs"]["x"]["values"] == [1.2345678]


def test_a_crash_ends_the_proof_and_is_shrunk(qverify, library):
    options = [*library("__builtin_trap()"), *AROUND_ONE, "--shrink-calls", 60]
    report = qverify.report(*QUANTIZE, *options, status=1)
    assert report["proofs"][0]["stopped"].startswith("crash")
    assert report["counterexamples"][0]["kind"] == "crash"


def test_a_program_that_offers_files_gets_them(qverify):
    (qverify.folder / "kernel.py").write_text(THROUGH_FILES)
    options = ["--impl", f"cmd:{shlex.quote(sys.executable)} kernel.py", "--profile", "onnx"]
    report = qverify.report(*QUANTIZE, *options, *AROUND_ONE, "--shrink-calls", 0, status=1)
    [wrong] = report["proofs"][0]["ranges"]
    assert (wrong["first"], wrong["last"]) == ("0.65000004", "0.74999994")


def test_a_program_is_kept_to_what_it_declares(qverify):
    (qverify.folder / "qverify.toml").write_text(
        f"""[[implementation]]
name = "mine"
run = {json.dumps("cmd:" + shlex.join([str(qverify.program), "serve", "--impl", "highway"]))}
supports.quantize = {{ data = "ordinary", elements = {{ max = 200, multiple_of = 32 }} }}
"""
    )
    [proof] = qverify.report(*QUANTIZE, "--set", "x=bfloat16", "--profile", "onnxruntime")["proofs"]
    assert proof["lengths"] == 2
    # The zeros, and the 157 binades of normal numbers below 2^31.
    assert proof["inputs_checked"] == 2 * (1 + 157 * 128)
    assert proof["inputs_undeclared"] == 65536 - proof["inputs_checked"]


def test_files_give_each_distinct_entry_once(qverify):
    x = tensor("float16", [0] * 6, [2, 3])
    cases = [
        quantize(x, [0.1, 0.2, 0.1], [0, 0, 0], axis=1),
        requantize(tensor("int64", [0]), 1, 2),
    ]
    lines = "".join(json.dumps(case) + "\n" for case in cases * 2)
    report = qverify.report("prove", "-", "--impl", "highway", stdin=lines)
    assert report["cases"] == {"passed": 2, "failed": 0, "skipped": 2}
    assert "scale=0.2" in report["proofs"][1]["fixed"]


def test_two_profiles_are_compared_from_their_breakpoints(qverify):
    ties = ["prove", "--op", "quantize", "--set", "scale=1", "--profile", "tflite"]
    report = qverify.report(*ties, "--profile", "onnx", status=1)
    # The ties whose even neighbour is nearer to zero: 0.5 to 126.5, and their negatives.
    assert report["mismatches"] == 128
    assert report["proofs"][0]["ranges"][0]["outputs"] == ["-127", "-126"]
    assert qverify.run(*shlex.split(report["counterexamples"][0]["replay"])[1:]).returncode == 1
    assert qverify.report(*ties, "--impl", "reference@onnx", status=1)["mismatches"] == 128
    assert (
        qverify.report(*QUANTIZE, "--profile", "onnx", "--profile", "onnxruntime")["mismatches"]
        == 0
    )


def test_an_interrupted_run_is_resumed_but_not_for_another_kernel(qverify):
    state = qverify.folder / "progress.json"
    command = [*QUANTIZE, "--impl", "highway:sse2", "--jobs", "1", "--resume", str(state)]
    with subprocess.Popen([qverify.program, *command], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None and not (state.exists() and "slices" in state.read_text()):
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 128 + signal.SIGINT
    assert "another run" in qverify.run(*command, "--set", "zero_point=1").stderr

    [proof] = qverify.report(*command)["proofs"]
    assert proof["inputs_checked"] == ALL
    assert "before it was resumed" in proof["notes"][-1]
    assert not state.exists()


def test_resume_overwrites_no_other_file(qverify):
    (qverify.folder / "notes.txt").write_text("mine")
    assert "holds something else" in qverify.run(*QUANTIZE, "--resume", "notes.txt").stderr
    assert (qverify.folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["prove"], 2, "one --op"),
        (["prove", "--op", "quantize"], 2, "inputs.scale: is required"),
        ([*QUANTIZE, "--set", "scael=1"], 2, "unknown name 'scael'"),
        ([*QUANTIZE, "--set", "scale=1"], 2, "is set twice"),
        ([*QUANTIZE, "--set", "zero_point=1.5"], 2, "not an integer"),
        ([*QUANTIZE, "--shard", "5/4"], 2, "I/N"),
        ([*QUANTIZE, "--impl", "cmd:cat"], 2, "no profile"),
        ([*QUANTIZE, "--profile", "tensorflow"], 3, "has no rule"),
        ([*ADD, "--profile", "exact"], 3, "declined"),
        ([*QUANTIZE, "--profile", "tflite", "--shard", "1/256"], 3, "no input that is defined"),
    ],
)
def test_what_cannot_be_proved_says_why(qverify, arguments, status, said):
    result = qverify.run(*arguments)
    assert result.returncode == status
    assert said in result.stdout + result.stderr
