"""`./qverify` in a checkout where nothing is installed yet."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]

# As in micromamba 2.9, --quiet silences the errors too.
FAILING_CLIENT = """#!/bin/sh
echo "a table of packages"
case "$*" in *--quiet*) ;; *) echo "the certificate is not trusted" >&2 ;; esac
exit 1
"""


def test_an_installation_that_fails_says_why(tmp_path):
    shutil.copytree(ROOT / "tools/env", tmp_path / "tools/env")
    for name in ("qverify", "environment.yml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "micromamba").write_text(FAILING_CLIENT)
    (tmp_path / "micromamba").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = subprocess.run(
        [tmp_path / "qverify", "check"], env=environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "the certificate is not trusted" in result.stderr
    assert "a table of packages" not in result.stderr
