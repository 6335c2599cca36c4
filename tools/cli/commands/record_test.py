import base64
import json
import subprocess

import numpy as np
import pytest


def record(qverify, *options):
    result = qverify.run("record", *options)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def board(qverify, compile_c):
    """Records a suite for the C example, and returns the log that its runner prints."""
    qverify.run("init", "c")
    settings = qverify.folder / "qverify.toml"
    settings.write_text(settings.read_text().replace("run =", "# run ="))
    record(qverify, "--format", "c", "--out", "board", "--cases", 30)

    def run(right="", wrong=""):
        source = qverify.folder / "kernel.c"
        source.write_text(source.read_text().replace(right, wrong))
        compile_c("kernel.c", "board/cases.c", "board/runner.c", "-o", "firmware")
        return subprocess.run([qverify.folder / "firmware"], capture_output=True, text=True).stdout

    return run


def judge(qverify, log, status):
    (qverify.folder / "serial.txt").write_text(log)
    return qverify.report("replay", "board/cases.jsonl", "--log", "serial.txt", status=status)


def test_a_board_s_log_passes_among_the_noise_of_a_console(qverify, board):
    log = "booting\r\n" + "".join(f"[0.1] {line}\x1b[0m\r\n" for line in board().splitlines())
    assert judge(qverify, log, 0)["cases"] == {"passed": 30, "failed": 0, "skipped": 0}


@pytest.mark.parametrize("end", ["\r", "\n\r", "\r\r\n"])
def test_a_log_may_end_its_lines_as_any_console_does(qverify, board, end):
    log = ("booting\n" + board()).replace("\n", end)
    assert judge(qverify, log, 0)["cases"]["passed"] == 30


def test_a_board_s_fault_is_diagnosed_from_its_log(qverify, board):
    log = board("-((half - high) >> -shift)", "(high + half) >> -shift")
    assert "rounding = up" in judge(qverify, log, 1)["counterexamples"][0]["diagnosis"]


def test_the_runner_sees_an_overrun(qverify, board):
    log = board("  return QV_OK;", "  y[c->outputs[0].count] = 0;\n  return QV_OK;")
    assert "past the end" in judge(qverify, log, 1)["failures"][0]["reason"]


def test_a_log_that_is_cut_short_or_of_another_suite_is_no_pass(qverify, board):
    log = board()
    report = judge(qverify, log[: len(log) // 2], 1)
    assert "crash" in {failure["kind"] for failure in report["failures"]}
    for other, said in [
        ("", "no reply"),
        (log.replace("requantize-", "x"), "another suite"),
        (log + log.replace('"y"', '"z"'), "second, different"),
    ]:
        (qverify.folder / "other.txt").write_text(other)
        result = qverify.run("replay", "board/cases.jsonl", "--log", "other.txt")
        assert (result.returncode, said in result.stderr) == (2, True)


def test_the_c_cases_of_every_operator_compile_and_need_no_heap(qverify, compile_c):
    for profile in ["pytorch", "tensorflow"]:
        record(qverify, "--format", "c", "--profile", profile, "--cases", 6, "--out", profile)
        compile_c(
            "-c",
            f"{profile}/cases.c",
            f"{profile}/runner.c",
            "-DQV_NO_MAIN",
            "-DQV_PUTCHAR=uart",
            "-ffreestanding",
        )
        needs = subprocess.check_output(
            ["llvm-nm", "-uj", "runner.o"], cwd=qverify.folder, text=True
        )
        assert set(needs.split()) <= {
            "qv_arena",
            "qv_arena_bytes",
            "qv_case_count",
            "qv_case_ids",
            "qv_cases",
            "qv_run",
            "uart",
            "memset",
        }


def test_a_suite_is_a_stream_of_requests_too(qverify):
    record(qverify, "--profile", "tflite", "--op", "requantize", "--cases", 10, "--out", "board")
    replies = qverify.serve(
        [json.loads(line) for line in (qverify.folder / "board/cases.jsonl").open()]
    )
    assert judge(qverify, "\n".join(map(json.dumps, replies)), 0)["cases"]["passed"] == 10
    without_ids = [json.dumps({"outputs": reply["outputs"]}) for reply in replies]
    assert judge(qverify, "\n".join(without_ids), 0)["cases"]["passed"] == 10


def test_npy_files_hold_what_the_json_does(qverify):
    options = ["--profile", "onnx", "--op", "quantize", "--cases", 25]
    record(qverify, *options, "--format", "npy", "--out", "npy")
    assert qverify.report("replay", "npy/cases.jsonl")["cases"]["passed"] == 25
    for case in map(json.loads, qverify.run("record", *options, "--out", "-").stdout.splitlines()):
        y = np.load(qverify.folder / "npy" / case["id"] / "y.npy")
        assert list(y.shape) == case["outputs"]["y"]["shape"]
        assert y.tobytes() == base64.b64decode(case["outputs"]["y"]["base64"])


def test_with_impl_it_records_that_implementation_s_outputs(qverify):
    record(qverify, "--impl", "fault:ties-away", "--cases", 20, "--out", "own.jsonl")
    assert qverify.run("replay", "own.jsonl").returncode == 1
    assert qverify.run("replay", "own.jsonl", "--impl", "highway").returncode == 0


def test_a_kept_suite_is_not_overwritten(qverify):
    options = [
        "record",
        "--profile",
        "onnx",
        "--op",
        "dequantize",
        "--cases",
        3,
        "--out",
        "s.jsonl",
    ]
    assert qverify.run(*options).returncode == qverify.run(*options).returncode == 0
    assert qverify.run(*options, "--seed", 1).returncode == 2
    assert qverify.run(*options, "--seed", 1, "--force").returncode == 0
