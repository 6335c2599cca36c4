"""The task that a Dask worker runs: one shard of one command."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from qverify._commands import PROGRAM
from qverify._parcels import Parcel

TETHER = Path(__file__).with_name("_tether.py")

# The state comes last, because it names the other files.
CAMPAIGN_ENTRIES = ("corpus", "findings", "campaign.json")


@dataclass(frozen=True)
class Workplace:
    """Where a shard runs, which must look to the kernel as it does without Dask."""

    files: Parcel | None  # None if the workers are on the user's machine.
    folder: Path  # The working one. With files, it is relative to where they are unpacked.
    # Dask sets such variables as OMP_NUM_THREADS in its workers. These are the user's values, or
    # None for one that the user has not set.
    variables: dict[str, str | None]

    def environment(self) -> dict[str, str]:
        merged = os.environ | self.variables
        return {name: value for name, value in merged.items() if value is not None}


@dataclass(frozen=True)
class Shard:
    arguments: list[str]
    workplace: Workplace
    campaign: Parcel | None = None


@dataclass(frozen=True)
class Outcome:
    status: int
    errors: str
    report: bytes  # Empty if it was refused, or lost.
    campaign: Parcel


def run_shard(shard: Shard) -> Outcome:
    """Raises if the program was killed, so that Dask runs the shard again."""
    with tempfile.TemporaryDirectory(prefix="qverify") as name:
        scratch = Path(name)
        out, report = scratch / "out", scratch / "report.json"
        folder = shard.workplace.folder
        if shard.workplace.files is not None:
            shard.workplace.files.unpack(scratch / "inputs")
            folder = scratch / "inputs" / folder
            folder.mkdir(parents=True, exist_ok=True)
        if shard.campaign:
            shard.campaign.unpack(out)
        command = [PROGRAM, *shard.arguments, "--out", out, "--json", report]
        result = subprocess.run(
            [sys.executable, "-IS", str(TETHER), *map(str, command)],
            cwd=folder,
            env=shard.workplace.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        errors = result.stderr.decode(errors="replace").strip()
        if result.returncode != 2 and not (result.returncode in (0, 1, 3) and report.exists()):
            raise ChildProcessError(f"a shard ended with status {result.returncode}: {errors}")
        text = report.read_bytes() if report.exists() else b""
        return Outcome(result.returncode, errors, text, Parcel.of(out, CAMPAIGN_ENTRIES))
