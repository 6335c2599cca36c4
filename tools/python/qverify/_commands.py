"""Runs the program's commands. A function under test stays in the caller's process and thread."""

import contextlib
import json
import os
import re
import select
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from qverify._arguments import split
from qverify._serving import Server
from qverify._signatures import signature
from qverify._wire import HOLDERS, Json, encode, numpy_type

PROGRAM = Path(__file__).parent / "bin/qverify"
RELAY = Path(__file__).parent / "_relay.py"

PathName = str | os.PathLike[str]


class Verdict(AssertionError):
    """Its message is the report as the program prints it, and `report` the same as JSON."""

    def __init__(self, text: str, report: Json) -> None:
        super().__init__(text, report)
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


class Mismatch(Verdict):
    """A case failed."""


class Inconclusive(Verdict):
    """Nothing, or too little, was checked."""


class Run:
    """One run of the program, with a folder for its files."""

    def __init__(self, folder: Path, out: PathName | None) -> None:
        self.folder = folder
        self.keeps_files = out is not None
        self.options = ["--json", folder / "report.json", "--out", out or folder / "out"]

    @contextlib.contextmanager
    def started(self, *arguments: object) -> Iterator[subprocess.Popen[bytes]]:
        command = [str(word) for word in (PROGRAM, *arguments, *self.options)]
        with (self.folder / "text").open("w") as text, (self.folder / "log").open("w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=text, stderr=log)
        try:
            yield process
            self.status = process.wait()
        finally:
            process.kill()
            process.wait()

    def text(self) -> str:
        """Without the commands and the files that end with the run."""
        text = (self.folder / "text").read_text(errors="replace")
        saved = r"\1\n" if self.keeps_files else ""
        return re.sub(r"( *Saved as .*)\. To run it again:\n.*\n", saved, text).strip()

    def report(self) -> Json:
        __tracebackhide__ = True
        if self.status not in (0, 1, 3):
            log = (self.folder / "log").read_text(errors="replace").strip()
            raise ValueError(log.removeprefix("qverify: ") or f"exit status {self.status}")
        report: Json = json.loads((self.folder / "report.json").read_text())
        if self.status != 0:
            raise (Mismatch if self.status == 1 else Inconclusive)(self.text(), report)
        return report


@contextlib.contextmanager
def running(out: PathName | None) -> Iterator[Run]:
    with tempfile.TemporaryDirectory(prefix="qverify") as folder:
        yield Run(Path(folder), out)


def flags(**options: object) -> list[str]:
    given = {name: value for name, value in options.items() if value is not None}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


def answer_until_it_ends(
    process: subprocess.Popen[bytes], listener: socket.socket, server: Server
) -> None:
    """The program starts a new relay whenever it wants a fresh process."""
    while process.poll() is None:
        if not select.select([listener], [], [], 0.02)[0]:
            continue
        with (
            listener.accept()[0] as connection,
            contextlib.suppress(ConnectionError),
            connection.makefile("r") as requests,
            connection.makefile("w") as replies,
        ):
            server.converse(requests, replies)


def question(run: Run, server: Server, *arguments: str) -> None:
    """The server has one function."""
    ((op, served),) = server.functions.items()
    name = re.sub(r"\W", "", getattr(served.function, "__name__", "")) + "()"
    relay = "cmd:" + shlex.join([sys.executable, "-IS", str(RELAY)])
    # Nothing can interrupt the function, so there is no point in giving up on it.
    entry = {"name": name, "run": relay, "timeout": "1d"}
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
    config = run.folder / "qverify.toml"
    config.write_text("\n".join(["[[implementation]]", *lines]), encoding="utf-8")
    with socket.socket(socket.AF_UNIX) as listener:
        # A socket's path may have only 107 bytes.
        with contextlib.chdir(run.folder):
            listener.bind("socket")
        listener.listen()
        with run.started(*arguments, *flags(config=config, op=op)) as process:
            answer_until_it_ends(process, listener, server)


def check(
    function: Callable[..., Any],
    *,
    op: str,
    profile: PathName,
    supports: Json | None = None,
    cases: int | None = None,
    min_cases: int | None = None,
    seed: int = 0,
    out: PathName | None = None,
    device: str | None = None,
) -> Json:
    """Holds the function to a profile's arithmetic, with a tolerance of zero.

    Returns the report. Raises Mismatch, with the shrunk case and its cause, or Inconclusive.
    """
    __tracebackhide__ = True
    with running(out) as run:
        options = flags(profile=profile, cases=cases, min_cases=min_cases, seed=seed)
        question(
            run, Server({op: function}, {op: supports or {}}, {}, device=device), "check", *options
        )
        return run.report()


def identify(
    function: Callable[..., Any],
    *,
    op: str,
    supports: Json | None = None,
    seed: int = 0,
    out: PathName | None = None,
    device: str | None = None,
) -> Json:
    """Returns the report, whose `matches` are the profiles that fit. Raises as check() does."""
    __tracebackhide__ = True
    with running(out) as run:
        question(
            run,
            Server({op: function}, {op: supports or {}}, {}, device=device),
            "identify",
            *flags(seed=seed),
        )
        return run.report()


def case_text(op: str, arguments: dict[str, Any]) -> str:
    own = signature(op)
    usual = dict.fromkeys(own.named("reals"), "float32")
    arguments = usual | dict.fromkeys(own.named("codes"), own.usual_codes) | arguments
    types = {name: arguments[name] for name in own.data() if isinstance(arguments[name], str)}
    zeros = {
        name: np.zeros(1, numpy_type(HOLDERS.get(dtype, dtype))) for name, dtype in types.items()
    }
    attrs, inputs = split(op, arguments | zeros)
    tensors = {name: encode(one, types.get(name)) for name, one in inputs.items()}
    return json.dumps({"op": op, "attrs": attrs, "inputs": tensors})


def bounds(
    *files: PathName,
    op: str | None = None,
    profile: PathName | None = None,
    out: PathName | None = None,
    data_root: PathName | None = None,
    **arguments: Any,
) -> Json:
    """Certified errors and accumulator ranges: of models or case files, or for `op` with these
    arguments, where `x` may be the name of a type. Returns the report.
    """
    __tracebackhide__ = True
    with running(out) as run:
        if arguments:
            if op is None or files:
                raise TypeError("an operator's arguments need `op`, and no files")
            files = (run.folder / "case.json",)
            Path(files[0]).write_text(case_text(op, arguments))
        paths = [Path(file).absolute() for file in files]
        with run.started("bounds", *flags(op=op, profile=profile, data_root=data_root), *paths):
            pass
        return run.report()
