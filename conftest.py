import os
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
