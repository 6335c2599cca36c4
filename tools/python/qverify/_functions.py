"""Calls a plain function on a case, by the names of its parameters."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from qverify import _torch
from qverify._signatures import signature, signatures
from qverify._small_floats import as_small_floats
from qverify._wire import HOLDERS, SMALL_FLOATS, Array, Case, Json, Unsupported, numpy_type

# The attributes that name a type, and the trait that declares each.
TYPE_ATTRS = {"dtype": "output", "scale_dtype": "scale_type"}


def named_outputs(op: str, result: Any) -> dict[str, Array]:
    if result is None:
        raise TypeError("the function returned None")
    if not isinstance(result, Mapping):
        values = result if isinstance(result, tuple) else (result,)
        names = signature(op).outputs
        if len(values) > len(names):
            raise TypeError(
                f"the function returned {len(values)} values, but {op} has {len(names)}"
            )
        result = dict(zip(names, values, strict=False))
    return {name: np.asarray(_torch.to_numpy(value)) for name, value in result.items()}


def in_case_format(outputs: dict[str, Array], case: Case) -> dict[str, Array]:
    """Small floats get their type, and the scales of blocks the rank of x."""
    outputs = dict(outputs)
    if "y" in outputs and case.attrs.get("dtype") in SMALL_FLOATS:
        outputs["y"] = as_small_floats(outputs["y"], case.attrs["dtype"], case.x.shape)
    if "scale" in outputs and "scale_dtype" in case.attrs:
        shape = list(case.x.shape)
        shape[case.attrs["axis"]] = -(-shape[case.attrs["axis"]] // case.attrs["block_size"])
        scale = outputs["scale"]
        is_flat = scale.ndim == 1 and scale.size == np.prod(shape)
        if is_flat or scale.squeeze().shape == tuple(one for one in shape if one != 1):
            scale = scale.reshape(shape)
        if case.attrs["scale_dtype"] in SMALL_FLOATS:
            scale = as_small_floats(scale, case.attrs["scale_dtype"], scale.shape)
        outputs["scale"] = scale
    return outputs


def arguments_of(case: Case) -> dict[str, Any]:
    roles = signature(case.op).roles
    arguments = dict(case.attrs)
    for name, array in (case.inputs | case.derived).items():
        value = array
        if roles[name] == "zero point" and array.dtype.kind in "iu":
            value = array.astype(np.int32)
        elif case.types.get(name) in HOLDERS:
            value = array.astype(numpy_type(case.types[name]))
        arguments[name] = value if roles[name] in ("reals", "codes", "gradients") else value[()]
    return arguments | {
        name: numpy_type(arguments[name]) for name in TYPE_ATTRS if name in arguments
    }


def changes_nothing(name: str, case: Case) -> bool:
    """Whether the case would mean the same without that argument."""
    own, attrs = signature(case.op), case.attrs
    if name in own.named("zero point"):
        # The zero of a small float can change the sign of another, where an integer's cannot.
        return case.types[name] not in SMALL_FLOATS and not case.inputs[name].any()
    if name in ("qmin", "qmax") and "dtype" in attrs:
        bits, is_signed = int(attrs["dtype"].split("int")[1]), attrs["dtype"][0] == "i"
        lowest = -(2 ** (bits - 1)) if is_signed else 0
        return bool(attrs[name] == (lowest if name == "qmin" else lowest + 2**bits - 1))
    if name == "out_layout":
        return bool(attrs[name] == attrs["data_layout"])
    if "scale_dtype" in attrs:
        usual: dict[str, list[Any]] = {
            "scale_dtype": ["float8_e8m0fnu", "float16"],
            "block_size": [16 if attrs["scale_dtype"] == "float8_e4m3fn" else 32],
            "axis": [-1, case.x.ndim - 1],
        }
        return name in usual and attrs[name] in usual[name]
    return name in own.defaults and attrs[name] == own.defaults[name]


def words_of(declared: Any) -> list[Any]:
    return list(declared) if isinstance(declared, list | tuple) else [declared]


class Function:
    """It gets no case that needs an argument which it lacks.

    It gets bfloat16 and the integers under 8 bits only if `supports` names them.
    """

    def __init__(self, function: Callable[..., Any], supports: Json, device: str | None) -> None:
        parameters = inspect.signature(function).parameters.values()
        named = [one for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
        self.function = function
        self.supports = {trait: words_of(declared) for trait, declared in supports.items()}
        # Where its tensors lie; "" if it takes NumPy's arrays; None until a call has shown which.
        self.device = device
        if device and not _torch.is_imported():
            raise ValueError("a device is for a function of tensors, but torch is not imported")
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
            return in_case_format(named_outputs(case.op, self.function(case=case)), case)
        named_types = [word for words in self.supports.values() for word in words]
        for dtype in HOLDERS.keys() & {*case.types.values(), case.attrs.get("dtype")}:
            if dtype not in named_types:
                raise Unsupported("NumPy lacks a type of this case")
        outputs = named_outputs(case.op, self.call(self.bind(case)))
        if "y" in outputs and "dtype" in case.attrs and not self.takes("dtype"):
            self.require_type(outputs["y"], case)
        return in_case_format(outputs, case)

    def call(self, arguments: dict[str, Any]) -> Any:
        """One that fails on arrays, in a program that has PyTorch, may be a function of tensors."""

        def on_tensors(device: str) -> Any:
            tensors = {name: _torch.to_torch(value, device) for name, value in arguments.items()}
            return self.function(**tensors)

        if self.device:
            return on_tensors(self.device)
        try:
            result, self.device = self.function(**arguments), ""
        except Unsupported:
            raise
        except Exception:
            if self.device is not None or not _torch.is_imported():
                raise
            result, self.device = on_tensors("cpu"), "cpu"
        return result

    def require_type(self, y: Array, case: Case) -> None:
        """Of a function that is not told the type: its result must tell, or else `supports`."""
        wanted, returned = case.attrs["dtype"], y.dtype.name
        is_held = wanted in HOLDERS or (wanted in SMALL_FLOATS and returned not in SMALL_FLOATS)
        if returned == wanted or (is_held and self.is_fixed("dtype")):
            return
        refusal = f"the function takes no dtype, and returned {returned}"
        if {wanted, returned} & set(SMALL_FLOATS) and "output" not in self.supports:
            refusal += '; name its small float, as in supports={"output": "float4_e2m1fn"}'
        raise Unsupported(refusal)

    def takes(self, name: str) -> bool:
        return self.takes_any or name in self.names

    def is_fixed(self, name: str) -> bool:
        """Whether `supports` leaves an attribute only one value."""
        words = self.supports.get(TYPE_ATTRS.get(name, name), [])
        return len(words) == 1 and not isinstance(words[0], Mapping)

    def may_omit(self, name: str, case: Case) -> bool:
        if name == "dtype":
            return signature(case.op).outputs[0] == "y"  # See require_type().
        is_of_blocks = name in ("scale_dtype", "block_size") and "scale_dtype" in case.attrs
        if (is_of_blocks or name == "saturate") and self.is_fixed(name):
            return True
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
