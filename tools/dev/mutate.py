"""Measures the generators by mutating the kernels: mutate.py BUILD_DIR [--count N] [--seed N]

Each mutant is one small change of one source file. It is compiled for one Highway target, linked
into a copy of qverify, and killed if `check` fails with the default budget. The checkout is not
touched. A survivor is either equivalent, and then belongs in equivalent_mutants.toml with the
reason, or it shows a boundary that the generators miss.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mutants import Mutant, mutants_of

KERNELS = Path("optimized/kernels")
EQUIVALENT = Path(__file__).with_name("equivalent_mutants.toml")
CHECK_SECONDS = 120
BAD_USAGE = 2

# The operators that a file serves, by a word of its path. The first match counts.
OPERATORS = {
    "conv": ["conv2d_transpose"],
    "fake_quant": [
        "fake_quant",
        "fake_quant_grad",
        "fake_quant_min_max",
        "fake_quant_min_max_grad",
    ],
    "choose_qparams": ["choose_qparams"],
    "requantize.cc": ["requantize"],
    "dequantize": ["dequantize"],
}

# Their work is to refuse invalid arguments or to choose a target, and no valid case can see it.
NOT_MUTATED = re.compile(r"_test\.cc|testing\.h|validate\.|arguments\.|status\.h|target\.|dispatch")


@dataclass
class Build:
    folder: Path
    target: str
    compiles: dict[Path, list[str]]  # The command for each source of the kernels.
    link: list[str]

    def sources_using(self, path: Path) -> list[Path]:
        """The file itself, or for a header, the sources that include it at any depth."""
        if path in self.compiles:
            return [path]
        users = [
            other
            for other in KERNELS.rglob("*.*")
            if other != path
            and f'"{path}"' in other.read_text()
            and not NOT_MUTATED.search(other.name)
        ]
        return sorted({source for user in users for source in self.sources_using(user)})


def read_build(folder: Path) -> Build:
    compiles = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        source = Path(os.path.relpath(entry["file"]))
        if source.is_relative_to(KERNELS) and not source.name.endswith("_test.cc"):
            compiles[source] = shlex.split(entry["command"].split(" -o ")[0])
    commands = subprocess.check_output(
        ["ninja", "-C", folder, "-t", "commands", "-s", "bin/qverify"], text=True
    )
    link = shlex.split(next(part for part in commands.split("&&") if " -o " in part))
    link = [word for word in link if "dependency-file" not in word]
    report = subprocess.check_output(
        [folder / "bin/qverify", "check", "--impl", "highway:all", "--cases", "1", "--json", "-"],
        stderr=subprocess.DEVNULL,
    )
    target = json.loads(report)["implementations"][0]["name"].removeprefix("highway:")
    return Build(folder.resolve(), target, compiles, link)


def compile_source(build: Build, source: Path, scratch: Path) -> Path | None:
    """Highway's table of targets keeps its size, so the object fits the rest of the library."""
    compiler, *flags = build.compiles[source]
    only_target = (
        f"-DHWY_DISABLED_TARGETS=(~(HWY_{build.target.upper()}|HWY_SSE2|HWY_NEON_WITHOUT_AES))"
    )
    output = scratch / f"{source.parent.name}-{source.stem}.o"
    command = [
        compiler,
        f"-I{scratch}",
        *flags,
        "-w",
        "-O1",
        only_target,
        "-c",
        str(scratch / source),
        "-o",
        str(output),
    ]
    result = subprocess.run(command, cwd=build.folder, capture_output=True, check=False)
    return output if result.returncode == 0 else None


def build_mutant(build: Build, mutant: Mutant, scratch: Path) -> Path | None:
    shutil.copytree(KERNELS, scratch / KERNELS)
    (scratch / mutant.path).write_text(mutant.applied())
    objects = []
    for source in build.sources_using(mutant.path):
        compiled = compile_source(build, source, scratch)
        if compiled is None:
            return None
        objects.append(str(compiled))
    # Objects that come first take the place of the library's own.
    link = [build.link[0], *objects, *build.link[1:]]
    link[link.index("-o") + 1] = str(scratch / "qverify")
    subprocess.run(link, cwd=build.folder, check=True)
    return scratch / "qverify"


def is_killed(program: Path, mutant: Mutant, target: str) -> bool:
    ops = next((ops for word, ops in OPERATORS.items() if word in str(mutant.path)), [])
    command = [
        str(program),
        "check",
        "--impl",
        f"highway:{target}",
        "--jobs",
        "1",
        "--shrink-calls",
        "0",
    ]
    command += [word for op in ops for word in ("--op", op)]
    # Most mutants die early, and a short run has the first cases of a long one.
    for budget in (["--cases", "100"], []):
        try:
            result = subprocess.run(
                command + budget,
                cwd=program.parent,
                capture_output=True,
                timeout=CHECK_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return True
        if result.returncode == BAD_USAGE:
            raise RuntimeError(f"{mutant.key()}: {result.stderr!r}")
        if result.returncode != 0:
            return True
    return False


def fate(build: Build, mutant: Mutant, equivalent: set[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = build_mutant(build, mutant, Path(folder))
        if program is None:
            return "did not compile"
        if is_killed(program, mutant, build.target):
            return "killed"
    if mutant.key() in equivalent:
        return "equivalent"
    print(f"survived at line {mutant.line_number()}: {mutant.key()}", flush=True)
    return "survived"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--count", type=int, default=100, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="only mutants whose description holds this")
    options = parser.parse_args()

    build = read_build(options.build)
    files = [
        path
        for path in sorted(KERNELS.rglob("*.*"))
        if path.suffix in (".cc", ".h") and not NOT_MUTATED.search(path.name)
    ]
    # A plain header would rebuild the callers of the kernels too.
    files = [path for path in files if path.suffix == ".cc" or path.name.endswith("-inl.h")]
    mutants = [m for path in files for m in mutants_of(path) if options.only in m.key()]
    drawn = random.Random(options.seed).sample(mutants, min(options.count, len(mutants)))
    groups = tomllib.loads(EQUIVALENT.read_text()).get("equivalent", [])
    equivalent = {key for group in groups for key in group["mutants"]}
    control = KERNELS / "internal/fused_stages.cc"
    unchanged = Mutant(control, control.read_text(), 0, "", "")
    if fate(build, unchanged, {unchanged.key()}) != "equivalent":
        sys.exit(
            "the kernels do not build and pass without a mutation, so a kill would mean nothing"
        )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fates = Counter(pool.map(lambda mutant: fate(build, mutant, equivalent), drawn))
    print(f"{len(drawn)} of {len(mutants)} mutants, on {build.target}: {dict(fates)}")
    return 1 if fates["survived"] else 0


if __name__ == "__main__":
    sys.exit(main())
