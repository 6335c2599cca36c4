"""Runs clang-tidy on the given sources of a finished build: tidy.py BUILD_DIR FILE...

Sources that are compiled as one file are checked as one. A file that passed is not checked again
until its object file, and so anything that it includes, or the configuration changes.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIGURATION = Path(".clang-tidy")
# One Highway target has all of a kernel's source; the others would only repeat it.
ONE_TARGET = ["--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]


def object_files(build: Path) -> dict[Path, Path]:
    commands = json.loads((build / "compile_commands.json").read_text())
    return {Path(entry["file"]): build / entry["output"] for entry in commands}


def units_of(objects: dict[Path, Path]) -> dict[Path, Path]:
    """For each source that a unity file includes, that file."""
    return {
        Path(source): unit
        for unit in objects
        if unit.parent.name == "Unity"
        for source in re.findall(r'#include "(.*)"', unit.read_text())
    }


def passed_before(stamp: Path, object_file: Path | None) -> bool:
    if object_file is None or not object_file.exists() or not stamp.exists():
        return False
    return stamp.stat().st_mtime > max(object_file.stat().st_mtime, CONFIGURATION.stat().st_mtime)


def check(build: Path, source: Path, object_file: Path | None) -> bool:
    stamp = build / "tidy" / f"{os.path.relpath(source)}.passed"
    if passed_before(stamp, object_file):
        return True
    command = ["clang-tidy", "--quiet", "-p", str(build), *ONE_TARGET, str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    build, *sources = (Path(argument) for argument in sys.argv[1:])
    objects = object_files(build)
    units = units_of(objects)
    files = sorted({units.get(source.resolve(), source.resolve()) for source in sources})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda file: check(build, file, objects.get(file)), files))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
