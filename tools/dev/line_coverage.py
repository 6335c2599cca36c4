"""Measures which lines of the reference and the kernels the tests and a corpus run.

Usage: line_coverage.py BUILD [CAMPAIGN]

BUILD is of the preset `coverage`. It fails if a folder is below 95%.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ["reference", "optimized/kernels"]
LEAST_SHARE = 0.95

# The command line reaches the explanations, the formulas and the proofs. The other tests in Python
# are about processes and files.
KEPT = "bounds|main|model|networks|profiles|prove|replay|run|small_floats|(small_float_)?witnesses"
SKIPPED_TESTS = rf"^(?!({KEPT})_test)\w+_test$"


def run_tests(build: Path) -> None:
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build)
    names = [test["name"] for test in json.loads(listing)["tests"]]
    skipped = "|".join(f"^{name}$" for name in names if re.match(SKIPPED_TESTS, name))
    command = ["ctest", "--quiet", "--output-on-failure", "--parallel", "-E", skipped]
    subprocess.run(command, cwd=build, check=True)


def run_corpus(build: Path, campaign: Path, scratch: Path) -> None:
    """Each target starts by running its whole corpus. To pass, it must also judge a new input."""
    copy = shutil.copytree(campaign, scratch / "campaign")
    command = [str(build / "bin/qverify"), "fuzz", "--out", str(copy), "--cases", "100"]
    subprocess.run(command, cwd=scratch, check=True)


def lines_by_file(build: Path, scratch: Path) -> dict[Path, tuple[int, int]]:
    """How many lines were run, and how many there are."""
    counts = scratch / "all.profdata"
    raw = scratch.glob("*.profraw")
    subprocess.run(["llvm-profdata", "merge", "-o", counts, *raw], check=True)
    programs = [f"--object={program}" for program in sorted((build / "bin").iterdir())]
    command = ["llvm-cov", "export", "--summary-only", f"--instr-profile={counts}", *programs]
    [data] = json.loads(subprocess.check_output(command))["data"]
    lines = {Path(file["filename"]): file["summary"]["lines"] for file in data["files"]}
    return {path: (row["covered"], row["count"]) for path, row in lines.items()}


def report(folder: str, lines: dict[Path, tuple[int, int]]) -> bool:
    own = {path: row for path, row in lines.items() if path.is_relative_to(ROOT / folder)}
    covered, count = (sum(column) for column in zip(*own.values(), strict=True))
    print(f"{folder}/: {covered} of {count} lines, {covered / count:.1%}")
    for path, (run, total) in own.items():
        if run < LEAST_SHARE * total:
            print(f"  {path.relative_to(ROOT)}: {run} of {total}")
    return bool(covered >= LEAST_SHARE * count)


def main() -> int:
    build, *campaigns = (Path(word).resolve() for word in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["LLVM_PROFILE_FILE"] = str(scratch / "%m.profraw")
        run_tests(build)
        for campaign in campaigns:
            run_corpus(build, campaign, scratch)
        lines = lines_by_file(build, scratch)
    results = [report(folder, lines) for folder in FOLDERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
