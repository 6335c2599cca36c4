"""`qverify bench MODEL` times whole models."""

import pytest
from small_networks import classifier, with_a_sine

MULTIPLY_ADDS = 12 * 12 * 8 * (27 + 9 + 8) + 10 * 1152


def test_a_model_has_a_row_for_its_run_and_one_for_judging_its_dumps(qverify):
    model = classifier(qverify.folder / "net.tflite")
    rows = qverify.report("bench", model, "--profile", "litert", "--time", "0.2s")["benchmarks"]
    assert [(row["name"], row["op"]) for row in rows] == [
        ("net", "model"),
        ("net, judging two dumps", "model"),
    ]
    assert rows[0]["profile"] == "litert"
    assert rows[0]["rate"] * rows[0]["seconds"] == pytest.approx(MULTIPLY_ADDS, rel=1e-3)
    assert list(qverify.folder.iterdir()) == [model]


def test_a_model_that_cannot_be_run_is_not_timed(qverify):
    result = qverify.run("bench", with_a_sine(qverify.folder / "m.tflite"), "--time", "0.1s")
    assert result.returncode == 3
    assert "node1 (SIN) is not covered" in result.stdout + result.stderr
