"""`qverify model --run A --run B` says first whether, where and why two runs differ."""

import numpy as np
import pytest
from small_networks import CLASSIFIER, TELLING, classifier, sine_dump, with_a_sine
from whole_runs import answer_of, dump_of, rows_of, save

# Moves one code of the addition by 9 steps.
FAULT = """
if case["op"] == "add":
    y = right["outputs"]["y"]
    data = bytearray(base64.b64decode(y["base64"]))
    data[100] = (data[100] + 9) % 256
    y["base64"] = base64.b64encode(data).decode()
"""


@pytest.fixture
def network(qverify):
    save(qverify, "in.npz", TELLING)
    return classifier(qverify.folder / "net.tflite")


def live(network, first, second):
    return ["model", network, "--run", first, "--run", second, "--input", "in.npz"]


def origins(report):
    return [row.get("origin") for row in rows_of(report).values()]


def steps(one, other):
    return np.abs(one.astype(int) - other)


def test_runs_that_agree_pass(qverify, network):
    report = qverify.report(*live(network, "litert", "reference@litert"))
    assert report["conclusion"][0] == "The outputs agree."
    assert (report["cause"], report["first_divergence"]) == ("none", None)
    assert [row["difference"]["differing"] for row in rows_of(report).values()] == [0] * 6


def test_the_answer_comes_first_and_has_the_true_counts(qverify, network):
    one, other = (
        dump_of(qverify, network, "--profile", name, inputs=TELLING)
        for name in ("litert", "xnnpack")
    )
    apart = {name: steps(one[name], other[name]) for name in CLASSIFIER}
    arguments = live(network, "litert", "xnnpack")
    report = qverify.report(*arguments, status=1)
    outputs, where, first, second, *_ = report["conclusion"]
    assert outputs.startswith(f"The outputs differ in {np.count_nonzero(apart['scores'])} of 10 ")
    assert where == (
        "The first layer where a code changes is node0 (CONV_2D): its output 'stem' differs in "
        f"{np.count_nonzero(apart['stem'])} of 1152 elements, by at most 1 step."
    )
    assert first.startswith("One side is the profile litert ")
    assert second.startswith("One side is the profile xnnpack ")
    assert report["cause"] == "arithmetic"
    assert "a legitimate difference, and no fault" in answer_of(report)
    for row, name in zip(rows_of(report).values(), CLASSIFIER, strict=True):
        assert row["tensors"]["outputs"] == [name]
        assert row["difference"]["differing"] == np.count_nonzero(apart[name])
        assert row["difference"]["steps"] == apart[name].max()
    verdict, _, *lines = qverify.run(*arguments).stdout.splitlines()
    assert verdict.startswith("FAIL")
    assert lines[:4] == [outputs, where, first, second]


def test_only_a_layer_that_adds_a_difference_fails(qverify, network):
    rule = '[[depthwise_conv2d]]\nrounding = "truncate"\n'
    (qverify.folder / "chip.toml").write_text('extends = "litert"\n' + rule)
    report = qverify.report(*live(network, "litert", "chip.toml"), status=1)
    assert origins(report) == [None, "new", *["inherited"] * 4]
    rows = rows_of(report)
    assert [name for name, row in rows.items() if row["verdict"] == "fail"] == ["node1"]
    assert rows["node1"]["new_elements"] == rows["node1"]["difference"]["differing"] > 100
    assert (report["cases"]["failed"], report["first_divergence"]) == (1, "node1")
    assert report["cause"] != "fault"


def test_a_new_difference_is_found_behind_an_inherited_one(qverify, network):
    rules = (
        '[[depthwise_conv2d]]\nrounding = "truncate"\n[[fully_connected]]\nrounding = "truncate"'
    )
    (qverify.folder / "chip.toml").write_text('extends = "litert"\n' + rules)
    report = qverify.report(*live(network, "litert", "chip.toml"), status=1)
    assert origins(report) == [None, "new", "inherited", "inherited", "inherited", "new"]


def test_a_planted_fault_is_called_a_fault(qverify, network, proxy):
    program = proxy(FAULT, "--profile litert")
    report = qverify.report(*live(network, "litert", program), status=1)
    assert (report["first_divergence"], report["cause"]) == ("node3", "fault")
    assert origins(report)[:5] == [None, None, None, "new", "inherited"]
    assert "differs in 1 of 1152 elements, by at most 9 steps" in answer_of(report)
    assert f"That is a fault of {report['dumps'][1]}." in answer_of(report)
    assert "legitimate" not in answer_of(report)


def test_a_fault_is_not_hidden_by_an_earlier_legitimate_difference(qverify, network, proxy):
    program = proxy(FAULT, "--profile xnnpack")
    report = qverify.report(*live(network, "litert", program), status=1)
    assert report["first_divergence"] == "node0"
    assert "The first is node3 (ADD)" in answer_of(report)
    assert f"That is a fault of {report['dumps'][1]}." in answer_of(report)


def test_a_fault_that_both_runs_share_is_no_pass(qverify, network, proxy):
    program = proxy(FAULT, "--profile litert")
    report = qverify.report(*live(network, program, program), status=1)
    assert report["conclusion"][0] == "The outputs agree."
    assert (report["first_divergence"], report["cause"]) == ("node3", "fault")


def test_a_run_takes_the_input_of_the_dump_beside_it(qverify, network):
    dump_of(qverify, network, "--profile", "xnnpack", "--seed", 5, out="npu.npz")
    qverify.report("model", network, "--run", "xnnpack", "--dump", "npu.npz")
    report = qverify.report("model", network, "--dump", "npu.npz", "--run", "litert", status=1)
    assert report["dumps"] == ["npu.npz", "litert"]
    assert [side["follows"] for side in rows_of(report)["node0"]["dumps"]] == ["xnnpack", "litert"]
    other_input = ["--run", "xnnpack", "--dump", "npu.npz", "--input", "in.npz"]
    result = qverify.run("model", network, *other_input)
    assert result.returncode in (2, 3)
    assert "different inputs" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--run", "lightrt", "--run", "xnnpack"], "neither an implementation nor a profile"),
        (["--run", "litert"] * 3, "at most two"),
        (["--run", "litert", "--impl", "highway"], "--impl"),
        (["--run", "litert", "--run", "xnnpack", "--cases", 0], "--cases"),
        (["--run", "litert", "--run", "xnnpack", "--cases", 2, "--input", "in.npz"], "--cases"),
        (["--cases", 2], "need --run"),
    ],
)
def test_a_command_that_makes_no_sense_is_refused(qverify, network, options, said):
    result = qverify.run("model", network, *options)
    assert result.returncode == 2
    assert said in result.stderr


def judge_sines(qverify, *dumps, status):
    model = with_a_sine(qverify.folder / "sine.tflite")
    names = [save(qverify, f"{side}.npz", dump) for side, dump in zip("ab", dumps, strict=False)]
    return qverify.report("model", model, *(f"--dump={name}" for name in names), status=status)


def last_bit(wave):
    return np.nextafter(wave, np.float32(2))


def test_the_nodes_after_one_that_is_not_covered_are_judged(qverify):
    dump = sine_dump()
    rows = rows_of(judge_sines(qverify, dump, status=3))
    assert [row["verdict"] for row in rows.values()] == ["pass", "skipped", "pass"]
    dump["y"][0, 7] += 3
    report = judge_sines(qverify, dump, status=1)
    assert (report["first_divergence"], report["cause"]) == ("node2", "fault")


def test_float_noise_is_not_blamed_ahead_of_a_changed_code(qverify):
    noisy = sine_dump(last_bit)
    noisy["y"][0, 7] += 3
    report = judge_sines(qverify, sine_dump(), noisy, status=1)
    assert rows_of(report)["node1"]["difference"]["largest"] < 1e-7
    assert (report["first_divergence"], report["cause"]) == ("node2", "fault")
    assert "That is a fault of b.npz." in answer_of(report)


def test_float_noise_that_changes_no_code_is_called_so(qverify):
    report = judge_sines(qverify, sine_dump(), sine_dump(last_bit), status=1)
    assert report["conclusion"][0] == "The outputs agree."
    assert (report["first_divergence"], report["cause"]) == ("node1", "float-noise")


def test_float_noise_across_a_tie_is_no_fault(qverify):
    def near_a_tie(offset):
        return sine_dump(lambda wave: np.where(wave == 0, 0.5 / 64 + offset, wave))

    report = judge_sines(qverify, near_a_tie(-1e-8), near_a_tie(1e-8), status=1)
    assert (report["first_divergence"], report["cause"]) == ("node2", "float-noise")
    assert origins(report) == [None, "new", "inherited"]


@pytest.mark.parametrize("error", [0.1, 1e-3])
def test_a_large_difference_in_a_layer_that_is_not_covered_is_no_noise(qverify, error):
    report = judge_sines(qverify, sine_dump(), sine_dump(lambda wave: wave + error), status=1)
    assert (report["first_divergence"], report["cause"]) == ("node1", "unknown")
    assert "legitimate" not in answer_of(report)
