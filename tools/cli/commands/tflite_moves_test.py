"""The nodes of a .tflite file that move or select data do as NumPy does."""

import numpy as np
import pytest
from tflite_writer import RELU, TYPES, TfliteGraph
from whole_runs import assert_same, codes, dump_of, rows_of, save

X, W = codes(np.int8, 2, 1, 3, 4, seed=1), codes(np.int8, 2, 1, 3, 4, seed=2)
TIES = np.int8([[3, 7, 7, -2], [-5, -5, -9, -9], [3, 7, 0, -9]])
INPUTS = {"x": X, "w": W, "ties": TIES}
ZERO_POINT = -7
PADS = [[0, 1], [0, 0], [2, 1], [1, 3]]
INDEX = {"output_type": TYPES["int64"]}

# The kind, the inputs, the options, and the output or a list of them.
MOVES = [
    ("RESHAPE", ["x", [4, -1]], {}, X.reshape(4, 6)),
    ("RESHAPE", ["x"], {"shape": [-1, 2, 2]}, X.reshape(6, 2, 2)),
    ("SQUEEZE", ["x"], {}, X.squeeze()),
    ("SQUEEZE", ["x"], {"axes": [-3]}, X.squeeze(1)),
    ("TRANSPOSE", ["x", [2, 0, 3, 1]], {}, X.transpose(2, 0, 3, 1)),
    ("TRANSPOSE", ["x", [-1, 1, 0, -2]], {}, X.transpose(3, 1, 0, 2)),
    ("PAD", ["x", PADS], {}, np.pad(X, PADS, constant_values=ZERO_POINT)),
    ("PAD", ["x", np.int64(PADS)], {}, np.pad(X, PADS, constant_values=ZERO_POINT)),
    ("PADV2", ["x", PADS, np.int8([99])], {}, np.pad(X, PADS, constant_values=99)),
    ("MIRROR_PAD", ["x", PADS], {}, np.pad(X, PADS, "reflect")),
    ("MIRROR_PAD", ["x", PADS], {"is_symmetric": 1}, np.pad(X, PADS, "symmetric")),
    ("SLICE", ["x", [1, 0, 1, 1], [1, 1, -1, 2]], {}, X[1:, :, 1:, 1:3]),
    ("STRIDED_SLICE", ["ties", [0, -3], [9, -1], [2, 1]], {}, TIES[0:9:2, -3:-1]),
    ("STRIDED_SLICE", ["ties", [-1, 9], [0, -9], [-1, -2]], {}, TIES[-1:0:-1, 9:-9:-2]),
    ("STRIDED_SLICE", ["ties", [1, 1], [2, 2], [1, -1]], {"begin_mask": 3}, TIES[:2, :2:-1]),
    ("STRIDED_SLICE", ["ties", [1, 1], [2, 2], [1, -1]], {"end_mask": 3}, TIES[1:, 1::-1]),
    ("STRIDED_SLICE", ["ties", [-1, 1], [0, 3], [1, 1]], {"shrink_axis_mask": 1}, TIES[-1, 1:3]),
    ("STRIDED_SLICE", ["ties", [-2, 1], [0, 0], [1, 1]], {"shrink_axis_mask": 3}, TIES[-2, 1]),
    ("STRIDED_SLICE", ["x", [1], [2], [1]], {}, X[1:2]),
    (
        "STRIDED_SLICE",
        ["x", [1, 0, 0, 1], [0, 0, 0, 3], [1, 1, 1, 1]],
        {"shrink_axis_mask": 1, "ellipsis_mask": 2, "new_axis_mask": 4},
        X[1, ..., None, 1:3],
    ),
    ("SPLIT", [-1, "x"], {"count": 2}, np.split(X, 2, -1)),
    ("SPLIT", [2, "x"], {"count": 3}, np.split(X, 3, 2)),
    ("SPLIT_V", ["x", [1, -1, 1], -1], {"count": 3}, np.split(X, [1, 3], -1)),
    ("CONCATENATION", ["x", "w", "x"], {"axis": -2}, np.concatenate([X, W, X], -2)),
    ("CONCATENATION", ["w", "x"], {}, np.concatenate([W, X])),
    ("PACK", ["x", "w"], {"count": 2, "axis": -1}, np.stack([X, W], -1)),
    ("PACK", ["x", "w", "w"], {"count": 3, "axis": 1}, np.stack([X, W, W], 1)),
    ("UNPACK", ["x"], {"count": 3, "axis": -2}, list(np.moveaxis(X, -2, 0))),
    ("ARG_MAX", ["ties", -1], INDEX, TIES.argmax(-1)),
    ("ARG_MAX", ["ties", [0]], {"output_type": TYPES["int32"]}, np.int32(TIES.argmax(0))),
    ("ARG_MAX", ["x", 2], INDEX, X.argmax(2)),
    ("ARG_MIN", ["ties", 1], INDEX, TIES.argmin(1)),
]

# LiteRT refuses each of these. The outputs are what the file states.
MALFORMED = [
    ("RESHAPE", ["x", [5, -1]], {}, X),
    ("RESHAPE", ["x", [-1, -1]], {}, X),
    ("RESHAPE", ["x", [2**31 - 1] * 4], {}, X),
    ("RESHAPE", [], {}, X),
    ("SQUEEZE", ["x"], {"axes": [0]}, X),
    ("SQUEEZE", ["x"], {"axes": [4]}, X),
    ("TRANSPOSE", ["x", [0, 1, 2, 2]], {}, X),
    ("TRANSPOSE", ["x", [0, 1]], {}, X),
    ("TRANSPOSE", ["x"], {}, X),
    ("PAD", ["x", [1, 1]], {}, X),
    ("PAD", ["x", [[0, 2**31 - 1]] * 4], {}, X),
    ("PAD", ["x", [[-9, 0]] * 4], {}, X),
    ("PADV2", ["x", PADS, np.float32([1])], {}, X),
    ("SLICE", ["x", [0, 0, 0, 0], [1, 1]], {}, X),
    ("SLICE", ["x", [0, 0, 2, 0], [2, 1, 3, 4]], {}, X),
    ("STRIDED_SLICE", ["ties", [0, 0], [3, 4], [1, 0]], {}, TIES),
    ("STRIDED_SLICE", ["ties", [0] * 3, [1] * 3, [1] * 3], {}, TIES),
    ("STRIDED_SLICE", ["ties", [7], [8], [1]], {"shrink_axis_mask": 1}, TIES[0]),
    ("SPLIT", [4, "x"], {"count": 2}, np.split(X, 2)),
    ("SPLIT", [2, "x"], {"count": 2}, [X[:, :, :1]] * 2),
    ("SPLIT_V", ["x", [3, 3], -1], {"count": 2}, np.split(X, 2, -1)),
    ("SPLIT_V", ["x", [1, 1, 2], -1], {"count": 2}, np.split(X, 2, -1)),
    ("CONCATENATION", ["x", "ties"], {}, X),
    ("CONCATENATION", ["x", "w"], {"axis": -5}, X),
    ("CONCATENATION", [], {}, X),
    ("PACK", ["x", "ties"], {"count": 2}, X),
    ("PACK", ["x", "w"], {"count": 2, "axis": 5}, X),
    ("ARG_MAX", ["ties", 2], INDEX, TIES.argmax(1)),
    ("ARG_MAX", ["ties", [0, 1]], INDEX, TIES.argmax(1)),
]


def kind_of(move):
    return move[0]


def write(qverify, *moves):
    """Returns the model, which has a node for each move, and the outputs that it states."""
    graph, stated = TfliteGraph(), {}

    def declare(name, array):
        scale = 0.5 if array.dtype == np.int8 else None
        return graph.tensor(name, array.dtype, array.shape, scale, ZERO_POINT)

    for name, array in INPUTS.items():
        declare(name, array)
    for place, (kind, inputs, options, outputs) in enumerate(moves):
        arrays = outputs if isinstance(outputs, list) else [outputs]
        own = {f"{kind}_{place}_{k}": np.asarray(array) for k, array in enumerate(arrays)}
        graph.node(kind, inputs, *map(declare, own, own.values()), **options)
        stated |= own
    return graph.save(qverify.folder / "m.tflite", INPUTS, stated), stated


def test_each_move_gives_numpys_result(qverify):
    model, want = write(qverify, *MOVES)
    assert_same(dump_of(qverify, model, inputs=INPUTS), want)


def test_a_dump_fails_at_each_move_that_is_wrong(qverify):
    model, want = write(qverify, *MOVES)
    right = qverify.report("model", model, "--dump", save(qverify, "a.npz", INPUTS | want))
    assert {row["verdict"] for row in rows_of(right).values()} == {"pass"}
    for name, array in want.items():
        want[name] = array.copy()
        want[name].flat[-1] ^= 1
    dump = save(qverify, "b.npz", INPUTS | want)
    wrong = qverify.report("model", model, "--dump", dump, status=1)
    assert {row["verdict"] for row in rows_of(wrong).values()} == {"fail"}
    assert wrong["cause"] == "fault"


@pytest.mark.parametrize("move", MALFORMED, ids=kind_of)
def test_a_malformed_move_is_refused_by_name_and_never_passes(qverify, move):
    model, stated = write(qverify, move)
    result = qverify.run("run", model, "--out", "dump.npz")
    assert result.returncode in (2, 3)
    assert f"node0 ({kind_of(move)})" in result.stderr
    dump = save(qverify, "stated.npz", INPUTS | stated)
    assert qverify.run("model", model, "--dump", dump).returncode in (2, 3)


def write_concatenation(qverify, dtype, **options):
    """Of every code: from twice the output's scale, from half of it, and from its own."""
    graph = TfliteGraph()
    sides = {"coarse": (0.5, 100), "fine": (0.125, 31), "same": (0.25, 120)}
    inputs = [graph.tensor(name, dtype, (1, 256), *side) for name, side in sides.items()]
    graph.node("CONCATENATION", inputs, graph.tensor("y", dtype, (3, 256), 0.25, 120), **options)
    every = np.arange(256).astype(dtype).reshape(1, 256)
    return graph.save(qverify.folder / "m.tflite", inputs, ["y"]), dict.fromkeys(sides, every)


def test_a_concatenation_rescales_uint8_with_ties_away_from_zero(qverify):
    model, inputs = write_concatenation(qverify, np.uint8)
    x = np.arange(256)
    halves = (x - 31) / 2
    levels = [2 * (x - 100) + 120, np.trunc(halves + np.copysign(0.5, halves)) + 120, x]
    assert_same(dump_of(qverify, model, inputs=inputs), {"y": np.uint8(np.clip(levels, 0, 255))})
    qverify.report("model", model, "--dump", "dump.npz")
    copied = inputs | {"y": np.concatenate(list(inputs.values()))}
    qverify.report("model", model, "--dump", save(qverify, "copied.npz", copied), status=1)


@pytest.mark.parametrize(
    ("dtype", "options", "why"),
    [(np.int8, {}, "rescales codes other than uint8"), (np.uint8, {"activation": RELU}, "fused")],
)
def test_a_concatenation_that_litert_refuses_is_not_covered(qverify, dtype, options, why):
    model, _ = write_concatenation(qverify, dtype, **options)
    result = qverify.run("run", model, "--out", "dump.npz")
    assert result.returncode == 3
    assert "node0 (CONCATENATION) is not covered" in result.stderr
    assert why in result.stderr


def test_a_sum_of_counts_with_a_fused_activation_is_not_covered(qverify):
    model, _ = write(qverify, ("ADD", [[-5], [2]], {"activation": RELU}, np.int32([0])))
    result = qverify.run("run", model, "--out", "dump.npz")
    assert (result.returncode, "fused activation" in result.stderr) == (3, True)


def test_a_tensor_without_a_name_does_not_take_that_of_another(qverify):
    graph = TfliteGraph()
    for name, shape in ("tensor_1", (2, 2)), ("turned", (2, 2)), ("y", (4, 2)):
        graph.tensor(name, np.int8, shape, 0.5)
    graph.tensors["turned"][3] = ""
    graph.node("TRANSPOSE", ["tensor_1", [1, 0]], "turned")
    graph.node("CONCATENATION", ["tensor_1", "turned"], "y")
    model = graph.save(qverify.folder / "m.tflite", ["tensor_1"], ["y"])
    x = np.int8([[1, 2], [3, 4]])
    assert_same(dump_of(qverify, model, inputs={"tensor_1": x}), {"y": np.concatenate([x, x.T])})
