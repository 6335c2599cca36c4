"""Calls a plain function on a case, by the names of its parameters."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from qverify._signatures import signature, signatures
from qverify._wire import HOLDERS, Array, Case, Unsupported


def named_outputs(op: str, result: Any) -> dict[str, Array]:
    if result is None:
        raise TypeError("the function returned None")
    if isinstance(result, Mapping):
        return {name: np.asarray(value) for name, value in result.items()}
    values = result if isinstance(result, tuple) else (result,)
    names = signature(op).outputs
    if len(values) > len(names):
        raise TypeError(f"the function returned {len(values)} values, but {op} has {len(names)}")
    return {name: np.asarray(value) for name, value in zip(names, values, strict=False)}


def arguments_of(case: Case) -> dict[str, Any]:
    roles = signature(case.op).roles
    arguments = dict(case.attrs)
    for name, array in (case.inputs | case.derived).items():
        is_integer_zero_point = roles[name] == "zero point" and array.dtype.kind != "f"
        value = array.astype(np.int32) if is_integer_zero_point else array
        arguments[name] = value if roles[name] in ("reals", "codes", "gradients") else value[()]
    if "dtype" in arguments:
        arguments["dtype"] = np.dtype(arguments["dtype"])
    return arguments


def changes_nothing(name: str, case: Case) -> bool:
    """Whether the case would mean the same without that argument."""
    own = signature(case.op)
    if name in own.named("zero point"):
        return not case.inputs[name].any()
    if name in ("qmin", "qmax") and "dtype" in case.attrs:
        limits = np.iinfo(case.attrs["dtype"])
        return bool(case.attrs[name] == (limits.min if name == "qmin" else limits.max))
    if name == "out_layout":
        return bool(case.attrs[name] == case.attrs["data_layout"])
    return name in own.defaults and case.attrs[name] == own.defaults[name]


class Function:
    """It gets no case that needs an argument which it lacks, or a type which NumPy lacks."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = inspect.signature(function).parameters.values()
        named = [one for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
        self.function = function
        self.names = {parameter.name for parameter in named}
        self.required = {one.name for one in named if one.default is one.empty}
        self.takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters)
        known = {name for own in signatures().values() for name in (*own.roles, *own.attrs)}
        if unknown := sorted(self.required - known - {"case"}):
            raise TypeError(
                f"no case has the parameter {unknown[0]!r}; the names are "
                + ", ".join(sorted(known))
            )

    def __call__(self, case: Case) -> dict[str, Array]:
        if "case" in self.names:
            return named_outputs(case.op, self.function(case=case))
        if HOLDERS.keys() & {*case.types.values(), case.attrs.get("dtype")}:
            raise Unsupported("NumPy lacks a type of this case")
        outputs = named_outputs(case.op, self.function(**self.bind(case)))
        if "y" in outputs and "dtype" in case.attrs and not self.takes("dtype"):
            returned = outputs["y"].dtype.name
            if returned != case.attrs["dtype"]:
                raise Unsupported(f"the function takes no dtype, and returned {returned}")
        return outputs

    def takes(self, name: str) -> bool:
        return self.takes_any or name in self.names

    def may_omit(self, name: str, case: Case) -> bool:
        if name == "dtype":
            return signature(case.op).outputs == ["y"]  # The type of the result tells.
        if name.endswith("_scale") and "multiplier" in self.names:
            return bool(case.derived)
        return name in case.derived or changes_nothing(name, case)

    def bind(self, case: Case) -> dict[str, Any]:
        arguments = arguments_of(case)
        if missing := sorted(self.required - arguments.keys()):
            raise Unsupported(f"the function needs {missing[0]}, which this case lacks")
        for name in sorted(arguments):
            if not self.takes(name) and not self.may_omit(name, case):
                raise Unsupported(f"the function takes no {name}")
        return {name: value for name, value in arguments.items() if self.takes(name)}
