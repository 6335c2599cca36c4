"""Small floats and blocks reach every command and host."""

import json

import ml_dtypes
import numpy as np
import pytest
from client import block, case
from onnx_builder import OnnxGraph

BLOCKS = ["--op", "quantize_blocks"]
SHORT_BLOCKS = [*BLOCKS, "--set", "x=bfloat16"]


@pytest.mark.parametrize("form", ["float8_e4m3fn", "uint8", "float32"])
def test_an_npy_file_holds_codes_bits_or_values(qverify, form):
    codes = np.float32([448, -0.0, 2**-9]).astype(ml_dtypes.float8_e4m3fn)
    np.save(qverify.folder / "x.npy", codes.astype(form) if form == "float32" else codes.view(form))
    one = case("dequantize", {}, x={"npy": "x.npy", "dtype": "float8_e4m3fn"}, scale=2)
    right = qverify.write_cases("right.jsonl", one | {"outputs": {"y": [896, "-0.0", 2**-8]}})
    wrong = qverify.write_cases("wrong.jsonl", one | {"outputs": {"y": [896, 0, 2**-8]}})
    assert qverify.run("replay", right, "--profile", "onnx").returncode == 0
    assert qverify.run("replay", wrong, "--profile", "onnx").returncode == 1


@pytest.mark.parametrize(("saturate", "beyond"), [(1, 57344), (0, np.inf)])
def test_an_onnx_model_is_judged_against_its_dump(qverify, saturate, beyond):
    x, zero = np.float32([2.25, 2.75, 1e6]), np.zeros((), ml_dtypes.float8_e5m2)
    graph = OnnxGraph()
    graph.node("QuantizeLinear", ["x", 2.0, zero], "q", saturate=saturate)
    graph.node("DequantizeLinear", ["q", 2.0, zero], "y")
    model = graph.save(qverify.folder / "m.onnx", {"x": x}, ["y"])
    for values, status in ([1, 1.5, beyond], 0), ([1.25, 1.5, beyond], 1):
        q = np.float32(values)
        np.savez(qverify.folder / "d.npz", x=x, q=q.astype(zero.dtype), y=2 * q)
        assert (
            qverify.run("model", model, "--dump", "d.npz", "--profile", "onnx").returncode == status
        )


def test_the_codes_under_a_nan_scale_are_undefined_but_the_scale_is_not(qverify):
    def status(scale):
        outputs = {"y": [3] * 32, "scale": [scale]}
        recorded = json.dumps(block(["nan"]) | {"profile": "ocp", "outputs": outputs})
        return qverify.run("replay", "-", stdin=recorded).returncode

    assert (status("nan"), status(1)) == (0, 1)


@pytest.mark.parametrize("profile", ["ocp", "torchao-rceil", "mlx"])
def test_every_peak_and_every_element_is_proved(qverify, profile):
    report = qverify.report("prove", *SHORT_BLOCKS, "--impl", "highway", "--profile", profile)
    assert report["inputs_checked"] + report["inputs_undefined"] == 2 * 2**16
    assert report["inputs_checked"] > 2**16


def test_a_proof_counts_the_ties_that_go_the_wrong_way(qverify):
    to_float4 = ["--set", "x=bfloat16", "--set", "scale=1", "--set", "dtype=float4_e2m1fn"]
    options = ["--impl", "fault:float4-ties-away", "--profile", "onnx", "--shrink-calls", 1]
    report = qverify.report("prove", "--op", "quantize", *to_float4, *options, status=1)
    assert report["mismatches"] == 2 * len([0.25, 1.25, 2.5, 5])


@pytest.mark.parametrize(
    ("profile", "clipping"),
    # A peak just under 8 becomes 6; one just under 7 does; and a scale rounded up clips nothing.
    [("ocp", 1 / 4), ("torchao-even", 1 / 7), ("torchao-latest-rceil", 0)],
)
def test_bounds_give_the_worst_clipping_of_a_rule(qverify, profile, clipping):
    [layer] = qverify.report("bounds", *BLOCKS, "--profile", profile)["layers"]
    assert layer["bounds"]["clipping"]["value"] == pytest.approx(clipping, abs=1e-6)
    assert qverify.run("replay", layer["witness_file"], "--impl", "highway").returncode == 0


def test_identify_names_the_rules_for_the_scale_and_for_ties(qverify):
    (qverify.folder / "chip.toml").write_text(
        '[[quantize_blocks]]\nexponent = "ceil"\nrounding = "away"\n'
    )
    report = qverify.report("identify", *BLOCKS, "--impl", "reference@chip.toml")
    [found] = report["operators"]
    assert found["format"] == "mx"
    assert [one.split(" (")[0] for one in found["settings"]] == [
        "exponent = ceil",
        "rounding = away",
    ]


def test_explain_shows_where_two_blocks_part(qverify):
    path = qverify.write_cases("block.json", block([7]))
    shown = qverify.run("explain", path, "--profile", "ocp", "--profile", "torchao-ceil").stdout
    assert "ocp and torchao-ceil first differ at e:" in shown


def test_a_program_that_declares_nothing_is_sent_no_small_float(qverify, proxy):
    older = proxy(
        "if case['op'] == 'hello': return {'unsupported': 'what?'}\n"
        "open('asked', 'a').write(f'{case}\\n')"
    )
    qverify.report("check", "--impl", older, "--profile", "onnx", "--op=quantize", "--cases", 200)
    asked = (qverify.folder / "asked").read_text()
    assert "'int8'" in asked
    assert not any(f"float{bits}_" in asked for bits in (4, 6, 8))
