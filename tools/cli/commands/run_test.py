"""`qverify run` gives every tensor of a model, or says what stops it."""

import numpy as np
import pytest
from onnx_builder import OnnxGraph
from small_networks import CLASSIFIER, IMAGE, classifier, with_a_sine
from tflite_writer import TfliteGraph
from whole_runs import assert_same, codes, dump_of, save

A, B = codes(np.int8, 2, 3, seed=1), codes(np.int8, 2, 3, seed=2)


@pytest.fixture
def network(tmp_path):
    return classifier(tmp_path / "net.tflite")


@pytest.fixture
def joiner(tmp_path):
    """y is a above b."""
    graph = OnnxGraph()
    graph.node("Concat", ["a", "b"], "y", axis=0)
    return graph.save(tmp_path / "join.onnx", {"a": A, "b": B}, ["y"])


@pytest.fixture
def round_trip(tmp_path):
    """From float32, through codes in steps of 1/4 about the code 10, to float32."""
    graph = TfliteGraph()
    x = graph.tensor("x", np.float32, (1, 2000))
    x = graph.node("QUANTIZE", [x], graph.tensor("codes", np.int8, (1, 2000), 0.25, 10))
    graph.node("DEQUANTIZE", [x], graph.tensor("y", np.float32, (1, 2000)))
    return graph.save(tmp_path / "trip.tflite", ["x"], ["y"])


@pytest.mark.parametrize(("profile", "back_end"), [("litert", "reference"), ("xnnpack", "xnnpack")])
def test_a_network_equals_literts_record_in_every_tensor(qverify, root, profile, back_end):
    model = root / "testdata/models/unet_int8.tflite"
    record = model.with_suffix(f".{back_end}.npz")
    recorded = dict(np.load(record))
    dump = dump_of(qverify, model, "--input", record, "--profile", profile)
    assert dump.keys() == recorded.keys()
    assert_same(dump, recorded)


def test_its_dump_passes_under_its_own_profile_alone(qverify, network):
    dump = dump_of(qverify, network, "--profile", "xnnpack")
    assert list(dump) == ["image", *CLASSIFIER]
    qverify.report("model", network, "--dump", "dump.npz", "--profile", "xnnpack")
    qverify.report("model", network, "--dump", "dump.npz", "--profile", "litert", status=1)


def test_it_says_what_it_ran(qverify, network):
    said = qverify.run("run", "net.tflite", "--seed", 7, "--out", "new/d.npz").stdout
    assert said == "Wrote new/d.npz: net.tflite on reference under tflite, from noise of seed 7.\n"
    assert [path.name for path in (qverify.folder / "new").iterdir()] == ["d.npz"]


def test_noise_follows_the_seed_and_covers_the_codes(qverify, network):
    first, again, other = (dump_of(qverify, network, "--seed", seed) for seed in (1, 1, 2))
    assert_same(again, first)
    assert (first["image"] != other["image"]).mean() > 0.9
    assert len(np.unique(first["image"])) > 150
    assert_same(dump_of(qverify, network, inputs={"image": first["image"]}), first)


def test_real_noise_spans_what_the_first_layer_can_hold(qverify, round_trip):
    x = dump_of(qverify, round_trip)["x"]
    assert -34.5 <= x.min() < -34
    assert 28.75 < x.max() <= 29.25


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("profile", ["litert", "xnnpack"])
def test_floats_go_in_and_come_out(qverify, round_trip, dtype, profile):
    x = (np.arange(-1000, 1000) / 16).reshape(1, -1)
    np.save(qverify.folder / "in.npy", x.astype(dtype))
    away = np.trunc(4 * x + np.copysign(0.5, x))
    levels = np.clip((away if profile == "litert" else np.rint(4 * x)) + 10, -128, 127)
    want = {"x": np.float32(x), "codes": np.int8(levels), "y": np.float32((levels - 10) / 4)}
    assert_same(dump_of(qverify, round_trip, "--input", "in.npy", "--profile", profile), want)


@pytest.mark.parametrize(
    "files",
    [
        {"all.npz": {"b": B, "a": A}},
        {"all.npz": {"arr_0": A, "arr_1": B}},
        {"first.npy": A, "second.npy": B},
        {"b.npy": B, "a.npy": A},
        {"1.npy": A, "0.npy": B},
        {"one.npz": {"b": B}, "other.npy": A},
        {"a.npy": np.asfortranarray(A), "b.npy": B},
    ],
    ids=" ".join,
)
def test_inputs_go_by_their_names_or_else_by_their_order(qverify, joiner, files):
    for name, held in files.items():
        if name.endswith(".npz"):
            save(qverify, name, held)
        else:
            np.save(qverify.folder / name, held)
    dump = dump_of(qverify, joiner, *(f"--input={name}" for name in files))
    assert_same(dump, {"a": A, "b": B, "y": np.concatenate([A, B])})


@pytest.mark.parametrize(
    ("arrays", "said"),
    [
        ({"a": A, "b": B[:, :2]}, "has shape [2, 2], but the input 'b' has shape [2, 3]"),
        ({"a": A, "b": B.T}, "has shape [3, 2], but the input 'b' has shape [2, 3]"),
        ({"a": A, "b": np.float32(B) / 7}, "int8"),
        ({"a": A, "b": np.int32(B) + 300}, "int8"),
        ({"a": A, "b": np.full((2, 3), 200, np.uint8)}, "int8"),
        ({"a": A}, "no array is given for the input 'b'"),
        ({"a": A, "c": B}, "no array is given for the input 'b'"),
        ({"a": np.stack([A, A]), "b": np.stack([B, B])}, "gives 2 inputs, but a dump is of one"),
        ({}, "in.npz"),
        (None, "in.npz"),
    ],
)
def test_a_bad_input_is_named_and_leaves_the_old_dump(qverify, joiner, arrays, said):
    if arrays is not None:
        save(qverify, "in.npz", arrays)
    (qverify.folder / "dump.npz").write_text("an earlier dump")
    before = sorted(qverify.folder.iterdir())
    result = qverify.run("run", joiner, "--input", "in.npz", "--out", "dump.npz")
    assert result.returncode == 2, result.stdout
    assert said in result.stderr
    assert (qverify.folder / "dump.npz").read_text() == "an earlier dump"
    assert sorted(qverify.folder.iterdir()) == before


@pytest.mark.parametrize("out", [[], ["--out", "dump.json"], ["--out", "./in.npz"]])
def test_the_dump_needs_a_file_of_its_own(qverify, joiner, out):
    save(qverify, "in.npz", {"a": A, "b": B})
    assert qverify.run("run", joiner, "--input", "in.npz", *out).returncode == 2
    assert list(np.load(qverify.folder / "in.npz")) == ["a", "b"]


def test_a_node_that_is_not_covered_stops_it_by_name(qverify):
    result = qverify.run("run", with_a_sine(qverify.folder / "m.tflite"), "--out", "dump.npz")
    assert result.returncode == 3
    assert "node1 (SIN) is not covered" in result.stderr
    assert not (qverify.folder / "dump.npz").exists()


def test_a_profile_without_a_rule_stops_it_by_name(qverify, network):
    result = qverify.run("run", network, "--profile", "onnx", "--out", "dump.npz")
    assert result.returncode == 3
    assert "node0 (CONV_2D) cannot be run" in result.stderr
    assert list(qverify.folder.iterdir()) == [network]


def test_codes_that_the_profile_does_not_promise_are_inconclusive(qverify, round_trip):
    save(qverify, "in.npz", {"x": np.float32([[np.nan] * 3 + [0] * 1997])})
    result = qverify.run("run", round_trip, "--input", "in.npz", "--out", "dump.npz")
    assert result.returncode == 3
    assert "promises nothing for 3 elements, first in node0 (QUANTIZE)" in result.stderr


def test_a_tensor_may_have_any_name(qverify):
    graph, names = OnnxGraph(), ["/conv1/Conv_output_0", "a;b:0", "../up", "c:\\d", "größe.npy"]
    for name in names:
        graph.node("Transpose", ["a"], name)
    model = graph.save(qverify.folder / "m.onnx", {"a": A}, names)
    assert_same(dump_of(qverify, model, inputs={"a": A}), dict.fromkeys(names, A.T))
    qverify.report("model", model, "--dump", "dump.npz")


def test_an_implementation_that_ran_no_layer_is_inconclusive(qverify, network):
    options = ["--impl", "highway", "--op", "softmax", "--out", "dump.npz"]
    assert qverify.run("run", network, *options).returncode in (2, 3)


def test_the_axis_that_a_bias_states_is_ignored(qverify, network):
    wrong = classifier(qverify.folder / "wrong.tflite", bias_axis=3)
    assert_same(dump_of(qverify, wrong), dump_of(qverify, network))


@pytest.fixture
def plug_in(qverify, compile_c, root):
    """Builds the example convolution, with a piece of its source replaced."""

    def build(old="", new=""):
        source = (root / "examples/c-conv2d/kernel.c").read_text()
        assert old in source
        (qverify.folder / "kernel.c").write_text(source.replace(old, new))
        compile_c("-shared", "-fPIC", f"-I{root}/tools/plugin", "kernel.c", "-o", "kernel.so")
        return ["--impl", "lib:./kernel.so", "--op", "conv2d", "--profile", "litert"]

    return build


def test_a_plug_in_runs_the_layers_of_its_operator(qverify, network, plug_in):
    image = {"image": codes(np.int8, *IMAGE)}
    want = dump_of(qverify, network, "--profile", "litert", inputs=image)
    assert_same(dump_of(qverify, network, *plug_in(), inputs=image), want)
    options = plug_in("y[i] = (int8_t)level;", "y[i] = (int8_t)(level ^ 1);")
    got = dump_of(qverify, network, *options, inputs=image)
    assert_same(got, {"stem": want["stem"] ^ 1})
    assert (got["depthwise"] != want["depthwise"]).any()


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("y[i] = (int8_t)level;", "y[i + 1] = (int8_t)level;", 1, "failed on node0 (CONV_2D)"),
        ("window == NULL", "terms == 8", 3, "does not take node2 (CONV_2D)"),
    ],
)
def test_a_plug_in_that_fails_or_declines_gives_no_dump(
    qverify, network, plug_in, old, new, status, said
):
    result = qverify.run("run", network, *plug_in(old, new), "--out", "dump.npz")
    assert result.returncode == status
    assert said in result.stderr
    assert not (qverify.folder / "dump.npz").exists()
