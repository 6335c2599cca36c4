import json

import pytest

CHECK = ["check", "--impl", "highway", "--profile", "tflite", "--op", "quantize"]


def save(qverify, name, report):
    (qverify.folder / name).write_text(json.dumps(report))
    return name


def bench(rate, **peers):
    names = {"name": "q", "op": "quantize", "profile": "tflite", "target": "avx2"}
    row = names | {"rate": rate, "unit": "elements/s", "spread": 0.0, "peers": peers}
    return {"version": 1, "command": "bench", "verdict": "pass", "benchmarks": [row]}


def test_a_loss_of_cases_fails_the_run(qverify):
    before = qverify.report(*CHECK, "--op", "dequantize", "--cases", 100) | {"benchmarks": []}
    baseline = ["--baseline", save(qverify, "before.json", before)]
    assert "regressions" not in qverify.report(
        *CHECK, "--op", "dequantize", "--cases", 100, "--seed", 1, *baseline
    )
    lost = qverify.report(*CHECK, "--cases", 100, *baseline, status=1)["regressions"]
    assert any("checked cases of dequantize under tflite fell" in loss for loss in lost)
    assert not any(" of quantize " in loss for loss in lost)


@pytest.mark.parametrize(
    ("before", "now", "options", "loss"),
    [
        (bench(100), bench(81), [], None),
        (bench(100), bench(79), [], "79% of what it was."),
        (bench(100), bench(90), ["--max-loss", 5], "90% of what it was."),
        (bench(100, copy=200), bench(50, copy=100), [], None),
        (bench(100, copy=200), bench(100, copy=400), [], "50% of what it was, relative to copy"),
        (bench(100), bench(100) | {"benchmarks": []}, [], "no longer timed"),
    ],
)
def test_speed_is_judged_beside_a_peer_where_there_is_one(qverify, before, now, options, loss):
    files = [save(qverify, "now.json", now), "--baseline", save(qverify, "before.json", before)]
    report = qverify.report("report", *files, *options, status=1 if loss else 0)
    assert report["verdict"] == ("fail" if loss else "pass")
    assert not loss or loss in report["regressions"][0]


def test_a_baseline_that_cannot_fail_the_run_is_refused(qverify):
    result = qverify.run(*CHECK, "--cases", 5, "--baseline", save(qverify, "b.json", bench(1)))
    assert result.returncode == 2
    assert "is a report of bench, not of check" in result.stderr

    empty = save(qverify, "empty.json", bench(1) | {"benchmarks": []})
    result = qverify.run("report", "b.json", "--baseline", empty)
    assert result.returncode == 2
    assert "neither coverage nor speed" in result.stderr


def test_a_failed_report_does_not_pass_against_its_baseline(qverify):
    before = save(qverify, "before.json", bench(1))
    now = save(qverify, "now.json", bench(1) | {"verdict": "fail"})
    assert qverify.run("report", now, "--baseline", before).returncode == 1
