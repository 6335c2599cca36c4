"""Builds small cases and runs the qverify program on them, for the tests and the generated docs."""

import base64
import json
import os
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from report_schema import validator

Json = dict[str, Any]
Number = int | float

# The struct module's codes. Types under 8 bits take a byte.
CODES = {
    "float32": "f",
    "float16": "e",
    "int64": "q",
    "int32": "i",
    "int16": "h",
    "uint16": "H",
    **{f"int{bits}": "b" for bits in (2, 4, 8)},
    **{f"uint{bits}": "B" for bits in (2, 4, 8)},
}


def float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def tensor(dtype: str, values: Sequence[Number | str], shape: Sequence[int] | None = None) -> Json:
    return {"dtype": dtype, "shape": [len(values)] if shape is None else shape, "values": values}


def values_of(spelled: Json) -> list[Number]:
    if "values" in spelled:
        return list(spelled["values"])
    data = base64.b64decode(spelled["base64"])
    if spelled["dtype"] not in CODES:
        return [float(value) for value in np.frombuffer(data, getattr(ml_dtypes, spelled["dtype"]))]
    return [value for (value,) in struct.iter_unpack("<" + CODES[spelled["dtype"]], data)]


def case(op: str, attrs: Json, **inputs: Any) -> Json:
    return {"op": op, "attrs": attrs, "inputs": inputs}


def quantize(x: Any, scale: Any = 1, zero_point: Any = 0, **attrs: Any) -> Json:
    return case("quantize", {"dtype": "int8", **attrs}, x=x, scale=scale, zero_point=zero_point)


def dequantize(x: Json, scale: Any = 1, zero_point: Any = 0, **attrs: Any) -> Json:
    return case("dequantize", attrs, x=x, scale=scale, zero_point=zero_point)


def convert(x: Sequence[Number | str], dtype: str, scale: Any = 1, **attrs: Any) -> Json:
    """To a small float, without a zero point."""
    return case("quantize", {"dtype": dtype, **attrs}, x=tensor("float32", x), scale=scale)


def block(x: Sequence[Number | str], dtype: str = "float4_e2m1fn", **attrs: Any) -> Json:
    """One whole block, which has zeros after x."""
    size = 16 if attrs.get("scale_dtype") == "float8_e4m3fn" else 32
    whole = tensor("float32", [*x, *[0] * (size - len(x))])
    return case("quantize_blocks", {"dtype": dtype, **attrs}, x=whole)


def requantize(x: Json, input_scale: float, output_scale: float) -> Json:
    scales = {"input_scale": input_scale, "output_scale": output_scale}
    return case("requantize", {"dtype": "int8"}, x=x, **scales)


def choose_qparams(low: float, high: float, dtype: str = "int8", **attrs: Any) -> Json:
    return case("choose_qparams", {"dtype": dtype, **attrs}, min=low, max=high)


def fake_quant_min_max(x: Sequence[float], low: float, high: float, **attrs: Any) -> Json:
    return case("fake_quant_min_max", attrs, x=x, min=low, max=high)


def pointwise_conv(
    x: Sequence[int], scales: Sequence[float], dtype: str = "int8", channels: int = 1, **inputs: Any
) -> Json:
    """A row of pixels through a 1x1 kernel of ones. `scales` are input, kernel and output."""
    return case(
        "conv2d_transpose",
        {"dtype": dtype},
        x=tensor(dtype, x, [1, 1, 1, len(x)]),
        w=tensor("int8", [1] * channels, [1, channels, 1, 1]),
        **dict(zip(["input_scale", "kernel_scale", "output_scale"], scales, strict=True)),
        **inputs,
    )


def without_timings(report: Json) -> Json:
    """What two runs of one command have in common."""
    untimed = {"seconds": 0, "own_seconds": 0}
    proofs = [proof | untimed for proof in report.get("proofs", [])]
    return report | {"benchmarks": [], "proofs": proofs}


@dataclass
class Qverify:
    program: Path
    folder: Path | None = None

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in (self.program, *arguments)]
        return subprocess.run(
            command, input=stdin, cwd=self.folder, capture_output=True, text=True, check=False
        )

    def report(self, *arguments: object, status: int = 0, stdin: str = "") -> Json:
        """The command's JSON report. Raises unless it exits with `status`."""
        result = self.run(*arguments, "--json", "-", stdin=stdin)
        if result.returncode != status:
            raise RuntimeError(f"exit status {result.returncode}, not {status}:\n{result.stderr}")
        report = dict(json.loads(result.stdout))
        validator().validate(report)
        return report

    def run_printed(self, command: str) -> int:
        """The exit status of a command that a report printed, as a user's shell would run it."""
        path = f"{self.program.parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["sh", "-c", command],
            cwd=self.folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        ).returncode

    def write_cases(self, name: str, *cases: Json) -> str:
        path = (self.folder or Path()) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(one) + "\n" for one in cases))
        return name

    def serve(self, requests: Sequence[Json], *options: str) -> list[Json]:
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        result = self.run("serve", *options, stdin=lines)
        result.check_returncode()
        return [json.loads(line) for line in result.stdout.splitlines()]

    def is_undefined(self, request: Json, profile: str) -> bool:
        """Whether the profile has a rule for the case, but promises none of its outputs."""
        options = ["--impl", "reference", "--profile", profile, "--json", "-"]
        report = json.loads(self.run("replay", "-", *options, stdin=json.dumps(request)).stdout)
        return any(reason.startswith("undefined") for reason in report["skips"])
