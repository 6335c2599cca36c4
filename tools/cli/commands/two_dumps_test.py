"""Two dumps pass if, and only if, they were compared throughout and agree."""

import shutil

import numpy as np
import pytest
from onnx_writer import Node, conv_nodes, onnx_model, value


def compare(qverify, first, second, *options, model="m.onnx", status):
    """Each side maps names to arrays, or to the bytes of raw files."""
    for side, arrays in ("a", first), ("b", second):
        shutil.rmtree(qverify.folder / side, ignore_errors=True)
        (qverify.folder / side).mkdir()
        for name, array in arrays.items():
            if isinstance(array, bytes):
                (qverify.folder / side / f"{name}.raw").write_bytes(array)
        named = {name: array for name, array in arrays.items() if not isinstance(array, bytes)}
        np.savez(qverify.folder / side / "all.npz", **named)
    result = qverify.run("model", model, "--dump", "a", "--dump", "b", *options)
    assert result.returncode == status, result.stdout + result.stderr
    return (result.stdout or result.stderr).splitlines()[-1]


@pytest.fixture
def unet(root):
    models = root / "testdata/models"
    dumps = [dict(np.load(models / f"unet_int8.{name}.npz")) for name in ("reference", "xnnpack")]
    return models / "unet_int8.tflite", *dumps


def test_the_verdict_says_whether_the_outputs_agree(qverify, unet):
    model, reference, xnnpack = unet
    line = compare(qverify, reference, reference, model=model, status=0)
    assert "compared 11 of 11 layers and 100% of the multiply-adds" in line
    assert line.endswith("the outputs agree")
    assert "the outputs differ in" in compare(qverify, reference, xnnpack, model=model, status=1)


@pytest.mark.parametrize("options", [[], ["--op", "quantize"]])
def test_dropping_or_misnaming_what_differs_gives_no_pass(qverify, unet, options):
    model, reference, xnnpack = unet
    same = {name: array for name, array in xnnpack.items() if (array == reference[name]).all()}
    misnamed = {f"other{i}": xnnpack[name] for i, name in enumerate(xnnpack.keys() - same.keys())}
    for partial in same, same | misnamed:
        line = compare(qverify, reference, partial, *options, model=model, status=3)
        assert "a dump lacks the model's output" in line
        assert line.endswith("the outputs were not compared")


def write_uncovered(qverify, *output):
    nodes = [Node("Neg", ["x"], "inner"), Node("Mystery", ["inner"], "y")]
    model = onnx_model(nodes, {}, [value("x", "float32", [6])], [value("y", *output)])
    (qverify.folder / "m.onnx").write_bytes(model)
    return {"x": np.ones(6, np.float32), "inner": -np.ones(6, np.float32)}


@pytest.mark.parametrize("dtype", [*"?bBhHiIqQefdgFDG", ">f8", ">c8"])
def test_every_type_of_number_is_compared(qverify, dtype):
    rest = write_uncovered(qverify)
    y = np.array([0, 1, 1, 0, 1, 1]).astype(dtype)
    assert "the outputs agree" in compare(qverify, rest | {"y": y}, rest | {"y": y}, status=0)
    other = y.copy()
    other[5] = 1 + 1j if y.dtype.kind == "c" else 0
    assert "differ in 1 of 6" in compare(qverify, rest | {"y": y}, rest | {"y": other}, status=1)


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        (np.float64([0.1]), np.nextafter(np.float64([0.1]), 1), 1),
        (np.uint64([2**64 - 1]), np.uint64([2**64 - 2]), 1),
        (np.uint64([2**64 - 1]), np.int64([-1]), 1),
        (np.float32([0.1]), np.float64([0.1]), 1),
        (np.float64([0.0]), np.float64([-0.0]), 1),
        (np.float64([np.nan]), np.float64([1]), 1),
        (np.float64([np.nan, np.inf, 0.5]), np.float32([-np.nan, np.inf, 0.5]), 0),
        (np.array([True, False]), np.uint8([1, 0]), 0),
        (np.float64([0.1, 2]), np.float64([0.1, 2]).tobytes(), 0),
        (np.float64([0.1, 2]).tobytes(), np.float64([0.1, 3]), 1),
        (b"\1\2\3", b"\1\2\3", 0),
        (b"\1\2\3", b"\1\2\4", 1),
        (b"\1\2\3", b"\1\2", 2),
        (b"", b"", 3),
    ],
)
def test_an_output_of_no_stated_type_is_compared_by_value(qverify, one, other, status):
    rest = write_uncovered(qverify)
    compare(qverify, rest | {"y": one}, rest | {"y": other}, status=status)


@pytest.mark.parametrize("dtype", ["float64", "uint32", "bool"])
def test_an_output_of_a_type_that_no_case_has_must_be_whole(qverify, dtype):
    rest, y = write_uncovered(qverify, dtype, [2, 3]), np.ones((2, 3), dtype)
    compare(qverify, rest | {"y": y.tobytes()}, rest | {"y": y.tobytes()}, status=0)
    line = compare(qverify, rest | {"y": y.tobytes()}, rest | {"y": np.triu(y).tobytes()}, status=1)
    assert "differ in 1 of 6" in line
    assert "has shape [2, 3]" in compare(
        qverify, rest | {"y": y[:1]}, rest | {"y": y[:1]}, status=2
    )


def test_a_layer_that_one_dump_lacks_was_not_compared(qverify):
    whole = write_uncovered(qverify) | {"y": np.ones(2)}
    line = compare(qverify, whole, {"x": whole["x"], "y": whole["y"]}, status=3)
    assert "1 layer that computes was not compared" in line
    assert line.endswith("the outputs agree")


def test_noise_in_one_layer_does_not_excuse_a_gross_difference_in_the_next(qverify):
    one = write_uncovered(qverify) | {"y": np.ones(6, np.float32)}
    noisy = np.nextafter(one["inner"], np.float32(0))
    for y, cause in (-noisy, "float-noise"), (100 * noisy, "unknown"):
        compare(qverify, one, one | {"inner": noisy, "y": y}, status=1)
        report = qverify.report("model", "m.onnx", "--dump", "a", "--dump", "b", status=1)
        assert report["cause"] == cause


def test_a_convolutions_real_result_is_compared_too(qverify):
    nodes, constants = conv_nodes(np.ones((1, 1, 1, 1), np.int8))
    outputs = [value("y"), value("conv")]
    model = onnx_model(nodes, constants, [value("x", "int8", [1, 1, 1, 2])], outputs)
    (qverify.folder / "m.onnx").write_bytes(model)
    codes = np.full((1, 1, 1, 2), -3, np.int8)
    one = {"x": codes, "y": codes, "conv": np.zeros(codes.shape, np.float32)}
    compare(qverify, one, one | {"conv": one["conv"] + np.float32(1e-9)}, status=1)


def test_the_same_file_twice_is_an_error(qverify, root):
    models = root / "testdata/models"
    (qverify.folder / "folder").mkdir()
    (qverify.folder / "folder/link.npz").symlink_to(models / "unet_int8.reference.npz")
    np.save(qverify.folder / "x.npy", np.float32([1]))
    np.save(qverify.folder / "y.npy", np.int8([1]))
    for options in (
        [
            models / "unet_int8.tflite",
            "--dump",
            models / "unet_int8.reference.npz",
            "--dump",
            "folder",
        ],
        [
            "--op",
            "quantize",
            "--scale",
            1,
            "--input",
            "x.npy",
            "--output",
            "y.npy",
            "--output",
            "./y.npy",
        ],
    ):
        result = qverify.run("model", *options)
        assert (result.returncode, "are the same file" in result.stderr) == (2, True)
