"""The small changes that mutate.py makes to C++: of roundings, casts, comparisons and indices."""

import re
from dataclasses import dataclass
from pathlib import Path

# clang-format puts spaces around binary operators, which tells them from templates and pointers.
OPERATORS = {
    " < ": " <= ",
    " <= ": " < ",
    " > ": " >= ",
    " >= ": " > ",
    " == ": " != ",
    " != ": " == ",
    " + ": " - ",
    " - ": " + ",
    " + 1": " + 0",
    " - 1": " - 0",
    " / ": " % ",
    " % ": " / ",
    " << ": " >> ",
    " >> ": " << ",
    " && ": " || ",
    " || ": " && ",
}

NAMES = {
    "std::min": "std::max",
    "std::max": "std::min",
    "hn::Min": "hn::Max",
    "hn::Max": "hn::Min",
    "hn::Add": "hn::Sub",
    "hn::Sub": "hn::Add",
    "hn::Lt": "hn::Le",
    "hn::Le": "hn::Lt",
    "hn::Gt": "hn::Ge",
    "hn::Ge": "hn::Gt",
    "hn::And": "hn::Or",
    "hn::Or": "hn::And",
    "hn::Round": "hn::Trunc",
    "hn::Trunc": "hn::Round",
    "hn::Floor": "hn::Trunc",
    "hn::NearestInt": "hn::CeilInt",
    "std::nearbyint": "std::round",
    "std::round": "std::nearbyint",
    "std::floor": "std::trunc",
    "static_cast<double>": "static_cast<float>",
    "static_cast<int64_t>": "static_cast<int32_t>",
    "static_cast<int32_t>": "static_cast<int16_t>",
    "30": "29",
    "31": "30",
    "32": "31",
    "62": "61",
    "63": "62",
}

NOT_CODE = re.compile(r'//.*|"(?:\\.|[^"\\])*"|^\s*#.*|static_assert.*', re.MULTILINE)


@dataclass(frozen=True)
class Mutant:
    path: Path
    text: str
    start: int
    old: str
    new: str

    def applied(self) -> str:
        return self.text[: self.start] + self.new + self.text[self.start + len(self.old) :]

    def line_number(self) -> int:
        return self.text.count("\n", 0, self.start) + 1

    def key(self) -> str:
        """The file and the line as mutated, which stay the same when other lines move."""
        return f"{self.path.name}: {self.applied().splitlines()[self.line_number() - 1].strip()}"


def mutants_of(path: Path) -> list[Mutant]:
    text = path.read_text()
    code = NOT_CODE.sub(lambda match: "\0" * len(match[0]), text)
    patterns = {
        re.escape(old) + (r"\b" if old[-1].isdigit() else ""): new for old, new in OPERATORS.items()
    }
    patterns |= {rf"(?<![\w.]){re.escape(old)}(?![\w.])": new for old, new in NAMES.items()}
    return [
        Mutant(path, text, match.start(), match[0], new)
        for pattern, new in patterns.items()
        for match in re.finditer(pattern, code)
    ]
