"""A program for the tests: proxy.py QVERIFY [SERVE OPTIONS]

It answers as `qverify serve` does, unless ./mischief.py, the body of a function, returns a reply.
"""

import base64
import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import Any


def main() -> None:
    body = textwrap.indent(textwrap.dedent(Path("mischief.py").read_text()), "    ")
    scope: dict[str, Any] = {
        module.__name__: module for module in (base64, json, os, subprocess, sys, time)
    }
    exec(f"def mischief(case, right, count):\n{body}", scope)
    command = [sys.argv[1], "serve", *sys.argv[2:]]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdin
        assert server.stdout
        for count, line in enumerate(sys.stdin):
            print(line, end="", file=server.stdin, flush=True)
            right = json.loads(server.stdout.readline())
            print(
                json.dumps(scope["mischief"](json.loads(line), right, count) or right), flush=True
            )


if __name__ == "__main__":
    main()
