"""Times one framework for `qverify bench --peers`: serve.py NAME

docs/speed.md describes the protocol.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Each module has VERSION, and variants(case, name), which yields the ways to compute a case.
# One that runs whole models has model_variants(path, inputs, name, threads) too.
MODULES = {
    "xnnpack": "with_litert",
    "litert": "with_litert",
    "litert-reference": "with_litert",
    "pytorch": "with_torch",
    "onnxruntime": "with_onnxruntime",
    "onnxruntime-same-signs": "with_onnxruntime",
    "tensorflow": "with_tensorflow",
    "torchao": "with_torchao",
    "ml_dtypes": "with_ml_dtypes",
    "ggml": "with_ggml",
}
TRIAL_SECONDS = 0.03

Json = dict[str, Any]


def seconds_of(variant: Any, calls: int) -> float:
    run = variant.run
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return time.perf_counter() - start


def trial(variant: Any) -> float:
    """The seconds of its fastest call. The first may pack weights, so there are at least two."""
    times = [seconds_of(variant, 1), seconds_of(variant, 1)]
    while sum(times) < TRIAL_SECONDS:
        times.append(seconds_of(variant, 1))
    return min(times)


class Peer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.cases = importlib.import_module("cases")
        self.module = importlib.import_module(MODULES[name])
        self.prepared: dict[str, Any] = {}

    def variants(self, request: Json) -> Iterable[Any]:
        if request["op"] != "model":
            yield from self.module.variants(self.cases.Case(request), self.name)
        elif hasattr(self.module, "model_variants"):
            inputs = dict(self.cases.np.load("inputs.npz"))
            yield from self.module.model_variants(
                Path(request["model"]), inputs, self.name, request["threads"]
            )

    def prepare(self, request: Json) -> Json:
        self.prepared.pop(request["id"], None)
        best = min(self.variants(request), key=trial, default=None)
        if best is None:
            return {"unsupported": "it has no such operator, or reads no such model"}
        self.prepared[request["id"]] = best
        reply: Json = {"variant": best.name, "wrong": best.is_wrong()}
        if best.output is not None:
            reply["output"] = f"{self.name}.out"
            best.output().tofile(reply["output"])
        return reply

    def answer(self, request: Json) -> Json:
        if request["op"] == "hello":
            return {"version": self.module.VERSION, "interpreted": True}
        if request["op"] == "time":
            return {"seconds": seconds_of(self.prepared[request["id"]], request["calls"])}
        return self.prepare(request)


def reply_to(peer: Peer, line: str) -> Json:
    try:
        return peer.answer(json.loads(line))
    except Exception as error:  # Frameworks refuse with errors of every type.
        return {"unsupported": f"{type(error).__name__}: {error}"}


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", TF_CPP_MIN_LOG_LEVEL="3", CUDA_VISIBLE_DEVICES="")
    try:
        peer = Peer(sys.argv[1])
    except ImportError as error:
        sys.stdin.readline()
        print(json.dumps({"unsupported": str(error)}), flush=True)
        return
    for line in sys.stdin:
        print(json.dumps(reply_to(peer, line)), flush=True)


if __name__ == "__main__":
    main()
