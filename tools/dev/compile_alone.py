"""Compiles each source without its unity file and precompiled header: compile_alone.py BUILD_DIR

A unity file or a precompiled header hides a missing include, which a plain build then trips over.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import object_files, passed_before, units_of

PRECOMPILED = re.compile(r" -Xclang -include(-pch)? -Xclang \S+")


def check(build: Path, source: Path, command: str, object_file: Path) -> bool:
    stamp = build / "alone" / f"{os.path.relpath(source)}.passed"
    if passed_before(stamp, object_file):
        return True
    compiler = PRECOMPILED.sub("", command.split(" -o ")[0])
    script = f'{compiler} -fsyntax-only "$0"'
    if subprocess.run(["sh", "-c", script, source], cwd=build, check=False).returncode != 0:
        return False
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1])
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    objects = object_files(build)
    units = units_of(objects)
    for source, command in commands.items():
        if PRECOMPILED.search(command) and not source.is_relative_to(build.resolve()):
            units[source] = source
    jobs = [(source, commands[unit], objects[unit]) for source, unit in units.items()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda job: check(build, *job), jobs))
    print(f"{sum(passed)} of {len(passed)} sources compile alone")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
