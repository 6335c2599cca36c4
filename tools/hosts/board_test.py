"""A suite on a board: its budget, its guards, and a log that ends early."""

import re
import subprocess

import pytest

CONFIG = """
[profiles]
default = "onnx"
[[implementation]]
name = "board"
[implementation.supports.dequantize]
input = "int8"
output = "float32"
scale_type = "float32"
granularity = "tensor"
"""
REPLAY = ["replay", "board/cases.jsonl", "--log", "serial.txt"]


@pytest.fixture
def firmware(qverify, compile_c, root):
    """Builds and runs the test kernel with a fault, and returns what it printed."""
    (qverify.folder / "qverify.toml").write_text(CONFIG)
    assert qverify.run("record", "--format", "c", "--out", "board", "--cases", 30).returncode == 0

    def run(fault, *flags):
        sources = [root / "tools/hosts/test_kernel.c", "board/cases.c", "board/runner.c"]
        compile_c("-Iboard", f'-DFAULT="{fault}"', *flags, *sources, "-o", "firmware")
        log = subprocess.run(
            ["./firmware"], cwd=qverify.folder, capture_output=True, text=True, check=False
        ).stdout
        (qverify.folder / "serial.txt").write_text(log)
        return log

    return run


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("write_past", "wrote past the end of 'y', by 4 bytes"),
        ("write_before", "wrote before the start of 'y', by 4 bytes"),
        ("scratch_write_past", "wrote past the end of 'scratch', by 3 bytes"),
        ("scratch_write_before", "wrote before the start of 'scratch', by 1 byte"),
    ],
)
def test_outputs_and_scratch_have_canaries(qverify, firmware, fault, said):
    firmware(fault)
    [found] = qverify.report(*REPLAY, status=1)["counterexamples"]
    assert found["kind"] == "memory"
    assert said in found["diagnosis"]


def test_too_little_scratch_is_no_fault_of_the_kernel(qverify, firmware):
    firmware("scratch")
    assert qverify.report(*REPLAY)["cases"]["passed"] == 30
    firmware("scratch", "-DQV_SCRATCH_BYTES=16")
    [reason] = qverify.report(*REPLAY, status=3)["skips"]
    assert "raise QV_SCRATCH_BYTES" in reason


@pytest.mark.parametrize("cut", ["between replies", "within a reply"])
def test_a_log_that_ends_early_is_one_crash_and_can_be_continued(qverify, firmware, cut):
    replies = [line for line in firmware("none").splitlines(keepends=True) if line.strip()]
    # The first line says where the runner started, so the log has seven replies.
    log = "".join(replies[:8]) + (replies[8][:60] if cut == "within a reply" else "")
    log += "\r\nHardFault at 0x0800\r\n"
    (qverify.folder / "serial.txt").write_text(log)
    report = qverify.report(*REPLAY, status=1)
    assert report["cases"] == {"passed": 7, "failed": 1, "skipped": 22}
    [found] = report["counterexamples"]
    assert found["kind"] == "crash"
    assert "-DQV_FIRST_CASE=8" in found["diagnosis"]
    assert re.search(r"last lines:\n(.*\n)*.*HardFault at 0x0800", qverify.run(*REPLAY).stdout)

    rest = firmware("none", "-DQV_FIRST_CASE=8")
    report = qverify.report(*REPLAY, status=3)
    assert report["cases"] == {"passed": 22, "failed": 0, "skipped": 8}
    (qverify.folder / "serial.txt").write_text(log + rest)
    assert qverify.report(*REPLAY, status=1)["cases"] == {"passed": 29, "failed": 1, "skipped": 0}


def test_a_crash_on_the_first_case_is_a_crash(qverify, firmware):
    (qverify.folder / "serial.txt").write_text(firmware("none").splitlines()[1] + "\nreset\n")
    assert qverify.report(*REPLAY, status=1)["cases"] == {"passed": 0, "failed": 1, "skipped": 29}


def test_a_suite_keeps_to_its_budget_and_says_what_it_needs(qverify, compile_c):
    record = [
        "record",
        "--format",
        "c",
        "--profile",
        "tflite",
        "--op",
        "requantize",
        "--op",
        "conv2d_transpose",
    ]
    said = qverify.run(*record, "--out", "board", "--flash", "48K", "--ram", "4K").stdout
    flash, ram = map(
        int, re.search(r"at most (\d+) bytes of flash and (\d+) of RAM", said).groups()
    )
    assert 40 * 1024 < flash <= 48 * 1024
    assert ram <= 4096
    compile_c("-fno-pic", "-c", "board/cases.c", "board/runner.c")
    sizes = subprocess.check_output(
        ["llvm-size", "--totals", "cases.o", "runner.o"], cwd=qverify.folder
    )
    text, data, zeroed = map(int, sizes.splitlines()[-1].split()[:3])
    assert 0.8 * flash < text + data <= flash
    assert data + zeroed <= ram

    result = qverify.run(*record, "--out", "other", "--flash", "1K")
    assert result.returncode == 2
    assert "no case of requantize fits" in result.stderr
    assert "is not a size" in qverify.run(*record, "--ram", "much").stderr
