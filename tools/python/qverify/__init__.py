"""Checks quantized kernels against each framework's exact arithmetic. docs/python.md has more.

The modules whose names start with an underscore are internal.
"""

from qverify._commands import Inconclusive, Mismatch, bounds, check, identify
from qverify._models import run
from qverify._operators import Operators, UndefinedWarning, kernels, reference
from qverify._serving import serve
from qverify._wire import Case, Unsupported

__all__ = [
    "Case",
    "Inconclusive",
    "Mismatch",
    "Operators",
    "UndefinedWarning",
    "Unsupported",
    "bounds",
    "check",
    "identify",
    "kernels",
    "reference",
    "run",
    "serve",
]
