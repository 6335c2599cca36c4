"""Makes the manual's tables of commands and options from the program's --help."""

import re
from collections import Counter

from client import Qverify
from profile_page import table

Option = tuple[str, str]  # Its spelling, and what it does.

INTRODUCTION = """# Options

This page has each command's examples and options, as its `--help` prints them. `./dev docs`
generates it. [Commands](commands.md) explains the exit statuses, and what `IMPL` can be.

```sh
qverify check --help
```
"""


def entries(text: str) -> list[Option]:
    """The terms of a help text, each with the text beside it."""
    unwrapped = re.sub(r"\n {3,}", " ", text)
    return re.findall(r"^  (\S+(?: \S+)*)  +(.*)$", unwrapped, re.MULTILINE)


def commands_by_job(qverify: Qverify) -> dict[str, dict[str, str]]:
    parts = (part.partition(":\n") for part in qverify.run("--help").stdout.split("\n\n"))
    return {job: dict(entries(commands)) for job, _, commands in parts if commands}


def help_of(qverify: Qverify, command: str) -> tuple[str, str, list[Option]]:
    """Its summary, its examples and its options."""
    summary, examples, _usage, options = qverify.run(command, "--help").stdout.split("\n\n")
    return summary, re.sub(r"(?m)^  ", "", examples), entries(options)


def options_table(options: list[Option]) -> str:
    rows = [[f"`{name}`", text.replace("|", r"\|")] for name, text in options]
    return table(["option", "meaning"], rows)


def commands_table(qverify: Qverify) -> str:
    rows = [
        [job if name == next(iter(commands)) else "", f"[`{name}`](options.md#{name})", summary]
        for job, commands in commands_by_job(qverify).items()
        for name, summary in commands.items()
    ]
    return table(["to", "command", "what it does"], rows)


def options_page(qverify: Qverify) -> str:
    names = [name for commands in commands_by_job(qverify).values() for name in commands]
    helps = {name: help_of(qverify, name) for name in names}
    uses = Counter(option for _, _, options in helps.values() for option in options)
    shared = [option for option, count in uses.items() if count >= 4]
    parts = [INTRODUCTION, "## Shared options\n", options_table(shared)]
    for name, (summary, examples, options) in helps.items():
        parts += [f"## {name}\n", summary + "\n", f"```sh\n{examples}\n```\n"]
        parts.append(options_table([option for option in options if option not in shared]))
        flags = [f"`{option[0].split()[0]}`" for option in options if option in shared]
        if flags:
            parts.append(f"It also has the [shared options](#shared-options) {', '.join(flags)}.\n")
    return "\n".join(parts)
