"""Dumps a whole model on a runtime, and checks that the dumping changed none of its outputs."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from qverify._wire import Array, Json, Unsupported

Arrays = dict[str, Array]


class Runtime(Protocol):
    """Tensors go by the names that the model gives them."""

    format: str

    def load(self, model: Path, inputs: Arrays) -> Callable[[], Arrays]:
        """What runs the untouched model, as a user would, and gives its outputs."""

    def dumps(self, model: Path, inputs: Arrays) -> Iterator[Arrays]:
        """Runs that show the inner tensors too, in several ways: the most complete first."""


def save(path: Path, arrays: Arrays) -> None:
    """np.savez() would take some names for its own arguments."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def holds(dump: Arrays, outputs: Arrays) -> bool:
    return all(
        name in dump and dump[name].tobytes() == one.tobytes() for name, one in outputs.items()
    )


def faithful_dump(runtime: Runtime, model: Path, inputs: Arrays) -> tuple[Arrays, str]:
    outputs = runtime.load(model, inputs)()
    most = 0
    for dump in runtime.dumps(model, inputs):
        most = max(most, len(dump))
        if holds(dump, outputs):
            fewer = f"dumping all {most} tensors changed the outputs, so the dump has {len(dump)}"
            return dump, fewer if len(dump) < most else ""
    raise Unsupported("every way of dumping the model changed its outputs")


def answer_model(runtime: Runtime, request: Json) -> Json:
    model = Path(request["model"])
    with np.load(request["input"]) as stored:
        inputs = dict(stored)
    dump, note = faithful_dump(runtime, model, inputs)
    save(Path(request["dump"]), inputs | dump)
    return {"outputs": {}, "note": note}
