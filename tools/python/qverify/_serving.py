"""Answers the wire protocol with Python functions."""

import json
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from qverify._functions import Function
from qverify._whole_models import Runtime, answer_model
from qverify._wire import Json, Unsupported, encode, read_case


def cpu_name() -> str:
    """Frameworks choose their code by the CPU, and their results can change with it."""
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


class Server:
    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]],
        supports: Mapping[str, Json],
        introduction: Json,
        runtime: Runtime | None = None,
        device: str | None = None,
    ) -> None:
        self.runtime = runtime
        if stray := sorted(supports.keys() - functions.keys()):
            raise ValueError(f"supports names {stray[0]}, for which there is no function")
        self.functions = {
            op: Function(function, supports.get(op, {}), device)
            for op, function in functions.items()
        }
        self.greeting = introduction | {"supports": {op: supports.get(op, {}) for op in functions}}

    def outputs(self, request: Json) -> Json:
        if request["op"] not in self.functions:
            raise Unsupported(f"there is no function for {request['op']}")
        case = read_case(request)
        wanted = case.attrs.get("dtype", case.types.get("x"))
        return {
            name: encode(array, wanted if name in ("y", "dx") else None)
            for name, array in self.functions[case.op](case).items()
        }

    def answer(self, request: Json, log: IO[str]) -> Json:
        if request["op"] == "hello":
            return self.greeting
        try:
            if request["op"] == "model" and self.runtime is not None:
                return answer_model(self.runtime, request)
            return {"outputs": self.outputs(request)}
        except Unsupported as refusal:
            return {"unsupported": str(refusal)}
        except Exception as error:  # The gate shrinks the case, and reports it.
            frames = "".join(traceback.format_tb(error.__traceback__)[-2:])
            log.writelines(f"  {line}\n" for line in frames.splitlines())
            return {"error": f"{type(error).__name__}: {error}"}

    def converse(self, requests: IO[str], replies: IO[str]) -> None:
        for line in requests:
            print(json.dumps(self.answer(json.loads(line), replies)), file=replies, flush=True)


def serve(
    *,
    supports: Mapping[str, Json] | None = None,
    version: str | None = None,
    profile: str | None = None,
    runtime: Runtime | None = None,
    device: str | None = None,
    **functions: Callable[..., Any],
) -> None:
    """Makes this program an implementation for `--impl cmd:`, with a function for each operator.

    `supports` declares a subset for each operator. `version` goes into reports, with the CPU's
    name. `profile` is what it is judged by, unless the user gives another. A `runtime` runs whole
    models. `device` is where the functions get PyTorch's tensors.
    """
    introduction: Json = {"version": version and f"{version}, on {cpu_name()}", "profile": profile}
    introduction["models"] = runtime and runtime.format
    server = Server(functions, supports or {}, introduction, runtime, device)
    # Whatever a library prints must not break into a reply.
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)
        server.converse(sys.stdin, replies)
