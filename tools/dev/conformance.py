"""Proves every target under each arithmetic, and writes the report: conformance.py QVERIFY PAGE"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from client import Json, Qverify

# These say only where an arithmetic is defined, or what it does with NaN and a zero scale.
LIMITS = {"overflow", "scale_limit", "input_limit", "result_limit", "ratio_limits"}
CORNERS = {"nan", "zero_scale"}
CONV_ONLY = {"product", "difference", "pipeline", "order"}
WITHOUT_REQUANTIZE = {"float", "dequantized-sum", "scaled-sum", "folded-sum"}

LEVELS = ["qmin=0 qmax=255", "qmin=-127 qmax=127", "qmin=-8 qmax=7"]

# The settings with 2^32 inputs, of which the arithmetics take one each in turn.
LONG = {
    "quantize": [
        "scale=0.1 dtype=int8",
        "scale=0.0235294 zero_point=128 dtype=uint8",
        "scale=3e-5 zero_point=-7 dtype=int16",
        "scale=0.5 zero_point=1 dtype=int4",
        "scale=1234.567 zero_point=-128 dtype=int8 qmin=-127",
    ],
    "quantize float": [
        "scale=0.1 dtype=float8_e4m3fn",
        "scale=3 dtype=float8_e5m2 saturate=false",
        "scale=0.25 dtype=float4_e2m1fn",
        "scale=1e-3 dtype=float8_e4m3fnuz",
        "scale=7.3 dtype=float6_e3m2fn",
    ],
    "quantize e8m0": ["scale=1 dtype=float8_e8m0fnu"],
    "requantize": [
        "input_scale=0.000062 output_scale=0.05 output_zero_point=-3",
        "input_scale=1 output_scale=256 output_zero_point=128 dtype=uint8",
        "input_scale=0.0013 output_scale=0.11 dtype=int16",
    ],
    "fake_quant": [f"scale=0.031 zero_point=3 {levels}" for levels in LEVELS],
    "fake_quant_min_max": ["min=-6 max=6", "min=-0.1 max=63.65 narrow_range=true"],
}
# And those that each of them takes.
SHORT = {
    "quantize": [
        "x=float16 scale=0.1 zero_point=5 dtype=int8",
        "x=float16 scale=0.001 zero_point=40000 dtype=uint16",
        "x=bfloat16 scale=1e-30 dtype=int8",
        "x=bfloat16 scale=3 zero_point=2 dtype=uint2",
    ],
    "quantize float": [
        "x=float16 scale=0.1 dtype=float8_e5m2fnuz",
        "x=bfloat16 scale=3 dtype=float6_e2m3fn",
    ],
    "quantize e8m0": ["x=bfloat16 scale=1 dtype=float8_e8m0fnu saturate=false"],
    "dequantize float": [
        "x=float8_e4m3fn scale=0.1",
        "x=float8_e5m2 scale=7.3 dtype=float16",
        "x=float4_e2m1fn scale=-0.007 dtype=bfloat16",
    ],
    "dequantize": [
        "x=int8 scale=0.1 zero_point=-3",
        "x=uint4 scale=1e-40 zero_point=8",
        "x=int16 scale=7.3 zero_point=100 dtype=float16",
        "x=uint8 scale=-0.007 zero_point=255 dtype=bfloat16",
    ],
    "requantize": [
        "x=int8 input_scale=0.031 input_zero_point=7 output_scale=0.05 output_zero_point=-3",
        "x=uint8 input_scale=1 input_zero_point=128 output_scale=4",
        "x=int16 input_scale=0.004 output_scale=0.9 dtype=uint8",
        "x=int16 input_scale=3.7 output_scale=0.1 dtype=int32",
    ],
    "fake_quant": [
        f"x=float16 scale=0.1 zero_point=2 {LEVELS[0]}",
        f"x=bfloat16 scale=250 zero_point=0 {LEVELS[1]}",
        f"x=float16 scale=0.37 zero_point=1.5 {LEVELS[2]}",
    ],
    "fake_quant_min_max": ["min=0.3 max=1.1 num_bits=4"],
}
PROVED = {*SHORT, "fake_quant_grad", "fake_quant_min_max_grad"}


@dataclass
class Arithmetic:
    op: str
    knobs: dict[str, str]
    profiles: list[str]

    def label(self) -> str:
        return ", ".join(f"{knob} = {value}" for knob, value in self.knobs.items()) or "defaults"

    def family(self) -> str:
        """Its key in LONG and SHORT."""
        return f"{self.op.removesuffix('_grad')} {self.knobs.get('format', '')}".strip()

    def toml(self) -> str:
        lines = [f'{knob} = "{value}"' for knob, value in self.knobs.items()]
        return "\n".join([f"[[{self.op}]]", *lines])


def formulas(qverify: Qverify) -> list[Arithmetic]:
    """The kernels imitate no defect. A convolution counts with the way that it requantizes."""
    names = [profile["name"] for profile in qverify.report("profiles")["profiles"]]
    found = []
    for profile in qverify.report("profiles", *names)["profiles"]:
        for rule in profile["rules"]:
            op = "requantize" if rule["op"] == "conv2d_transpose" else rule["op"]
            for formula in rule["formulas"]:
                knobs = dict(knob.split(" = ") for knob in formula["axes"])
                if op not in PROVED or "defect" in formula["label"]:
                    continue
                if small := re.match(r"format is (\w+)", rule["when"]):
                    found.append(Arithmetic(op, {"format": small[1]} | knobs, [profile["name"]]))
                elif knobs.get("pipeline") not in WITHOUT_REQUANTIZE:
                    kept = {knob: knobs[knob] for knob in knobs if knob not in CONV_ONLY | LIMITS}
                    found.append(Arithmetic(op, kept, [profile["name"]]))
    return found


def arithmetics(qverify: Qverify) -> list[Arithmetic]:
    """Those that differ only in their corners count as one, which has all those corners."""
    groups: dict[tuple[str, str], list[Arithmetic]] = defaultdict(list)
    for formula in formulas(qverify):
        core = {knob: value for knob, value in formula.knobs.items() if knob not in CORNERS}
        groups[formula.op, json.dumps(core)].append(formula)
    return [
        Arithmetic(
            op,
            {knob: value for member in members for knob, value in member.knobs.items()},
            sorted({name for member in members for name in member.profiles}),
        )
        for (op, _), members in sorted(groups.items())
    ]


def prove(qverify: Qverify, arithmetic: Arithmetic, settings: str, on_targets: bool) -> Json:
    """Raises unless every target is proved. Without targets, it only counts the inputs."""
    assert qverify.folder
    (qverify.folder / "arithmetic.toml").write_text(arithmetic.toml())
    options = [word for setting in settings.split() for word in ("--set", setting)]
    own = ["--profile", "arithmetic.toml"]
    subject = [*own, "--impl", "highway:all"] if on_targets else [*own, *own]
    report = qverify.report("prove", "--op", arithmetic.op, *subject, *options)
    if report["cases"]["skipped"]:
        raise RuntimeError(f"{arithmetic.label()}, {settings}: {report['skips']}")
    return report


def heading(arithmetic: Arithmetic) -> str:
    return f"### {arithmetic.op}: {arithmetic.label()}"


def page(qverify: Qverify, quick: bool = False) -> str:
    """With `quick`, the kernels run only where x has at most 16 bits."""
    turns = {op: cycle(settings) for op, settings in LONG.items()}
    sections, reports = [], []
    for arithmetic in arithmetics(qverify):
        print(heading(arithmetic), file=sys.stderr, flush=True)
        family = arithmetic.family()
        rows = []
        for settings in ([next(turns[family])] if family in turns else []) + SHORT[family]:
            report = prove(qverify, arithmetic, settings, not quick or settings.startswith("x="))
            reports.append(report)
            counts = [report[key] for key in ("inputs_checked", "inputs_undefined", "mismatches")]
            rows.append(f"| `{settings}` | {' | '.join(f'{count:,}' for count in counts)} |")
        table = ["| parameters | checked | undefined | mismatches |", "|---|--:|--:|--:|", *rows]
        used = f"As in {', '.join(arithmetic.profiles)}."
        sections.append("\n".join([heading(arithmetic), "", used, "", *table]))

    targets = ", ".join(f"`{proof['implementation']}`" for proof in reports[0]["proofs"])
    inputs = sum(report["inputs_checked"] for report in reports)
    introduction = (
        "# Conformance\n\n"
        "`./dev conformance` writes this page, and fails on any mismatch. It runs\n"
        "[`qverify prove`](../../docs/proofs.md) on every target of the CPU.\n\n"
        f"Each of {targets} gave the reference's output on all\n"
        f"{inputs:,} inputs of these {len(reports)} proofs, under {len(sections)} arithmetics.\n\n"
        "The arithmetics are those of the built-in profiles for the conversions, the fake\n"
        "quantizations and the transposed convolution's requantizing, without known defects. The\n"
        "limits that only leave inputs undefined are at their\n"
        "[defaults](../../docs/knobs.md). "
        "`x` is float32, or int32 for requantize, unless it is given."
    )
    return "\n\n".join([introduction, *sections]) + "\n"


def main() -> None:
    program, destination = (Path(argument) for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        text = page(Qverify(program.resolve(), Path(folder)))
    destination.parent.mkdir(exist_ok=True)
    destination.write_text(text)


if __name__ == "__main__":
    main()
