"""The command line of `qverify campaign`."""

import argparse
import re
from dataclasses import dataclass

SECONDS_IN = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

# These concern the joined report, which is made on this machine.
REPORT_OPTIONS = ("--json", "--junit", "--markdown", "--html", "--baseline", "--max-loss")
OWN_ACTIONS = ("--shard", "--resume", "--minimize", "--absorb", "--promote", "--rerun", "--summary")

INTRODUCTION = """Run check, prove or fuzz on a Dask cluster.

  qverify campaign check --cases 1000000 --junit all.xml
  qverify campaign --scheduler tcp://head:8786 fuzz --time 8h --impl lib:./libkernel.so

"""


class ExamplesFirst(argparse.ArgumentParser):
    def format_help(self) -> str:
        return INTRODUCTION + super().format_help()


@dataclass(frozen=True)
class Options:
    scheduler: str | None
    workers: int | None
    shards: int | None
    rounds: int | None
    send: list[str]
    command: str
    out: str | None
    seed: int
    seconds: float | None
    cases: int | None
    for_shards: list[str]
    for_report: list[str]


def count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+) *(ms|[smhd]?)", text)
    if not match or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time, such as 90s, 30m or 8h")
    return float(match[1]) * SECONDS_IN[match[2]]


def cluster_parser() -> argparse.ArgumentParser:
    parser = ExamplesFirst(prog="qverify campaign", allow_abbrev=False)
    add = parser.add_argument
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: a cluster on loopback)")
    add("--workers", type=count, metavar="N", help="how many to start (one a core), or wait for")
    add("--shards", type=count, metavar="N", help="default: 4 for each thread, or 1 in fuzzing")
    add("--rounds", type=count, metavar="N", help="of fuzzing (default: of about 10 minutes each)")
    add("--send", action="append", default=[], metavar="PATH", help="also send this to workers")
    add("command", choices=["check", "prove", "fuzz"])
    add("arguments", nargs=argparse.REMAINDER, help="the command's own")
    return parser


def command_parser(command: str) -> argparse.ArgumentParser:
    """Takes out the options that do not reach a shard as they stand."""
    parser = argparse.ArgumentParser(prog="qverify campaign", add_help=False, allow_abbrev=False)
    parser.set_defaults(seed=0, time=None, cases=None)
    for option in (*REPORT_OPTIONS, "--out", "--jobs"):
        parser.add_argument(option)
    parser.add_argument("--verbose", "-v", action="store_true")
    if command == "fuzz":
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--time", type=duration)
        parser.add_argument("--cases", type=count)
    return parser


def parse(arguments: list[str]) -> Options:
    parser = cluster_parser()
    cluster = parser.parse_args(arguments)
    own, rest = command_parser(cluster.command).parse_known_args(cluster.arguments)
    for option in (word.partition("=")[0] for word in rest):
        if option in ("-h", "--help"):
            parser.parse_args([option])
        if option in OWN_ACTIONS:
            parser.error(f"{option} has no place here; give it to `qverify {cluster.command}`")
    if cluster.rounds and cluster.command != "fuzz":
        parser.error("only fuzzing has --rounds")
    given = {option: getattr(own, option[2:].replace("-", "_")) for option in REPORT_OPTIONS}
    for_report = [f"{option}={value}" for option, value in given.items() if value is not None]
    return Options(
        scheduler=cluster.scheduler,
        workers=cluster.workers,
        shards=cluster.shards,
        rounds=cluster.rounds,
        send=cluster.send,
        command=cluster.command,
        out=own.out,
        seed=own.seed,
        seconds=own.time,
        cases=own.cases,
        for_shards=[cluster.command, *rest, "--jobs", own.jobs or "1"],
        for_report=for_report + (["--verbose"] if own.verbose else []),
    )
