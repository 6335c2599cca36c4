"""`qverify campaign`: divides a command into shards and rounds, and joins what comes back."""

import fcntl
import itertools
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qverify._campaign_options import Options, parse
from qverify._commands import PROGRAM
from qverify._parcels import Parcel, inputs_of
from qverify._shards import CAMPAIGN_ENTRIES, Outcome, Shard, Workplace

if TYPE_CHECKING:
    from qverify._cluster import Cluster

SHARDS_PER_THREAD = 4
SECONDS_PER_ROUND = 600
FAIL, BAD_INPUT, INCONCLUSIVE, INTERRUPTED = 1, 2, 3, 130


def run_here(*arguments: object) -> int:
    return subprocess.run([str(word) for word in (PROGRAM, *arguments)], check=False).returncode


def run_quietly(*arguments: object) -> int:
    command = [str(word) for word in (PROGRAM, *arguments)]
    # In a session of its own, Ctrl-C does not reach it.
    result = subprocess.run(command, capture_output=True, check=False, start_new_session=True)
    if result.returncode not in (0, FAIL, INCONCLUSIVE):
        raise ValueError(result.stderr.decode(errors="replace").strip().removeprefix("qverify: "))
    return result.returncode


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The lock that `qverify fuzz` takes."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    except BlockingIOError as error:
        raise ValueError(f"{folder} is in use by another `qverify fuzz`") from error
    finally:
        os.close(descriptor)


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    received: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if received:
        raise KeyboardInterrupt


def limits_of_rounds(options: Options) -> Iterator[list[str]]:
    """The options that end each round. Without a limit of the user's, there is no last one."""
    if not (options.seconds or options.cases):
        limit = [f"--time={SECONDS_PER_ROUND}s"]
        return itertools.islice(itertools.repeat(limit), options.rounds)
    rounds = options.rounds or max(2, round((options.seconds or 0) / SECONDS_PER_ROUND))
    limit = [f"--time={options.seconds / rounds:.3f}s"] if options.seconds else []
    limit += [f"--cases={math.ceil(options.cases / rounds)}"] if options.cases else []
    return itertools.repeat(limit, rounds)


@dataclass
class Campaign:
    options: Options
    cluster: "Cluster"
    workplace: Workplace
    scratch: Path

    def shard(self, index: int, count: int, *more: str, campaign: Parcel | None = None) -> Shard:
        arguments = [*self.options.for_shards, *more, f"--shard={index + 1}/{count}"]
        return Shard(arguments, self.workplace, campaign)

    def saved(self, name: str, outcome: Outcome) -> Path:
        path = self.scratch / f"{name}.json"
        path.write_bytes(outcome.report)
        return path

    def divide_and_merge(self) -> int:
        """Whatever stops some shards, a failure that the others found is reported."""
        count = self.options.shards or SHARDS_PER_THREAD * self.cluster.threads()
        reports: list[Path] = []
        errors: set[str] = set()
        status = BAD_INPUT
        try:
            for index, outcome in self.cluster.run([self.shard(i, count) for i in range(count)]):
                if outcome.status == BAD_INPUT:
                    errors.add(outcome.errors.removeprefix("qverify: "))
                else:
                    reports.append(self.saved(f"shard-{index + 1}", outcome))
        except KeyboardInterrupt:
            status = INTERRUPTED
        except Exception as error:  # Such as a scheduler that is lost.
            errors.add(f"the cluster failed: {error!r}")
        for message in sorted(errors):
            print(f"qverify: {message}", file=sys.stderr)
        if not reports:
            return status
        out = [f"--out={self.options.out}"] if self.options.out else []
        merged = run_here("merge", *sorted(reports), *out, *self.options.for_report)
        if merged == BAD_INPUT or len(reports) < count:
            kept = tempfile.mkdtemp(prefix="qverify-shards-", dir=".")
            shutil.copytree(self.scratch, kept, dirs_exist_ok=True)
            print(f"qverify: the shards' reports are in {kept}, for `merge`", file=sys.stderr)
        return status if merged == BAD_INPUT else merged

    def shards_of_round(self, folder: Path, limit: list[str]) -> list[Shard]:
        """The first shard goes on with the campaign itself, and the others with its corpus."""
        count = self.options.shards or self.cluster.threads()
        whole, corpus = Parcel.of(folder, CAMPAIGN_ENTRIES), Parcel.of(folder, ["corpus"])
        # The state differs after every round, so each searches somewhere new.
        seed = f"--seed={(self.options.seed + whole.checksum('campaign.json')) % 2**63}"
        return [
            self.shard(index, count, *limit, seed, campaign=corpus if index else whole)
            for index in range(count)
        ]

    def absorb(self, outcome: Outcome, folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as other:
            outcome.campaign.unpack(Path(other))
            run_quietly("fuzz", f"--out={folder}", f"--absorb={other}")

    def fuzz_one_round(self, folder: Path, limit: list[str]) -> list[Outcome]:
        """What a shard brings back is kept, whatever becomes of the others."""
        outcomes: dict[int, Outcome] = {}
        with ExitStack() as lock:
            lock.enter_context(locked(folder))
            try:
                for index, outcome in self.cluster.run(self.shards_of_round(folder, limit)):
                    outcomes[index] = outcome
            finally:
                with interrupts_deferred():
                    if 0 in outcomes:
                        outcomes[0].campaign.unpack(folder)
                    lock.close()
                    for index, outcome in sorted(outcomes.items()):
                        if index > 0 and "campaign.json" in outcome.campaign.files:
                            self.absorb(outcome, folder)
        return [outcome for _, outcome in sorted(outcomes.items())]

    def fuzz(self) -> int:
        folder = Path(self.options.out or "qverify-campaign")
        folder.mkdir(parents=True, exist_ok=True)
        names = {entry.name for entry in folder.iterdir() if entry.suffix != ".unfinished"}
        if "campaign.json" not in names and not names <= set(CAMPAIGN_ENTRIES):
            raise ValueError(f"{folder} holds other files, and no campaign; choose another --out")
        outcomes: list[Outcome] = []
        try:
            for number, limit in enumerate(limits_of_rounds(self.options), 1):
                print(f"round {number}", file=sys.stderr)
                outcomes = self.fuzz_one_round(folder, limit)
                if any(outcome.status == BAD_INPUT for outcome in outcomes):
                    break
        except KeyboardInterrupt:
            if not outcomes or self.options.seconds or self.options.cases or self.options.rounds:
                raise
        return self.conclude(folder, outcomes)

    def conclude(self, folder: Path, last_round: list[Outcome]) -> int:
        """What earlier runs checked must not hide that this one checked too little."""
        summary = ["fuzz", f"--out={folder}", "--summary"]
        if errors := {outcome.errors for outcome in last_round if outcome.status == BAD_INPUT}:
            for message in sorted(errors):
                print(f"qverify: {message.removeprefix('qverify: ')}", file=sys.stderr)
            has_failed = (folder / "campaign.json").exists() and run_quietly(*summary) == FAIL
            return run_here(*summary, *self.options.for_report) if has_failed else BAD_INPUT
        failed = [outcome for outcome in last_round if outcome.status == FAIL]
        idle = [outcome for outcome in last_round if outcome.status == INCONCLUSIVE]
        if not (failed or idle) or run_quietly(*summary) == FAIL:
            return run_here(*summary, *self.options.for_report)
        # The summary shows neither an inconclusive round nor a program's bad exit.
        worst = (failed or idle)[0]
        report = self.saved("worst", worst)
        return run_here("report", report, *self.options.for_report) or worst.status


def run(options: Options) -> int:
    try:
        from qverify._cluster import connected
    except ModuleNotFoundError as error:
        raise ValueError("campaign needs Dask; run: pip install distributed") from error
    out = [f"--out={options.out}"] if options.out else []
    run_quietly("--prepare", *options.for_shards, *out, *options.for_report)
    files, folder = None, Path.cwd()
    if options.scheduler:
        files, folder = inputs_of(options.for_shards, options.send)
    # A local cluster sets its variables in this process too.
    environment = dict(os.environ)
    with (
        connected(options.scheduler, options.workers) as cluster,
        tempfile.TemporaryDirectory(prefix="qverify") as scratch,
    ):
        variables = {name: environment.get(name) for name in cluster.variables()}
        workplace = Workplace(files, folder, variables)
        campaign = Campaign(options, cluster, workplace, Path(scratch))
        return campaign.fuzz() if options.command == "fuzz" else campaign.divide_and_merge()


def main(arguments: list[str]) -> int:
    # It removes the reports of an earlier run even if it cannot make sense of the words.
    subprocess.run([PROGRAM, "--prepare", *arguments], capture_output=True, check=False)
    try:
        return run(parse(arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (OSError, ValueError) as error:
        print(f"qverify: {error}", file=sys.stderr)
        return BAD_INPUT
    except Exception as error:  # Dask raises many kinds. Python's own status would mean a mismatch.
        print(f"qverify: the cluster failed: {error!r}", file=sys.stderr)
        return BAD_INPUT
