"""Runs whole models for the tests, and reads the dumps and the reports."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from client import Json, Qverify

Arrays = dict[str, Any]


def codes(dtype: Any, *shape: int, seed: int = 0) -> Any:
    """Noise over the whole type."""
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def path_in(qverify: Qverify, name: str) -> Path:
    return (qverify.folder or Path()) / name


def save(qverify: Qverify, name: str, arrays: Mapping[str, Any]) -> str:
    np.savez(path_in(qverify, name), **arrays)
    return name


def dump_of(
    qverify: Qverify,
    model: Path,
    *options: object,
    inputs: Arrays | None = None,
    out: str = "dump.npz",
) -> Arrays:
    """Every tensor that `qverify run` gives. Raises unless it exits with 0."""
    given = [] if inputs is None else ["--input", save(qverify, "inputs.npz", inputs)]
    result = qverify.run("run", model, *given, *options, "--out", out)
    if result.returncode != 0:
        raise RuntimeError(f"exit status {result.returncode}:\n{result.stderr}")
    with np.load(path_in(qverify, out)) as stored:
        return dict(stored)


def assert_same(got: Arrays, want: Arrays) -> None:
    """Each tensor of `want` is in `got`, with its type, its shape and its values."""
    for name, array in want.items():
        np.testing.assert_array_equal(got[name], array, err_msg=name, strict=True)


def rows_of(report: Json) -> dict[str, Json]:
    """The layers of a report by their names, covered or not, in the model's order."""
    rows = sorted(report["layers"] + report["not_covered"], key=lambda row: row["position"])
    return {row["name"]: row for row in rows}


def answer_of(report: Json) -> str:
    return " ".join(report["conclusion"])
