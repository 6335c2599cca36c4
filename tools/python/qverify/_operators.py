"""The reference and the Highway kernels, as functions on NumPy arrays."""

import os
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qverify._arguments import split
from qverify._wire import Array, array_of, stored

Profile = str | os.PathLike[str]


class UndefinedWarning(RuntimeWarning):
    """The profile promises nothing about some of the elements that the reference returned."""


class Operators:
    """Each takes the inputs and attributes of the case format by name, and releases the GIL.

    They raise ValueError for invalid arguments, and Unsupported for a case that is not offered.
    """

    def __init__(self, implementation: str) -> None:
        """That is "reference", "highway" or "highway:TARGET"."""
        self._implementation = implementation

    def _run(self, op: str, profile: Profile, **arguments: Any) -> tuple[Array, ...]:
        # An adapter's environment has this package without its compiled part.
        from qverify import _native

        attrs, inputs = split(arguments)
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

    def quantize(self, x: ArrayLike, scale: ArrayLike, *, profile: Profile, **more: Any) -> Array:
        return self._run("quantize", profile, x=x, scale=scale, **{"dtype": "int8"} | more)[0]

    def dequantize(self, x: Array, scale: ArrayLike, *, profile: Profile, **more: Any) -> Array:
        return self._run("dequantize", profile, x=x, scale=scale, **more)[0]

    def requantize(self, x: Array, *, profile: Profile, **more: Any) -> Array:
        return self._run("requantize", profile, x=x, **{"dtype": "int8"} | more)[0]

    def choose_qparams(self, *, profile: Profile, **more: Any) -> tuple[Array, ...]:
        """Returns the scale and the zero point."""
        return self._run("choose_qparams", profile, **{"dtype": "int8"} | more)

    def fake_quant_min_max(self, x: ArrayLike, *, profile: Profile, **more: Any) -> Array:
        return self._run("fake_quant_min_max", profile, x=x, **more)[0]

    def fake_quant_min_max_grad(
        self, gradients: ArrayLike, x: ArrayLike, *, profile: Profile, **more: Any
    ) -> tuple[Array, ...]:
        """Returns dx, and with form="vars" also dmin and dmax."""
        return self._run("fake_quant_min_max_grad", profile, gradients=gradients, x=x, **more)

    def fake_quant(self, x: ArrayLike, scale: ArrayLike, *, profile: Profile, **more: Any) -> Array:
        return self._run("fake_quant", profile, x=x, scale=scale, **more)[0]

    def fake_quant_grad(
        self, gradients: ArrayLike, x: ArrayLike, scale: ArrayLike, *, profile: Profile, **more: Any
    ) -> tuple[Array, ...]:
        """Returns dx, and if learnable also dscale and dzero_point."""
        return self._run("fake_quant_grad", profile, gradients=gradients, x=x, scale=scale, **more)

    def conv2d_transpose(self, x: Array, w: Array, *, profile: Profile, **more: Any) -> Array:
        return self._run("conv2d_transpose", profile, x=x, w=w, **more)[0]


reference = Operators("reference")
kernels = Operators("highway")
