"""Whole models, from Python."""

import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from qverify._commands import PROGRAM, PathName, flags
from qverify._operators import UndefinedWarning
from qverify._whole_models import Arrays, save
from qverify._wire import Unsupported

Inputs = ArrayLike | Mapping[str, ArrayLike] | Sequence[ArrayLike]


def named(inputs: Inputs) -> Arrays:
    """A list or a tuple of arrays has the model's inputs in their order."""
    if isinstance(inputs, Mapping):
        return {name: np.asarray(array) for name, array in inputs.items()}
    if isinstance(inputs, list | tuple) and all(isinstance(one, np.ndarray) for one in inputs):
        return {f"arr_{place}": np.asarray(array) for place, array in enumerate(inputs)}
    return {"arr_0": np.asarray(inputs)}


def run(
    model: PathName,
    inputs: Inputs | None = None,
    *,
    profile: PathName | None = None,
    impl: str | None = None,
    seed: int = 0,
) -> Arrays:
    """Every tensor of a .tflite or .onnx model, by its name. Without `inputs`, on seeded noise.

    Raises Unsupported, naming the layer that cannot be run, and ValueError for bad arguments.
    """
    with tempfile.TemporaryDirectory(prefix="qverify") as folder:
        given, dump = Path(folder, "inputs.npz"), Path(folder, "dump.npz")
        options = flags(out=dump, profile=profile, impl=impl, seed=seed)
        if inputs is not None:
            save(given, named(inputs))
            options += flags(input=given)
        command = [str(PROGRAM), "run", str(Path(model).absolute()), *options]
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        said = result.stderr.strip().removeprefix("qverify: ").replace(str(given), "inputs")
        if result.returncode == 3 and dump.exists():
            warnings.warn(said, UndefinedWarning, stacklevel=2)
        elif result.returncode != 0:
            raise {1: RuntimeError, 3: Unsupported}.get(result.returncode, ValueError)(said)
        with np.load(dump) as stored:
            return dict(stored)
