import json
import subprocess
import sys
import threading

import numpy as np
import pytest
from client import values_of

import qverify as package

INT8 = {"input": "float32", "output": "int8", "scale_type": "float32"}


def to_even(x, scale, zero_point):
    return np.clip(np.rint(x / scale) + zero_point, -128, 127).astype(np.int8)


def truncated(x, scale, zero_point):
    return np.clip(np.trunc(x / scale) + zero_point, -128, 127).astype(np.int8)


def test_the_example_passes(root):
    command = [sys.executable, "-m", "pytest", "-q", root / "examples/pytest/kernel_test.py"]
    subprocess.run(command, check=True)


def test_a_function_gets_only_the_cases_that_its_parameters_can_express():
    report = package.check(to_even, op="quantize", profile="onnx", supports=INT8, cases=200)
    assert report["cases"]["passed"] > 150
    granularity = report["coverage"]["quantize"]["granularity"]
    assert [value for value, cases in granularity.items() if cases["passed"]] == ["tensor"]


def test_a_mismatch_shows_the_shrunk_case_and_its_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match="rounding = truncate") as raised:
        package.check(truncated, op="quantize", profile="onnx", supports=INT8, cases=50)
    assert "want y" in str(raised.value)
    assert "Saved as" not in str(raised.value)
    assert len(values_of(raised.value.report["counterexamples"][0]["inputs"]["x"])) == 1
    assert list(tmp_path.iterdir()) == []


def test_an_exception_fails_with_its_traceback():
    def fragile(x, scale, zero_point):
        assert x.size < 3, "too long"
        return to_even(x, scale, zero_point)

    with pytest.raises(package.Mismatch, match=r"(?s)too long.*in fragile"):
        package.check(fragile, op="quantize", profile="onnx", supports=INT8, cases=30)


def test_nothing_checked_is_no_pass():
    with pytest.raises(package.Inconclusive, match="the function takes no"):
        package.check(lambda x: x, op="dequantize", profile="onnx", supports={"input": "int8"})


def test_an_interrupt_reaches_the_caller():
    def interrupted(**_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        package.check(interrupted, op="quantize", profile="onnx")


def test_bad_arguments_name_their_cause():
    with pytest.raises(TypeError, match="'zp'"):
        package.check(lambda x, zp: x, op="quantize", profile="onnx")
    with pytest.raises(ValueError, match="tflite"):
        package.check(to_even, op="quantize", profile="tflight")


def test_identify_names_a_functions_arithmetic():
    matches = package.identify(to_even, op="quantize", supports=INT8)["matches"]
    assert "onnx" in matches
    assert not {"tflite", "pytorch"} & set(matches)


def test_bounds_take_arguments_or_a_model(root):
    scales = {"input_scale": 1, "output_scale": 4}
    [layer] = package.bounds(op="requantize", profile="tflite", dtype=np.int8, **scales)["layers"]
    assert layer["bounds"]["error"]["value"] == 0.75
    model = package.bounds(root / "testdata/models/unet_int8.tflite", op="conv2d_transpose")
    assert len(model["layers"]) == 4


def array_in(tensor):
    if not isinstance(tensor, dict):
        return tensor
    values = [float(value) if isinstance(value, str) else value for value in values_of(tensor)]
    return np.array(values, tensor["dtype"]).reshape(tensor["shape"])


@pytest.mark.parametrize("operators", [package.reference, package.kernels])
@pytest.mark.parametrize("profile", ["tflite", "tensorflow", "pytorch-fbgemm"])
def test_the_functions_give_the_recorded_outputs(root, operators, profile):
    lines = (root / f"testdata/vectors/{profile}.jsonl").read_text().splitlines()
    for case in map(json.loads, lines[::7]):
        inputs = {name: array_in(tensor) for name, tensor in case["inputs"].items()}
        result = getattr(operators, case["op"])(profile=profile, **inputs, **case["attrs"])
        outputs = result if isinstance(result, tuple) else (result,)
        for got, wanted in zip(outputs, case["outputs"].values(), strict=True):
            np.testing.assert_array_equal(got, array_in(wanted), strict=True)


def test_an_array_may_have_any_strides_and_byte_order():
    x = np.arange(12, dtype=">f4").reshape(3, 4).T[::2]
    y = package.kernels.quantize(x, 2, zero_point=1, profile="onnx")
    assert y.tolist() == [[1, 3, 5], [2, 4, 6]]
    assert y.flags.writeable
    assert package.reference.quantize(np.zeros((0, 2)), 1, profile="onnx").shape == (0, 2)


def test_the_functions_say_what_they_cannot_do():
    with pytest.raises(ValueError, match="float64"):
        package.reference.quantize(np.array([0.1]), 1, profile="onnx")
    with pytest.raises(ValueError, match="axis"):
        package.kernels.quantize([1.0, 2.0], [1, 2], profile="onnx")
    with pytest.raises(package.Unsupported, match="no rule"):
        package.reference.quantize([1.0], 1, profile="tosa")
    with pytest.warns(package.UndefinedWarning):
        package.reference.quantize([np.nan], 1, profile="tflite")


def test_another_thread_runs_during_a_call():
    """With so long a switch interval, only a call that lets go of the GIL gives it a turn."""
    x, may_run, ran = np.ones(200_000, np.float32), threading.Event(), []
    package.reference.quantize(x[:1], 1, profile="onnx")
    other = threading.Thread(target=lambda: ran.append(may_run.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        may_run.set()
        package.reference.quantize(x, 1, profile="onnx")
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_serve_makes_a_program_that_names_its_profile_and_version(qverify):
    (qverify.folder / "mine.py").write_text(
        "import numpy as np, qverify\n"
        "def dequantize(x, scale, zero_point):\n"
        "    print('{ noise', end='', flush=True)\n"
        "    return (x - zero_point).astype(np.float32) * scale\n"
        "qverify.serve(dequantize=dequantize, version='mine 1.0', profile='onnx',\n"
        "              supports={'dequantize': {'input': 'int8', 'scale_type': 'float32'}})\n"
    )
    report = qverify.report("check", "--impl", f"cmd:{sys.executable} mine.py", "--cases", 100)
    assert [(row["op"], row["profile"]) for row in report["results"]] == [("dequantize", "onnx")]
    assert report["implementations"][0]["version"].startswith("mine 1.0, on ")


def test_a_given_profile_overrules_an_unknown_one_in_the_greeting(tmp_path):
    adapter = tmp_path / "adapter.py"
    adapter.write_text(
        "import qverify\nqverify.serve(profile='my-chip', quantize=lambda case: case.x)\n"
    )
    command = [sys.executable, "-m", "qverify", "check", "--cases", "5", "--op", "quantize"]
    command += ["--impl", f"cmd:{sys.executable} {adapter}"]
    bare = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert (bare.returncode, "my-chip" in bare.stderr) == (2, True)
    judged = subprocess.run([*command, "--profile", "onnx"], capture_output=True, cwd=tmp_path)
    assert judged.returncode == 1
