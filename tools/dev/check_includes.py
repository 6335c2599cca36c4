"""Checks what the given sources include: check_includes.py FILE...

The verdict is worth something only if the reference and the kernels share no code, so the rules of
docs/architecture.md are enforced here. Tests may include anything.
"""

import re
import sys
from pathlib import Path

PLAIN_HEADERS = [
    "core/arithmetic.h",
    "core/dtype.h",
    "core/layer_arithmetic.h",
    "core/small_float_arithmetic.h",
]
CHECKERS = ["core/", "reference/", "optimized/", "properties/"]

# What a folder may include besides itself. The longest matching folder applies.
MAY_INCLUDE = {
    "core/": [],
    "reference/": ["core/"],
    "optimized/": ["core/"],
    "optimized/kernels/": PLAIN_HEADERS,
    "properties/": ["core/", "reference/"],
    "fuzz/": [""],
    "cmake/": ["core/", "reference/real.h"],
    "examples/": ["core/", "optimized/", "reference/reference.h"],
    "bench/": CHECKERS,
    "reports/": ["core/"],
    "tools/": [*CHECKERS, "bench/", "reports/"],
}

# Libraries that only some folders may include.
CONFINED = {
    "boost/": ["reference/", "tools/cli/output/provenance.cc"],
    "hwy/": ["optimized/", "bench/limits.cc"],
    "oneapi/": ["tools/peers/onednn"],
    "pugixml": ["reports/"],
    "CLI/": ["tools/cli/arguments/command_line.cc"],
}
# The gate is measured by these, so it must not know them.
FAULTS = "properties/faults/"

# A runtime links the kernels with Highway alone.
NOT_IN_KERNELS = ["fmt/", "nlohmann/", "toml++/"]

INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
TEST_FILE = re.compile(r"(_test\.cc|_support\.h|/testing\.h)$")


def within(path: str, prefixes: list[str]) -> bool:
    return path.startswith(tuple(prefixes))


def is_allowed(source: str, header: str) -> bool:
    if source.startswith("optimized/kernels/") and within(header, NOT_IN_KERNELS):
        return False
    for library, users in CONFINED.items():
        if header.startswith(library):
            return within(source, users)
    if header.startswith(FAULTS):
        return within(source, [FAULTS, "tools/"])
    if not within(header, list(MAY_INCLUDE)):
        return True
    folder = max((name for name in MAY_INCLUDE if source.startswith(name)), key=len, default=None)
    return folder is not None and within(header, [folder, *MAY_INCLUDE[folder]])


def faults(source: str, text: str) -> list[str]:
    if TEST_FILE.search(source):
        return []
    headers = INCLUDE.findall(text)
    return [f"{source} may not include {name}" for name in headers if not is_allowed(source, name)]


def main() -> int:
    found = [fault for source in sys.argv[1:] for fault in faults(source, Path(source).read_text())]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
