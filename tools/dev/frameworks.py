"""Checks every adapter, and runs the reproducers of docs/findings.md.

Usage: frameworks.py QVERIFY PAGE [--cases N] [ADAPTER...]

It replaces those adapters' rows in the page. It fails if a case fails outside the listed
defects, or if a listed defect is no longer there. TVM's Relay must be installed first, with
`qverify install tvm --python PATH`.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from avoid_defects import CPU_INFO, defects_of
from client import Json, Qverify

ADAPTERS = [
    "tensorflow",
    *(f"litert-{kernels}" for kernels in ("reference", "optimized", "xnnpack")),
    "tflite-micro",
    *(f"pytorch-{engine}" for engine in ("x86", "fbgemm", "qnnpack", "onednn")),
    *("onnxruntime", "onnxruntime-float", "onnx", "onednn", "tosa", "tosa-double"),
    *(f"torchao-{mode}" for mode in ("floor", "ceil", "even", "rceil", "nvfp4")),
    *("gguf", "mlx"),
    *("tvm", "tvm-tonearest", "tvm-relax"),
    *("burn", "burn-latest", "torsh"),
]
TVM_CASES = 50
FINDINGS = Path(__file__).parents[2] / "docs/findings.md"
PROFILES = Path(__file__).parents[2] / "core/profiles"
REPRODUCER = re.compile(r"```python\n# (\S+)(?: on (\w+))?\n(.*?)```", re.DOTALL)

INTRODUCTION = """# The frameworks under the gate

`./dev frameworks` writes this page. Each [adapter](../../docs/adapters.md) is checked against its
profile, on the cases outside its [listed defects](../../docs/findings.md). One whose name is in
italics is modelled by the profile, which accepts both its value and the right one.

| adapter | operator | profile | passed | failed | skipped | defects | version |
|---|---|---|--:|--:|--:|---|---|
"""


def installed_folder(qverify: Qverify, adapter: str) -> Path:
    """Installs the adapter, if that has not been done."""
    subprocess.run([qverify.program, "install", adapter], check=True, stdout=sys.stderr)
    folders = dict(re.findall(r"(\S+) +installed in (.*)", qverify.run("install").stdout))
    return Path(folders.get(adapter) or folders[adapter.partition("-")[0]])


def python_of(folder: Path) -> list[str]:
    """An adapter's interpreter: the user's own, or else that of its environment."""
    own = folder / "python"
    return [own.read_text()] if own.exists() else [str(folder / "env/bin/python"), "-E"]


def avoiding_defects(qverify: Qverify, adapter: str) -> str:
    """The --impl that declines the cases in which a listed defect may show."""
    folder = installed_folder(qverify, adapter)
    if not defects_of(adapter):
        return f"adapter:{adapter}"
    script = folder / f"{folder.name}_adapter.py"
    command = [*python_of(folder), script, *adapter.removeprefix(folder.name).split("-")[1:]]
    if not script.exists():
        command = [folder / "target/debug/adapter"]
    proxy = [sys.executable, Path(__file__).with_name("avoid_defects.py"), adapter]
    return "cmd:" + shlex.join(map(str, [*proxy, *command]))


def reproducers_of(adapter: str) -> list[str]:
    """Each asserts the right result, so it fails for as long as the defect is there."""
    found = REPRODUCER.findall(FINDINGS.read_text())
    return [code for name, cpu_flag, code in found if name == adapter and cpu_flag in CPU_INFO]


def reproduces(qverify: Qverify, adapter: str, code: str) -> bool:
    python = python_of(installed_folder(qverify, adapter))
    result = subprocess.run([*python, "-c", code], capture_output=True, text=True, check=False)
    last_line = result.stderr.strip().rpartition("\n")[2]
    seen = f"{result.returncode} {last_line}"
    return code.strip().rpartition("  # ")[2] in seen and result.returncode != 0


def op_of_defect(name: str) -> str:
    """The operator of the rule that models it."""
    for path in PROFILES.glob("*.toml"):
        for op, rules in tomllib.loads(path.read_text()).items():
            if isinstance(rules, list) and any(repr(name) in repr(rule) for rule in rules):
                return op
    raise ValueError(f"no profile has the defect {name}")


def rows_of(adapter: str, report: Json) -> list[str]:
    rows: list[str] = []
    for result in report["results"]:
        op, cases = result["op"], result["cases"]
        defects = [defect.name for defect in defects_of(adapter) if op in defect.ops]
        defects += [f"*{name}*" for name in report["defects"] if op == op_of_defect(name)]
        counts = [f"{cases[key]:,}" for key in ("passed", "failed", "skipped")]
        version = "" if rows else report["implementations"][0]["version"]
        cells = [f"`{adapter}`", op, result["profile"], *counts, "; ".join(defects), version]
        rows.append(f"| {' | '.join(cells)} |")
    return rows


def rewrite(page: Path, adapter: str, rows: list[str]) -> None:
    old = page.read_text().splitlines() if page.exists() else []
    by_adapter = {name: [row for row in old if row.startswith(f"| `{name}`")] for name in ADAPTERS}
    by_adapter[adapter] = rows
    lines = (f"{row}\n" for own in by_adapter.values() for row in own)
    page.write_text(INTRODUCTION + "".join(lines))


def passes(qverify: Qverify, adapter: str, cases: int, page: Path) -> bool:
    try:
        impl = avoiding_defects(qverify, adapter)
    except subprocess.CalledProcessError:
        return False
    if adapter.startswith("tvm"):
        # Each case is compiled, which takes up to seconds.
        cases = TVM_CASES
    options = [f"--cases={cases}", "--start-timeout", "2m", "--timeout", "1m", "--json", "-"]
    result = qverify.run("check", "--impl", impl, *options)
    print(result.stderr if result.returncode else f"{adapter} passes", flush=True)
    if result.stdout:
        rewrite(page, adapter, rows_of(adapter, json.loads(result.stdout)))
    gone = [code for code in reproducers_of(adapter) if not reproduces(qverify, adapter, code)]
    for code in gone:
        print(f"This does not fail as docs/findings.md says:\n{code}", flush=True)
    return result.returncode == 0 and not gone


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qverify", type=Path)
    parser.add_argument("page", type=Path)
    parser.add_argument("adapters", nargs="*", default=ADAPTERS)
    parser.add_argument("--cases", type=int, default=30000, help="for each operator")
    options = parser.parse_intermixed_args()
    # Otherwise TVM's reproducers would try to download tuning logs.
    os.environ["TOPHUB_LOCATION"] = "NONE"
    with tempfile.TemporaryDirectory() as folder:
        qverify = Qverify(options.qverify.resolve(), Path(folder))
        results = [passes(qverify, name, options.cases, options.page) for name in options.adapters]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
