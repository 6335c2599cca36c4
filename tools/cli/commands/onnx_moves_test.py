"""The nodes of an .onnx file that move or select data do as NumPy does."""

import numpy as np
import pytest
from onnx_builder import OnnxGraph
from onnx_writer import field
from whole_runs import assert_same, codes, dump_of, rows_of, save

X, W = codes(np.int8, 2, 1, 3, 4, seed=1), codes(np.int8, 2, 1, 3, 4, seed=2)
TIES = np.float32([[3, 7, 7, -2], [-5, -5, -9, -9], [3, 7, 0, -9]])
INPUTS = {"x": X, "w": W, "ties": TIES}
PADS, PAIRS = [0, 0, 2, 1, 1, 0, 1, 3], [[0, 1], [0, 0], [2, 1], [1, 3]]
FAR = 2**63 - 1

# The kind, the inputs, the attributes, and the output or a list of them.
MOVES = [
    ("Reshape", ["x", [4, -1]], {}, X.reshape(4, 6)),
    ("Reshape", ["x", [0, -1, 0]], {}, X.reshape(2, 4, 3)),
    ("Flatten", ["x"], {}, X.reshape(2, 12)),
    ("Flatten", ["x"], {"axis": -1}, X.reshape(6, 4)),
    ("Flatten", ["x"], {"axis": 0}, X.reshape(1, 24)),
    ("Squeeze", ["x"], {}, X.squeeze()),
    ("Squeeze", ["x", [-3]], {}, X.squeeze(1)),
    ("Unsqueeze", ["ties", [-1, 0]], {}, TIES[None, ..., None]),
    ("Transpose", ["x"], {}, X.T),
    ("Transpose", ["x"], {"perm": [2, 0, 3, 1]}, X.transpose(2, 0, 3, 1)),
    ("Pad", ["x", PADS], {}, np.pad(X, PAIRS)),
    ("Pad", ["x", PADS, np.int8(99)], {}, np.pad(X, PAIRS, constant_values=99)),
    ("Pad", ["x", PADS], {"mode": "reflect"}, np.pad(X, PAIRS, "reflect")),
    ("Pad", ["x", PADS], {"mode": "edge"}, np.pad(X, PAIRS, "edge")),
    ("Pad", ["x", PADS], {"mode": "wrap"}, np.pad(X, PAIRS, "wrap")),
    ("Pad", ["ties", [2, 1], "", [-1]], {}, np.pad(TIES, [[0, 0], [2, 1]])),
    ("Pad", ["ties", [-1, 1, 0, -2]], {}, np.pad(TIES[1:, :-2], [[0, 0], [1, 0]])),
    ("Slice", ["x", [1, 0, 1], [2, 1, FAR]], {}, X[1:, :, 1:]),
    ("Slice", ["x", [-3, 1], [-1, 9], [-1, 0]], {}, X[1:9, ..., -3:-1]),
    ("Slice", ["ties", [-1, FAR], [0, -FAR - 1], "", [-1, -2]], {}, TIES[-1:0:-1, ::-2]),
    ("Slice", ["ties", [0], [FAR], [1], [FAR]], {}, TIES[:, :1]),
    ("Slice", ["ties", [-10], [-FAR - 1], [1], [-1]], {}, TIES[:, :1]),
    ("Split", ["x"], {"axis": -1, "num_outputs": 2}, np.split(X, 2, -1)),
    ("Split", ["x"], {"axis": 2, "num_outputs": 2}, np.split(X, [2], 2)),
    ("Split", ["x", [1, 2, 1]], {"axis": 3}, np.split(X, [1, 3], 3)),
    ("Concat", ["x", "w", "x"], {"axis": -2}, np.concatenate([X, W, X], -2)),
    ("Concat", [W[:1], "x"], {"axis": 0}, np.concatenate([W[:1], X])),
    ("Gather", ["x", [[-1, 0], [2, 2]]], {"axis": -2}, X.take([[-1, 0], [2, 2]], -2)),
    ("ArgMax", ["ties"], {}, TIES.argmax(0, keepdims=True)),
    ("ArgMax", ["x"], {"axis": -2, "keepdims": 0}, X.argmax(-2)),
    ("ArgMax", ["ties"], {"axis": 1, "select_last_index": 1}, np.int64([[2], [1], [1]])),
    ("ArgMin", ["ties"], {"axis": 1, "keepdims": 0}, TIES.argmin(1)),
]

# Opset 9 has attributes where later ones have inputs.
OLD_MOVES = [
    ("Squeeze", ["x"], {"axes": [1]}, X.squeeze(1)),
    ("Unsqueeze", ["ties"], {"axes": [1]}, TIES[:, None]),
    ("Slice", ["x"], {"starts": [1], "ends": [-1], "axes": [3]}, X[..., 1:-1]),
    ("Split", ["x"], {"axis": 3, "split": [3, 1]}, np.split(X, [3], 3)),
    ("Pad", ["ties"], {"pads": [1] * 4, "value": 2.5}, np.pad(TIES, 1, constant_values=2.5)),
]

MALFORMED = [
    ("Reshape", ["x", [5, -1]], {}, X),
    ("Reshape", ["x", [-1, -1]], {}, X),
    ("Reshape", ["x", [FAR, FAR, -1]], {}, X),
    ("Reshape", ["x"], {}, X),
    ("Flatten", ["x"], {"axis": 5}, X),
    ("Squeeze", ["x", [0]], {}, X),
    ("Unsqueeze", ["x", [1, 1]], {}, X),
    ("Transpose", ["x"], {"perm": [0, 1, 2, 2]}, X),
    ("Transpose", ["x"], {"perm": [0, 1]}, X),
    ("Transpose", [], {}, X),
    ("Pad", ["x", [1, 1]], {}, X),
    ("Pad", ["x", [FAR] * 8], {}, X),
    ("Pad", ["x", [-9] * 8], {}, X),
    ("Pad", ["x", PADS], {"mode": "sideways"}, X),
    ("Slice", ["x", [0], [1], [0], [0]], {}, X),
    ("Slice", ["x", [0], [1], [4]], {}, X),
    ("Slice", ["x", [0, 0], [1]], {}, X),
    ("Slice", ["x", np.float32([np.nan]), [1]], {}, X),
    ("Split", ["x", [3, 3]], {"axis": 3}, [X, X]),
    ("Split", ["x", [1, 1, 2]], {"axis": 3}, [X, X]),
    ("Concat", ["x", "ties"], {"axis": 0}, X),
    ("Concat", ["x", "w"], {"axis": 4}, X),
    ("Concat", ["x", ""], {"axis": 0}, X),
    ("Gather", ["x", [2]], {}, X),
    ("ArgMax", ["ties"], {"axis": -3}, TIES.argmax(0)),
]


def kind_of(move):
    return move[0]


def write(qverify, *moves, opset=21):
    """Returns the model, which has a node for each move, and the outputs that those state."""
    graph, stated = OnnxGraph(opset), {}
    for place, (kind, inputs, attributes, outputs) in enumerate(moves):
        arrays = outputs if isinstance(outputs, list) else [outputs]
        own = {f"{kind}_{place}_{k}": array for k, array in enumerate(arrays)}
        graph.node(kind, inputs, *own, **attributes)
        stated |= own
    return graph.save(qverify.folder / "m.onnx", INPUTS, stated), stated


@pytest.mark.parametrize(("opset", "moves"), [(21, MOVES), (9, OLD_MOVES)])
def test_each_move_gives_numpys_result(qverify, opset, moves):
    model, want = write(qverify, *moves, opset=opset)
    assert_same(dump_of(qverify, model, inputs=INPUTS), want)


def test_a_dump_fails_at_each_move_that_is_wrong(qverify):
    model, want = write(qverify, *MOVES)
    right = qverify.report("model", model, "--dump", save(qverify, "a.npz", INPUTS | want))
    assert {row["verdict"] for row in rows_of(right).values()} == {"pass"}
    for name, array in want.items():
        want[name] = array.copy()
        want[name].flat[-1] = array.flat[-1] == 0
    dump = save(qverify, "b.npz", INPUTS | want)
    wrong = qverify.report("model", model, "--dump", dump, status=1)
    assert {row["verdict"] for row in rows_of(wrong).values()} == {"fail"}
    assert wrong["cause"] == "fault"


@pytest.mark.parametrize("move", MALFORMED, ids=kind_of)
def test_a_malformed_move_is_refused_by_name_and_never_passes(qverify, move):
    model, stated = write(qverify, move)
    result = qverify.run("run", model, "--out", "dump.npz")
    assert result.returncode in (2, 3)
    assert f"{kind_of(move)}_0_0 ({kind_of(move)})" in result.stderr
    dump = save(qverify, "stated.npz", INPUTS | stated)
    assert qverify.run("model", model, "--dump", dump).returncode in (2, 3)


def test_a_name_that_is_made_up_is_not_that_of_another_node(qverify):
    graph = OnnxGraph()
    graph.node("Flatten", ["x"], "nameless")
    graph.nodes[0] = graph.nodes[0].replace(field(3, "nameless"), b"")
    graph.node("DynamicQuantizeLinear", ["ties"], "codes", "scale", "zero_point")
    for name in ("node0", "codes/parameters"):
        graph.node("Flatten", ["x"], name)
    model = graph.save(qverify.folder / "m.onnx", INPUTS, ["nameless", "codes"])
    dump_of(qverify, model, inputs=INPUTS)
    rows = rows_of(qverify.report("model", model, "--dump", "dump.npz"))
    assert list(rows) == ["node0_", "codes/parameters_", "codes", "node0", "codes/parameters"]


def test_a_shape_is_worked_out_as_an_exporter_writes_it(qverify):
    graph = OnnxGraph()
    batch = graph.node("Gather", [graph.node("Shape", ["x"], "shape"), 0], "batch")
    rows = graph.node("Unsqueeze", [graph.node("Mul", [batch, 3], "thrice"), [0]], "rows")
    graph.node("Reshape", ["x", graph.node("Concat", [rows, [-1]], "new", axis=0)], "y")
    model = graph.save(qverify.folder / "m.onnx", {"x": X}, ["y"])
    want = {"thrice": np.int64(6), "y": X.reshape(6, 4)}
    assert_same(dump_of(qverify, model, inputs={"x": X}), want)


@pytest.mark.parametrize("is_group", [False, True])
def test_a_concatenation_rescales_with_ties_to_even(qverify, is_group):
    x, graph = np.arange(256), OnnxGraph()
    sides = [("x", 0.5, np.uint8(100)), ("x", 0.125, np.uint8(31)), ("x", 0.25, np.uint8(120))]
    if is_group:
        graph.group("Concat", sides, ("y", 0.25, np.uint8(120)), axis=-1)
    else:
        operands = [0.25, np.uint8(120), *(part for side in sides for part in side)]
        graph.node("QLinearConcat", operands, "y", axis=-1)
    inputs = {"x": np.uint8(x)}
    model = graph.save(qverify.folder / "m.onnx", inputs, ["y"])
    levels = np.concatenate([2 * (x - 100) + 120, np.rint((x - 31) / 2) + 120, x])
    assert_same(dump_of(qverify, model, inputs=inputs), {"y": np.uint8(levels.clip(0, 255))})


def test_a_group_moves_codes_and_pads_with_the_code_of_its_constant(qverify):
    graph, parameters = OnnxGraph(), (0.5, np.int8(-7))
    x = ("x", *parameters)
    graph.group("Transpose", [x], ("turned", *parameters))
    graph.group("Slice", [x, [1], [3], [-1]], ("cut", *parameters))
    graph.group("Pad", [x, PADS], ("zeros", *parameters))
    graph.group("Pad", [x, PADS, 3.0], ("threes", *parameters))
    graph.group("Relu", [x], ("clamped", *parameters))
    want = {
        "turned": X.T,
        "cut": X[..., 1:3],
        "zeros": np.pad(X, PAIRS, constant_values=-7),
        "threes": np.pad(X, PAIRS, constant_values=-1),
        "clamped": np.maximum(X, -7),
    }
    model = graph.save(qverify.folder / "m.onnx", {"x": X}, want)
    assert_same(dump_of(qverify, model, inputs={"x": X}), want)
