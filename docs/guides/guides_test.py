"""Runs each guide's `sh` blocks as one script. What its `text` blocks show must be printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

GUIDES = sorted(Path(__file__).parent.glob("*.md"))
PREAMBLE = """set -eu
cc() { clang "$@"; }
ends_with() { local status=0; "${@:2}" || status=$?; [[ $status == "$1" ]]; }
"""


def blocks(guide, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", guide.read_text(), re.M | re.S)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_guide_does_what_it_says(qverify, root, guide):
    tools = [qverify.program.parent, Path(sys.executable).parent, os.environ["PATH"]]
    (qverify.folder / "testdata").symlink_to(root / "testdata")
    assert set(re.findall(r"^```(\w*)", guide.read_text(), re.M)) <= {"sh", "text", ""}
    commands = "".join(blocks(guide, "sh"))
    script = re.sub(r"^(.*?) +# exit status (\d)$", r"ends_with \2 \1", commands, flags=re.M)
    result = subprocess.run(
        ["bash", "-xc", PREAMBLE + script],
        cwd=qverify.folder,
        env=os.environ | {"PATH": os.pathsep.join(map(str, tools))},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "+ qverify" in result.stderr
    for line in "".join(blocks(guide, "text")).splitlines():
        assert line in result.stdout
