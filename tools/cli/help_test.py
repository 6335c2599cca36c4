"""--help, and the completion that is made from it."""

import re
import subprocess

import pytest
from command_page import commands_by_job
from frameworks import ADAPTERS


def test_each_help_starts_with_a_use_whose_options_exist(qverify):
    jobs = commands_by_job(qverify)
    assert [len(commands) for commands in jobs.values()] == [7, 7, 3, 3]
    for command in {name for commands in jobs.values() for name in commands} - {"campaign"}:
        summary, examples, _usage, options = qverify.run(command, "--help").stdout.split("\n\n")
        assert "\n" not in summary
        for example in examples.splitlines():
            assert example.startswith(f"  qverify {command}")
            for flag in re.findall(r" (--[a-z-]+)", re.split("#|&&", example)[0]):
                assert re.search(rf"^  (-., )?{flag}\b", options, re.M), example


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("qverify re", ["record", "replay", "report"]),
        ("./qverify check --seed 1 --j", ["--jobs", "--json", "--junit"]),
        ("qverify check --op conv", ["conv2d_transpose", "conv2d"]),
        ("qverify bounds net.tflite --profile tvm-t", ["tvm-tonearest"]),
        ("qverify model --run adapter:tos", ["tosa", "tosa-double"]),
        ("qverify init ", ["c", "python", "rust"]),
        ("qverify install lit", ["litert"]),
        ("qverify init c --out ", []),
        ("qverify replay ", []),
    ],
)
def test_bash_completes(qverify, typed, offered):
    script = qverify.run("completion", "bash").stdout
    script += 'COMP_LINE="$0 more" COMP_POINT=${#0}; _qverify; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script, typed], text=True).split() == offered


def test_every_adapter_that_is_checked_is_completed(qverify):
    words = re.findall(r"adapter:([\w-]+)", qverify.run("completion", "bash").stdout)
    assert set(ADAPTERS) <= set(words)
