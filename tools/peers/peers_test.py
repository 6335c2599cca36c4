"""`bench --peers`. Nothing here asserts a speed."""

import sys

import pytest

QUICK = ["--time", "10ms"]


def test_onednn_computes_the_same_conversions(qverify):
    arguments = ["--peer", "onednn", "--profile", "xnnpack", "--filter", "quantize_16k", *QUICK]
    report = qverify.report("bench", *arguments)
    assert [row["op"] for row in report["benchmarks"]] == ["quantize", "dequantize"]
    assert "oneDNN 3." in report["notes"][0]
    for row in report["benchmarks"]:
        assert row["ratio"] == pytest.approx(row["rate"] / row["peers"]["onednn"])
        assert row["peer_details"]["onednn"]["largest_difference"] <= 1
        assert row["limit"]["name"] == "memory"


def test_onednn_computes_the_same_layer(qverify):
    """Its depthwise kernels have no saturating sums on any CPU."""
    [row] = qverify.report("bench", "--peer", "onednn", "--filter", "depthwise", *QUICK)[
        "benchmarks"
    ]
    assert row["peer_details"]["onednn"]["largest_difference"] <= 1
    assert row["limit"]["name"] == "dot-product peak"


def test_frameworks_that_are_not_installed_stay_out(qverify):
    arguments = ["--peers", "--python", sys.executable, "--filter", "seed_same", *QUICK]
    report = qverify.report("bench", *arguments)
    assert list(report["benchmarks"][0]["peers"]) == ["onednn"]
    assert "pytorch is absent: No module named 'torch'" in report["notes"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--peer", "mkl"], "onednn"),
        (["--peer", "pytorch", "--python", sys.executable], "No module named 'torch'"),
        (["--peer", "pytorch", "--python", "./nowhere"], "nowhere"),
    ],
)
def test_a_peer_that_was_asked_for_must_start(qverify, arguments, message):
    result = qverify.run("bench", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
