"""An operator that has only its module reaches every command and host."""

import numpy as np
import pytest

import qverify as package

PLUG_IN = """
#include "qverify.h"

static int64_t term(const qv_case* c, const char* codes, const char* zero_point, int64_t i) {
  return qv_int_at(qv_input(c, codes), i) - qv_int_at(qv_input(c, zero_point), 0);
}
static float scale(const qv_case* c, const char* name) {
  return *(const float*)qv_input(c, name)->data;
}
static int64_t even(double x) { return (int64_t)((x + 0x1p52) - 0x1p52); }

int32_t qv_abi_version(void) { return QV_ABI_VERSION; }

int32_t qv_run(const qv_case* c, const char** why) {
  double ra = scale(c, "a_scale") / scale(c, "output_scale");
  double rb = scale(c, "b_scale") / scale(c, "output_scale");
  int shift = 0;
  for (; ra < 0x1p20 && rb < 0x1p20; ++shift) ra *= 2, rb *= 2;
  for (int64_t i = 0; i < c->outputs[0].count; ++i) {
    int64_t y = HALF * (1 << (shift - 1));
    y += term(c, "a", "a_zero_point", i) * even(ra) + term(c, "b", "b_zero_point", i) * even(rb);
    y = (y >> shift) + qv_int_at(qv_input(c, "output_zero_point"), 0);
    ((int8_t*)c->outputs[0].data)[i] = (int8_t)(y < -128 ? -128 : y > 127 ? 127 : y);
  }
  (void)why;
  return QV_OK;
}
"""
CONFIGURATION = """
[[implementation]]
name = "mine"
run = "lib:add.so"
[implementation.supports.add]
types = "int8"
clamp = "none"
broadcast = "none"
scale_type = "float32"
left_shift = { max = 8 }
right_shift = { max = 9 }
"""


@pytest.fixture
def plug_in(qverify, compile_c, root):
    def build(rounds):
        (qverify.folder / "add.c").write_text(PLUG_IN)
        (qverify.folder / "qverify.toml").write_text(CONFIGURATION)
        flags = ["-shared", "-fPIC", f"-I{root}/tools/plugin", f"-DHALF={int(rounds)}"]
        compile_c(*flags, "add.c", "-o", "add.so")

    return build


@pytest.mark.parametrize("command", ["check", "fuzz"])
def test_a_right_plug_in_passes_under_its_own_profile_alone(qverify, plug_in, command):
    plug_in(rounds=True)
    report = qverify.report(command, "--profile", "xnnpack", "--cases", 300)
    assert report["cases"]["passed"] > 250
    qverify.report(command, "--profile", "litert", "--cases", 300, "--out", "other", status=1)


def test_a_fault_is_shrunk_to_one_element(qverify, plug_in):
    plug_in(rounds=False)
    report = qverify.report("check", "--profile", "xnnpack", "--cases", 100, status=1)
    inputs = report["counterexamples"][0]["inputs"]
    assert [len(inputs[name]["values"]) for name in "ab"] == [1, 1]


def numpy_add(a, b, a_scale, b_scale, output_scale, a_zero_point, b_zero_point, output_zero_point):
    ratios = np.float32([a_scale, b_scale]) / np.float32(output_scale)
    shift = 21 - int(np.frexp(ratios.max())[1])
    ma, mb = np.rint(ratios * np.float32(2**shift)).astype(np.int64)
    total = (a.astype(np.int64) - a_zero_point) * ma + (b.astype(np.int64) - b_zero_point) * mb
    level = ((total + 2 ** (shift - 1)) >> shift) + output_zero_point
    return np.clip(level, np.iinfo(a.dtype).min, np.iinfo(a.dtype).max).astype(a.dtype)


def test_a_function_is_checked_and_its_misreading_named():
    delegated = {"left_shift": {"max": 8}, "right_shift": {"max": 9}, "clamp": "none"}
    options = {"op": "add", "profile": "xnnpack", "supports": delegated, "cases": 200}
    assert package.check(numpy_add, **options)["cases"]["passed"] == 200

    def forgetful(dtype, qmin, qmax, **given):
        return numpy_add(**given | {"b_zero_point": 0})

    with pytest.raises(package.Mismatch, match="b_zero_point taken as 0"):
        package.check(forgetful, **options)


def test_the_reference_broadcasts_and_the_kernels_decline_the_exact_form():
    a, b = np.uint8([[1], [2]]), np.uint8([0, 1, 2])
    scales = {"a_scale": 1, "b_scale": 1, "output_scale": 2}
    y = package.reference.add(a, b, profile="exact", **scales)
    assert (y.dtype, y.tolist()) == (np.uint8, [[0, 1, 2], [1, 2, 2]])
    with pytest.raises(package.Unsupported, match="this form of the arithmetic"):
        package.kernels.add(a, b, profile="exact", **scales)
    with pytest.raises(ValueError, match="does not broadcast"):
        package.reference.add(b[:2], b, profile="exact", **scales)


def test_what_is_recorded_replays_and_is_explained(qverify):
    qverify.run("record", "--op", "add", "--profile", "litert", "--cases", 20, "--out", "s.jsonl")
    assert qverify.report("replay", "s.jsonl")["cases"]["passed"] == 20
    explained = qverify.report("explain", "s.jsonl")
    [working] = explained["workings"]
    assert working["result"] == explained["recorded"]
    assert [step["name"] for step in working["steps"]][-4:] == ["t", "q", "level", "y"]


@pytest.mark.parametrize("command", ["check", "bench"])
def test_without_a_kernel_nothing_passes(qverify, command):
    qverify.report(command, "--op", "add", "--profile", "exact", status=3)
