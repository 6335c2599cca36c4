"""The reference and the Highway kernels, as functions on NumPy arrays."""

import inspect
import os
import warnings
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import numpy as np

from qverify._arguments import split
from qverify._signatures import signatures
from qverify._wire import Array, array_of, stored

Profile = str | os.PathLike[str]


class UndefinedWarning(RuntimeWarning):
    """The profile promises nothing about some of the elements that the reference returned."""


class Operators:
    """A method for each operator, which takes its inputs and attributes and releases the GIL.

    They raise ValueError for invalid arguments, and Unsupported for a case that is not offered.
    """

    def __init__(self, implementation: str) -> None:
        """`implementation` is "reference", "highway" or "highway:TARGET"."""
        self._implementation = implementation

    def _run(self, op: str, profile: Profile, **arguments: Any) -> tuple[Array, ...]:
        # An adapter's environment has this package without its compiled part.
        from qverify import _native

        attrs, inputs = split(op, arguments)
        tensors = {}
        for name, array in inputs.items():
            dtype, elements = stored(array)
            tensors[name] = (dtype, array.shape, elements.reshape(-1).view(np.uint8))
        outputs, undefined = _native.run(
            self._implementation, op, attrs, tensors, os.fspath(profile)
        )
        if undefined:
            warnings.warn(f"{profile} is {undefined}", UndefinedWarning, stacklevel=3)
        return tuple(array_of(*output) for output in outputs)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *signatures()]

    def __getattr__(self, op: str) -> Callable[..., Any]:
        if op not in signatures():
            raise AttributeError(f"there is no operator {op!r}", name=op, obj=self)
        own = signatures()[op]
        header = inspect.Signature(
            [
                *(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in own.positional()),
                Parameter("profile", Parameter.KEYWORD_ONLY),
                Parameter("more", Parameter.VAR_KEYWORD),
            ]
        )

        def run(*args: Any, **kwargs: Any) -> Array | tuple[Array, ...]:
            arguments = header.bind(*args, **kwargs).arguments
            more = arguments.pop("more", {})
            outputs = self._run(op, **own.usual_attrs | arguments | more)
            return outputs if len(own.outputs) > 1 else outputs[0]

        vars(run)["__signature__"] = header
        run.__name__ = op
        run.__doc__ = (
            f"Takes {', '.join([*own.roles, *own.attrs])}; gives {', '.join(own.outputs)}."
        )
        return run


reference = Operators("reference")
kernels = Operators("highway")
