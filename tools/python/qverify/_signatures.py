"""What each operator takes and gives, as its record in the compiled program has it."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from qverify._wire import Json


@dataclass
class Signature:
    roles: dict[str, str]  # Of the inputs, by their names.
    attrs: list[str]
    defaults: Json
    usual_attrs: Json  # What a call takes for granted, though a case file must say it.
    usual_codes: str
    outputs: list[str]

    def named(self, *roles: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def data(self) -> list[str]:
        return self.named("reals", "codes")

    def positional(self) -> list[str]:
        """The tensors; and the scale, if there is only one."""
        scales = self.named("scale")
        tensors = self.named("gradients", "reals", "codes", "weights")
        return tensors + scales if len(scales) == 1 else tensors


@cache
def signatures() -> dict[str, Signature]:
    records = json.loads((files("qverify") / "_signatures.json").read_text())
    return {op: Signature(**record) for op, record in records.items()}


def signature(op: str) -> Signature:
    if op not in signatures():
        raise ValueError(f"unknown operator {op!r}; the choices are {', '.join(signatures())}")
    return signatures()[op]
