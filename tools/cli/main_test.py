"""Usage, and the small commands: serve and bench."""

import json

import pytest
from client import quantize, values_of


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Check a kernel:"),
        (["chek"], "chek"),
        (["completion", "csh"], "bash, fish and zsh"),
        (["campaign", "check", "--cases", "9"], "Python package"),
        (["check", "--op", "conv"], "conv2d_transpose"),
        (["check", "--profile", "tf"], "tflite-optimized"),
        (["check", "--profile", "absent.toml"], "absent.toml"),
        (["check", "--impl", "numpy"], "highway"),
        (["check", "--impl", "highway:z80"], "z80"),
        (["check", "--cases", "-1"], "--cases"),
        (["check", "--jobs", "0"], "--jobs"),
        (["check", "--time", "soon"], "--time"),
        (["check", "--json", "absent/report.json"], "absent"),
        (["replay", "absent.jsonl"], "absent.jsonl"),
        (["replay", "."], "directory"),
        (["bench", "--impl", "reference"], "Highway"),
    ],
)
def test_bad_usage_exits_with_2_and_names_the_cause(qverify, arguments, message):
    result = qverify.run(*arguments)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize("impl", ["reference", "highway"])
def test_serve_answers_each_line(qverify, impl):
    request = {**quantize([0.5]), "id": 7, "profile": "tflite"}
    lines = ['{"op": "hello"}', json.dumps(request), "{", json.dumps(quantize([0.5]))]
    result = qverify.run("serve", "--impl", impl, stdin="\n".join(lines))
    hello, answer, broken, no_profile = (json.loads(line) for line in result.stdout.splitlines())
    assert result.returncode == 0
    assert "unsupported" in hello
    assert (answer["id"], values_of(answer["outputs"]["y"])) == (7, [1])
    assert "error" in broken
    assert "--profile" in no_profile["error"]


def test_serve_prefers_its_own_profile(qverify):
    [reply] = qverify.serve([{**quantize([0.5]), "profile": "tflite"}], "--profile", "onnx")
    assert values_of(reply["outputs"]["y"]) == [0]


def test_bench_gives_a_ratio_to_a_peer_in_the_same_run(qverify):
    arguments = ["--op", "conv2d_transpose", "--filter", "dcgan", "--time", "100ms"]
    benchmarks = qverify.report("bench", *arguments)["benchmarks"]
    assert benchmarks
    for benchmark in benchmarks:
        best_peer = max(benchmark["peers"].values())
        assert benchmark["ratio"] == pytest.approx(benchmark["rate"] / best_peer)
