"""A program that calls `qverify.serve(runtime=...)` runs whole models for `run` and `model`."""

import shlex
import sys

import pytest
from small_networks import TELLING, classifier, sine_dump, with_a_sine
from whole_runs import answer_of, assert_same, dump_of, rows_of, save

# Its arguments are .npz files: the untouched run's outputs, and then each way of dumping.
PROGRAM = """
import sys

import numpy as np

import qverify


class Recorded:
    format = "tflite"

    def load(self, model, inputs):
        assert model.exists()
        given = np.load("in.npz")
        assert inputs.keys() == set(given) and all((inputs[k] == given[k]).all() for k in given)
        return lambda: dict(np.load(sys.argv[1]))

    def dumps(self, model, inputs):
        return (dict(np.load(name)) for name in sys.argv[2:])


qverify.serve(runtime=Recorded(), version="Recorded 1.5")
"""


@pytest.fixture
def runtime(qverify):
    """Gives the --run of a program with those outputs and dumps."""
    (qverify.folder / "runtime.py").write_text(PROGRAM)

    def write(name, outputs, *dumps):
        files = [save(qverify, f"{name}{k}.npz", one) for k, one in enumerate([outputs, *dumps])]
        return "cmd:" + shlex.join([sys.executable, "runtime.py", *files])

    return write


@pytest.fixture
def network(qverify):
    save(qverify, "in.npz", TELLING)
    return classifier(qverify.folder / "net.tflite")


@pytest.fixture
def dumps(qverify, network):
    """Under litert and under xnnpack, whose outputs differ."""
    both = [
        dump_of(qverify, network, f"--profile={p}", inputs=TELLING) for p in ("litert", "xnnpack")
    ]
    assert (both[0]["scores"] != both[1]["scores"]).any()
    return both


def scores(dump):
    return {"scores": dump["scores"]}


def beside_litert(network, program):
    return ["model", network, "--input", "in.npz", "--run", "litert", "--run", program]


def test_run_writes_the_runtimes_dump(qverify, network, runtime, dumps):
    inner = {name: array for name, array in dumps[1].items() if name != "image"}
    program = runtime("a", scores(inner), inner)
    assert_same(dump_of(qverify, network, "--impl", program, inputs=TELLING), dumps[1])
    result = qverify.run("run", network, "--impl", program, "--profile", "litert", "--out", "b.npz")
    assert (result.returncode, "takes no --profile" in result.stderr) == (2, True)


def test_two_runtimes_are_named_by_their_arithmetic_and_version(qverify, network, runtime, dumps):
    sides = [f"--run={runtime(name, scores(d), d)}" for name, d in zip("ab", dumps, strict=True)]
    report = qverify.report("model", network, "--input=in.npz", *sides, "--html=r.html", status=1)
    assert (report["first_divergence"], report["cause"]) == ("node0", "arithmetic")
    first, second = (set(side["matches"]) for side in rows_of(report)["node0"]["dumps"])
    assert "litert" in first - second
    assert "xnnpack" in second - first
    assert "a legitimate difference" in answer_of(report)
    assert all(version.startswith("Recorded 1.5, on ") for version in report["versions"])
    assert (qverify.folder / "r.html").read_text().count("Recorded 1.5, on ") >= 2


def test_a_runtime_that_dumping_changes_is_inconclusive(qverify, network, runtime, dumps):
    # Its dump would pass, but it is not what a user gets.
    program = runtime("a", scores(dumps[1]), dumps[0])
    result = qverify.run(*beside_litert(network, program))
    assert result.returncode == 3
    assert "dumping the model changed its outputs" in result.stdout + result.stderr
    assert "PASS" not in result.stdout


def test_a_smaller_dump_that_changes_nothing_is_used_instead(qverify, network, runtime, dumps):
    smaller = {name: dumps[1][name] for name in ("stem", "scores")}
    program = runtime("a", scores(smaller), dumps[0], smaller)
    report = qverify.report(*beside_litert(network, program), status=1)
    assert report["conclusion"][0].startswith("The outputs differ")
    assert report["first_divergence"] == "node0"
    assert any("changed the outputs, so the dump has 2" in note for note in report["notes"])


def test_outputs_that_agree_are_no_pass_for_the_layers_unseen(qverify, network, runtime, dumps):
    program = runtime("a", scores(dumps[0]), scores(dumps[0]))
    report = qverify.report(*beside_litert(network, program), status=3)
    assert report["conclusion"][0] == "The outputs agree."


def test_a_runtime_that_raises_gives_its_error_and_no_pass(qverify, network, runtime):
    program = runtime("a", {})
    (qverify.folder / "a0.npz").unlink()
    result = qverify.run(*beside_litert(network, program))
    assert result.returncode == 3
    assert "could not run the model: " in result.stderr
    assert "FileNotFoundError" in result.stderr


def test_runtimes_take_a_model_that_the_reference_cannot_run(qverify, runtime):
    model, right, wrong = with_a_sine(qverify.folder / "m.tflite"), sine_dump(), sine_dump()
    save(qverify, "in.npz", {"x": right["x"]})
    wrong["y"][0, 7] += 3
    sides = [f"--run={runtime(n, {'y': d['y']}, d)}" for n, d in [("a", right), ("b", wrong)]]
    report = qverify.report("model", model, "--input", "in.npz", *sides, status=1)
    assert (report["first_divergence"], report["cause"]) == ("node2", "fault")
