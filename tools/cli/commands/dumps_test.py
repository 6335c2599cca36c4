"""`qverify model --dump`, on dumps of the real runtimes and on spoilt copies of them."""

import io
import json
import zipfile

import numpy as np
import pytest
from client import tensor, values_of
from tflite_editor import with_convolutions_not_covered

ALL_BUT_CONV2D = ["--op", "quantize", "--op", "dequantize", "--op", "conv2d_transpose"]


class Unet:
    """A model, and the arrays of one run on LiteRT's reference kernels."""

    def __init__(self, qverify, models):
        self.qverify, self.model = qverify, models / "unet_int8.tflite"
        self.reference = models / "unet_int8.reference.npz"
        self.xnnpack = models / "unet_int8.xnnpack.npz"
        self.arrays = dict(np.load(self.reference))
        self.clean = self.judge(self.reference)
        rows = self.clean["layers"] + self.clean["not_covered"]
        self.output_of = {row["name"]: row["tensors"]["outputs"][0] for row in rows}

    def judge(self, *dumps, ops=(), status=0):
        options = [word for dump in dumps for word in ("--dump", dump)]
        return self.qverify.report("model", self.model, *options, *ops, status=status)

    def uncover_conv2d(self):
        edited = with_convolutions_not_covered(self.model.read_bytes())
        self.model = self.qverify.folder / "edited.tflite"
        self.model.write_bytes(edited)

    def changed(self, layer, change):
        name = self.output_of[layer]
        np.savez(
            self.qverify.folder / "changed.npz", **self.arrays | {name: change(self.arrays[name])}
        )
        return "changed.npz"

    def refusal(self, dump):
        result = self.qverify.run("model", self.model, "--dump", dump)
        assert result.returncode == 2, result.stdout
        return result.stderr


@pytest.fixture
def unet(qverify, root):
    return Unet(qverify, root / "testdata/models")


def one_step_off(codes):
    spoilt = codes.copy()
    spoilt.flat[37] ^= 1
    return spoilt


def row_of(report, name):
    return next(row for row in report["layers"] if row["name"] == name)


def test_the_runtimes_own_dump_passes(unet):
    assert unet.clean["first_divergence"] is None
    assert unet.clean["cases"] == {"passed": 11, "failed": 0, "skipped": 0}
    narrowed = unet.judge(unet.reference, ops=ALL_BUT_CONV2D)
    assert narrowed["cases"] == {"passed": 6, "failed": 0, "skipped": 5}


def test_every_spelling_of_an_onnx_convolution_gives_what_the_runtime_gave(qverify, root):
    models = root / "testdata/models"
    dump = ["--dump", models / "branches.onnxruntime.npz"]
    report = qverify.report("model", models / "branches.onnx", *dump)
    verdicts = [row["verdict"] for row in report["layers"] if row["op"] == "conv2d_transpose"]
    assert verdicts == ["pass"] * 11
    assert report["elements"]["undefined"] == 0


def test_two_runtimes_get_their_first_divergence_and_their_names(unet):
    report = unet.judge(unet.reference, unet.xnnpack, status=1)
    other = np.load(unet.xnnpack)
    differing = [
        layer for layer, name in unet.output_of.items() if (unet.arrays[name] != other[name]).any()
    ]
    assert report["first_divergence"] == min(differing, key=lambda layer: int(layer[4:]))
    assert report["cause"] == "arithmetic"
    for row in report["layers"]:
        assert "tflite" in row["dumps"][0]["matches"]
        assert "xnnpack" in row["dumps"][1]["matches"]


def test_only_a_layer_that_adds_a_difference_fails(unet):
    report = unet.judge(unet.reference, unet.xnnpack, status=1)
    other = np.load(unet.xnnpack)
    rows = report["layers"] + report["not_covered"]
    for row in rows:
        name = unet.output_of[row["name"]]
        steps = np.abs(unet.arrays[name].astype(float) - other[name])
        assert row["difference"]["differing"] == np.count_nonzero(steps)
        assert ("origin" in row) == steps.any()
        assert (row["verdict"] == "fail") == (row.get("origin") == "new")
        if other[name].dtype == np.int8:
            assert row["difference"]["steps"] == steps.max()
    assert {row["origin"] for row in rows if row["kind"] == "CONCATENATION"} == {"inherited"}


def test_a_layer_that_is_not_covered_is_not_said_to_inherit_its_difference(unet):
    assert row_of(unet.judge(unet.reference, unet.xnnpack, status=1), "node2")["origin"] == "new"
    unet.uncover_conv2d()
    rows = unet.judge(unet.reference, unet.xnnpack, status=1)["not_covered"]
    origins = [row["origin"] for row in rows if row["kind"] != "CONCATENATION"]
    assert origins == ["new", "unknown", "unknown"]


def test_the_cause_is_the_step_at_which_two_profiles_part(unet):
    recorded = unet.qverify.run("record", unet.model, "--out", "-").stdout.splitlines()
    layer = next(case for case in map(json.loads, recorded) if case["id"].startswith("node6-"))
    x = unet.arrays[row_of(unet.clean, "node6")["tensors"]["inputs"][0]]
    inputs = layer["inputs"] | {"x": tensor("int8", x.ravel().tolist(), x.shape)}
    request = {"op": layer["op"], "attrs": layer["attrs"], "inputs": inputs}
    [reply] = unet.qverify.serve([request], "--profile", "xnnpack")
    codes = np.int8(values_of(reply["outputs"]["y"]))
    report = unet.judge(
        unet.reference, unet.changed("node6", lambda y: codes.reshape(y.shape)), status=1
    )
    [found] = report["counterexamples"]
    assert "the profiles part at the step" in found["diagnosis"]
    assert "truncat" not in found["diagnosis"]


def test_one_wrong_element_is_found(unet):
    report = unet.judge(unet.changed("node6", one_step_off), status=1)
    assert report["first_divergence"] == "node6"
    assert row_of(report, "node4")["verdict"] == "pass"


@pytest.mark.parametrize("why", ["the layer is not covered", "--op leaves the layer out"])
def test_only_two_dumps_show_a_divergence_in_a_layer_that_is_not_judged(unet, why):
    if "not covered" in why:
        unet.uncover_conv2d()
    changed = unet.changed("node2", one_step_off)
    assert unet.judge(changed, ops=ALL_BUT_CONV2D)["first_divergence"] is None
    report = unet.judge(unet.reference, changed, ops=ALL_BUT_CONV2D, status=1)
    assert (report["first_divergence"], report["cause"]) == ("node2", "unknown")
    assert why in " ".join(report["conclusion"])


def channels_first(codes):
    return codes.transpose(0, 3, 1, 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (channels_first, "swapped layout"),
        (lambda codes: channels_first(codes).flatten(), "swapped layout"),
        (lambda codes: (codes.astype(int) + 128).astype(np.uint8), "offset of 128"),
        (lambda codes: codes ^ np.int8(-128), "offset of 128"),
        (lambda codes: np.random.default_rng(0).permuted(codes, axis=1), "unrelated"),
        (np.zeros_like, "unrelated"),
    ],
)
@pytest.mark.parametrize("ops", [[], ALL_BUT_CONV2D], ids=["whole", "narrowed"])
def test_a_bad_dump_is_not_blamed_on_a_kernel(unet, change, cause, ops):
    changed = unet.changed("node8", change)
    for dumps in [changed], [unet.reference, changed]:
        report = unet.judge(*dumps, ops=ops, status=2)
        assert (report["verdict"], report["first_divergence"]) == ("inconclusive", None)
        assert cause in report["bad_dumps"][0]


def test_runs_on_different_inputs_are_not_compared(unet):
    name = row_of(unet.clean, "node0")["tensors"]["inputs"][0]
    other = unet.arrays | {name: np.nextafter(unet.arrays[name], np.float32(0))}
    np.savez(unet.qverify.folder / "other.npz", **other)
    assert "different inputs" in unet.judge(unet.reference, "other.npz", status=2)["bad_dumps"][0]


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


FORMS = {
    "version 2": lambda array: npy(array, (2, 0)),
    "version 3": lambda array: npy(array, (3, 0)),
    "Fortran order": lambda array: npy(np.asfortranarray(array)),
    "big-endian": lambda array: npy(array.astype(array.dtype.newbyteorder(">"))),
    "float64": lambda array: npy(array.astype(np.float64)),
    "int64": lambda array: npy(array.astype(np.int64) if array.dtype == np.int8 else array),
    "no batch": lambda array: npy(array[0]),
    "raw": lambda array: array.tobytes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_folder_of_files_as_people_save_them_gives_the_same_result(unet, form):
    folder = unet.qverify.folder / "dump"
    folder.mkdir()
    for place, (name, array) in enumerate(unet.arrays.items()):
        stem = f"{place:03}_{name}".replace("/", "_").replace(":", "_")
        (folder / f"{stem}.{'raw' if form == 'raw' else 'npy'}").write_bytes(FORMS[form](array))
    report = unet.judge("dump")
    assert (report["cases"], report["elements"]) == (unet.clean["cases"], unet.clean["elements"])


def test_a_missing_tensor_leaves_its_layers_unjudged(unet):
    del unet.arrays[unet.output_of["node8"]]
    report = unet.judge(unet.changed("node4", np.copy), status=3)
    assert [row_of(report, name)["verdict"] for name in ("node8", "node9")] == ["skipped"] * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda codes: codes.astype(object), "pickle"),
        (lambda codes: codes * 0.25, "not dequantized values"),
        (lambda codes: codes[:, 1:], "has shape"),
    ],
)
def test_an_array_that_cannot_be_the_tensor_is_refused(unet, change, cause):
    assert cause in unet.refusal(unet.changed("node8", change))


def test_damaged_archives_are_refused(unet):
    path, name = unet.qverify.folder / "bad.npz", unet.output_of["node10"]
    path.write_bytes(unet.reference.read_bytes()[:-30])
    assert "cut short" in unet.refusal(path)

    unet.changed("node10", np.copy)
    whole, data = (path.with_name("changed.npz")).read_bytes(), unet.arrays[name].tobytes()
    path.write_bytes(whole.replace(data, data[::-1]))
    assert "checksum" in unet.refusal(path)

    header = {"descr": "<f4", "fortran_order": False, "shape": (2**20, 2**20)}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            f"{unet.output_of['node9']}.npy", npy(unet.arrays[unet.output_of["node9"]])
        )
        with archive.open(f"{name}.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, header)
    assert "elements" in unet.refusal(path)


def test_one_operator_with_two_outputs(qverify):
    x = np.arange(-40, 40, dtype=np.float32) / 4
    even, away = np.rint(x), np.trunc(x + np.copysign(0.5, x))
    for name, array in {"x": x, "even": even.astype(np.int8), "away": away.astype(np.int8)}.items():
        np.save(qverify.folder / f"{name}.npy", array)
    options = ["--input", "x.npy", "--output", "even.npy", "--output", "away.npy", "--scale", 1]
    [row] = qverify.report("model", "--op", "quantize", *options, status=1)["layers"]
    assert row["difference"]["differing"] == np.count_nonzero(even != away)
    assert ["onnx" in dump["matches"] for dump in row["dumps"]] == [True, False]
    assert ["tflite" in dump["matches"] for dump in row["dumps"]] == [False, True]


@pytest.mark.parametrize(("shape", "status"), [((), 0), ((0, 3), 3)])
def test_a_scalar_is_judged_and_an_empty_array_is_no_pass(qverify, shape, status):
    np.save(qverify.folder / "x.npy", np.full(shape, 2.5))
    np.save(qverify.folder / "y.npy", np.full(shape, 3, np.int8))
    options = ["--input", "x.npy", "--output", "y.npy", "--scale", 1]
    qverify.report("model", "--op", "quantize", *options, status=status)
    qverify.report("model", "--op", "quantize", *options, "--profile", "onnx", status=status or 1)
