"""Measures the generators by mutating the kernels: mutate.py BUILD_DIR [--count N] [--seed N]

Each mutant is one small change of one source file. It is compiled for one Highway target, linked
into copies of qverify and of the laws' test, and killed if either fails. The checkout is not
touched. A survivor is either equivalent, and then belongs in equivalent_mutants.toml with the
reason, or it shows a boundary that the generators miss.
"""

import argparse
import json
import os
import random
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from mutants import Mutant, mutants_of

KERNELS = Path("optimized/kernels")
EQUIVALENT = Path(__file__).with_name("equivalent_mutants.toml")
MOST_CPU_SECONDS = 120  # Not of the clock, so that a busy machine kills no mutant.
LAWS = "--gtest_filter=*UnderRandomArithmetics*"
# A mutant that only these kill needs a size that the generators do not reach, or changes bits of an
# intermediate value that an 8-bit output almost never shows.
SPECIAL_TESTS = {
    "optimized_test": "Q31Functions.*",
    "kernels_test": "LargeTensors.*",
    "conv_reference_test": "*ManyBands*:*RandomLayers*",
}

# The operators that a file serves, by a word of its path. The first match counts.
OPERATORS = {
    "conv": ["conv2d_transpose", "conv2d", "depthwise_conv2d", "fully_connected", "matmul"],
    "layers/": [
        *["add", "sub", "mul", "average_pool2d", "max_pool2d", "mean", "softmax", "resize"],
        *["logistic", "tanh", "hard_swish", "leaky_relu", "relu"],
    ],
    "min_max": ["fake_quant_min_max", "fake_quant_min_max_grad"],
    "fake_quant": [
        "fake_quant",
        "fake_quant_grad",
        "fake_quant_min_max",
        "fake_quant_min_max_grad",
    ],
    "choose_qparams": ["choose_qparams"],
    "requantize.cc": ["requantize"],
    "requantize_stage": ["requantize"],
    "byte_": ["requantize", "logistic", "tanh", "hard_swish", "leaky_relu", "relu"],
    "dequantize": ["dequantize"],
    "quantize_blocks": ["quantize_blocks"],
    "/quantize": ["quantize"],
}

# A mutant is compiled with other options than this was.
PRECOMPILED_HEADER = re.compile(r" -Xclang \S+")

# Their work is to refuse invalid arguments or to choose a target, and no valid case can see it.
NOT_MUTATED = re.compile(r"_test\.cc|testing\.h|validate\.|arguments\.|status\.h|target\.|dispatch")


@dataclass
class Build:
    folder: Path
    target: str
    has_sse2: bool  # It has code of its own, for want of a fused multiply-add.
    compiles: dict[Path, list[str]]  # The command for each source of the kernels.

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


def link_command(folder: Path, name: str) -> list[str]:
    commands = subprocess.check_output(
        ["ninja", "-C", folder, "-t", "commands", "-s", f"bin/{name}"], text=True
    )
    command = next(part for part in commands.split("&&") if " -o " in part)
    words = shlex.split(re.sub(r"(-Xlinker )?\S*--dependency-file\S*", "", command))
    # A mutant can displace a member of the kernels' archive, but not an object that is named.
    return [word for word in words if "/qverify_kernels.dir/" not in word]


def read_build(folder: Path) -> Build:
    compiles = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        source = Path(os.path.relpath(entry["file"]))
        if source.is_relative_to(KERNELS) and not source.name.endswith("_test.cc"):
            command = PRECOMPILED_HEADER.sub("", entry["command"].split(" -o ")[0])
            compiles[source] = shlex.split(command)
    report = subprocess.check_output(
        [folder / "bin/qverify", "check", "--impl", "highway:all", "--cases", "1", "--json", "-"],
        stderr=subprocess.DEVNULL,
    )
    target = json.loads(report)["implementations"][0]["name"].removeprefix("highway:")
    return Build(folder.resolve(), target, b"highway:sse2" in report, compiles)


def compile_sources(build: Build, path: Path, text: str, scratch: Path) -> list[Path] | None:
    """The objects that use `path`, with `text` in its place. None if one does not compile."""
    shutil.copytree(KERNELS, scratch / KERNELS)
    (scratch / path).write_text(text)
    # Highway's table of targets keeps its size, so these objects fit the rest of the library.
    targets = f"HWY_{build.target.upper()}|HWY_SSE2|HWY_NEON_WITHOUT_AES"
    options = ["-w", "-O1", "-D_GLIBCXX_ASSERTIONS", f"-DHWY_DISABLED_TARGETS=(~({targets}))"]
    objects = []
    # target.cc must list only those targets, or the laws would call the missing ones.
    for source in [*build.sources_using(path), KERNELS / "target.cc"]:
        compiler, *flags = build.compiles[source]
        objects.append(scratch / f"{source.parent.name}-{source.stem}.o")
        command = [compiler, "-I.", *flags, *options, "-c", str(source), "-o", str(objects[-1])]
        if subprocess.run(command, cwd=scratch, capture_output=True, check=False).returncode != 0:
            return None
    return objects


def link(build: Build, name: str, objects: list[Path]) -> Path:
    """Objects that come first take the place of the library's own."""
    program = objects[0].with_name(name)
    linker, *words = link_command(build.folder, name)
    words[words.index("-o") + 1] = str(program)
    subprocess.run([linker, *objects, *words], cwd=build.folder, check=True)
    return program


def run(program: Path, *arguments: str) -> str | None:
    """What it prints, or None if it fails or hangs."""
    with subprocess.Popen(
        [program, *arguments],
        cwd=program.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        with suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_CPU_SECONDS,) * 2)
        printed, _ = process.communicate()
    return printed if process.returncode == 0 else None


def check(program: Path, target: str, ops: tuple[str, ...], cases: int | None) -> str | None:
    arguments = ["check", "--impl", f"highway:{target}", "--jobs", "1", "--shrink-calls", "0"]
    arguments += [word for op in ops for word in ("--op", op)]
    return run(program, *arguments, *(["--cases", str(cases)] if cases else []))


class Experiment:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.original_code = cache(self.compile_original)
        self.original_report = cache(partial(check, build.folder / "bin/qverify"))

    def compile_original(self, path: Path) -> list[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            objects = compile_sources(self.build, path, path.read_text(), Path(folder))
            if objects is None:
                sys.exit(f"{path} does not compile even without a mutation")
            return [file.read_bytes() for file in objects]

    def is_killed(self, path: Path, objects: list[Path]) -> bool:
        """By another report than the original's, so a mutant that declines cases is killed too."""
        ops = next((tuple(ops) for word, ops in OPERATORS.items() if word in str(path)), ())
        program = link(self.build, "qverify", objects)

        def differs(cases: int | None, target: str = self.build.target) -> bool:
            return check(program, target, ops, cases) != self.original_report(target, ops, cases)

        # Most die early. The laws add the arithmetics that no built-in profile has.
        return (
            differs(100)
            or differs(None)
            or (self.build.has_sse2 and differs(None, "sse2"))
            or run(link(self.build, "laws_test", objects), LAWS) is None
        )

    def fails_special_tests(self, objects: list[Path]) -> bool:
        return any(
            run(link(self.build, name, objects), f"--gtest_filter={tests}") is None
            for name, tests in SPECIAL_TESTS.items()
        )

    def fate(self, mutant: Mutant) -> str:
        with tempfile.TemporaryDirectory() as folder:
            objects = compile_sources(self.build, mutant.path, mutant.applied(), Path(folder))
            if objects is None:
                return "did not compile"
            if [file.read_bytes() for file in objects] == self.original_code(mutant.path):
                return "the same code on this target"
            if self.is_killed(mutant.path, objects):
                return "killed"
            if self.fails_special_tests(objects):
                print(f"only a special test killed {mutant.key()}", flush=True)
                return "killed only by a special test"
        print(f"survived at line {mutant.line_number()}: {mutant.key()}", flush=True)
        return "survived"

    def check_control(self) -> None:
        """Unless the original survives, a kill means nothing."""
        path = KERNELS / "internal/fake_quant_stages.cc"
        with tempfile.TemporaryDirectory() as folder:
            objects = compile_sources(self.build, path, path.read_text(), Path(folder))
            if (
                objects is None
                or self.original_report(self.build.target, (), 100) is None
                or self.is_killed(path, objects)
                or self.fails_special_tests(objects)
            ):
                sys.exit("the kernels do not build and pass even without a mutation")


def all_mutants() -> list[Mutant]:
    # A plain header would rebuild the callers of the kernels too.
    files = sorted([*KERNELS.rglob("*.cc"), *KERNELS.rglob("*-inl.h")])
    return [
        mutant for path in files if not NOT_MUTATED.search(path.name) for mutant in mutants_of(path)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--count", type=int, default=100, help="how many mutants to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="words of the mutants to draw from")
    options = parser.parse_args()

    experiment = Experiment(read_build(options.build))
    experiment.check_control()
    mutants = [
        mutant for mutant in all_mutants() if any(word in mutant.key() for word in options.only)
    ]
    drawn = random.Random(options.seed).sample(mutants, min(options.count, len(mutants)))
    groups = tomllib.loads(EQUIVALENT.read_text())["equivalent"]
    equivalent = {key for group in groups for key in group["mutants"]}
    untried = [mutant for mutant in drawn if mutant.key() not in equivalent]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fates = Counter(pool.map(experiment.fate, untried))
    fates["listed as equivalent"] = len(drawn) - len(untried)
    print(f"{len(drawn)} of {len(mutants)} mutants, on {experiment.build.target}: {dict(fates)}")
    return 1 if fates["survived"] else 0


if __name__ == "__main__":
    sys.exit(main())
