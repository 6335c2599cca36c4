"""Checks that generic C++ sources know no operator: check_generic.py FILE...

Outside an operator's own files, nothing may name an operator or an input, or test a typed operation
for a member. The names are read from core/operators/, so a new operator's are checked at once.
"""

import re
import sys
from pathlib import Path

from check_includes import TEST_FILE

# Besides every folder named operators/, these are written for particular operators.
SPECIFIC = (
    "core/operations.h",  # The list.
    "core/formats/model/",  # They turn another format's operators into ours.
    "examples/",
    "optimized/api/",
    "optimized/kernels/",
    "properties/faults/",
    "reference/fast/",
    "reference/breakpoints/integer_oracle.cc",
    "tools/peers/onednn_variants.cc",
    "tools/survey/uniform.cc",
    "fuzz/seeds.cc",  # Samples of text for the parsers.
    "fuzz/parser_targets.cc",
)
# Where an input's name is spelt like something else.
HOMONYMS = {
    "core/profile_file/conditions.cc": {"min", "max"},  # TOML keys.
    "fuzz/session.cc": {"w"},  # A file's mode.
    "tools/hosts/library.cc": {"w"},
    "reference/bounds/survey.cc": {"x"},  # A unit.
    "tools/hosts/board_budget.cc": {"b"},
    "properties/generators/activation.cc": {"relu"},  # A kind of clamp.
    "core/formats/signatures.cc": {"gradients", "bias", "scale", "multiplier", "shift"},  # Roles.
    "reports/": {"x", "w", "a", "b", "min", "max", "mean"},  # JSON keys and markup.
}

OPERATOR = re.compile(
    r'(?:^\s+\.name = |exchange\(op\.name, |Record(?:<\w+>)?\(\s*)"(\w+)"', re.MULTILINE
)
INPUT = re.compile(r'\{"(\w+)", (?:Role::)?k[A-Z]')
TYPED = re.compile(r"\bstruct (\w+Op)\b")
MEMBER_TEST = re.compile(r"\brequires\s*(\([^)]*\)\s*)?\{[^}]*\w(\.|->)\w")
COMMENT = re.compile(r"(^|\s)(//.*|/\*[\s\S]*?\*/)")


def names_in(folder: Path) -> set[str]:
    """As they stand in source: a word in quotes, or a type."""
    text = "\n".join(path.read_text() for path in folder.iterdir())
    words = OPERATOR.findall(text) + INPUT.findall(text)
    return {f'"{word}"' for word in words} | set(TYPED.findall(text))


def faults(source: str, text: str, names: set[str]) -> list[str]:
    if "/operators/" in source or source.startswith(SPECIFIC) or TEST_FILE.search(source):
        return []
    code = COMMENT.sub("", text)
    allowed = {word for path in HOMONYMS if source.startswith(path) for word in HOMONYMS[path]}
    used = names & set(re.findall(r'"\w+"|\w+Op\b', code))
    found = [f"{source} names {name}" for name in sorted(used) if name.strip('"') not in allowed]
    return found + [f"{source} tests for a member's name" for _ in MEMBER_TEST.finditer(code)]


def main() -> int:
    names = names_in(Path("core/operators"))
    found = [one for path in sys.argv[1:] for one in faults(path, Path(path).read_text(), names)]
    for fault in found:
        print(f"{fault}; ask the operator's record instead")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
