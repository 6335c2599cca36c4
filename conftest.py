import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from client import Qverify

ROOT = Path(__file__).parent


@pytest.fixture
def qverify(tmp_path):
    """The built program, run in an empty folder."""
    return Qverify(Path(os.environ.get("QVERIFY", ROOT / "build/release/bin/qverify")), tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def compile_c(tmp_path):
    """Runs the C compiler in that folder, strictly."""

    def run(*arguments):
        flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]
        command = [os.environ.get("CC", "clang"), *flags, *map(str, arguments)]
        subprocess.run(command, cwd=tmp_path, check=True)

    return run


@pytest.fixture
def proxy(qverify):
    """Gives the --impl of a program that is right, but for `body`.

    That is the body of a function of `case`, its `right` reply and its `count`. It may return
    another reply, or do worse.
    """

    def write(body="pass", serve=""):
        (qverify.folder / "mischief.py").write_text(body)
        script = ROOT / "tools/hosts/proxy.py"
        return f"cmd:{shlex.join([sys.executable, str(script), str(qverify.program)])} {serve}"

    return write
