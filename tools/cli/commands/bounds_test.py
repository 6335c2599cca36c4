import json

from client import choose_qparams, pointwise_conv


def test_a_models_layers_are_bounded_and_their_witnesses_replay(qverify, root):
    report = qverify.report(
        "bounds", root / "testdata/models/unet_int8.jsonl", "--op", "conv2d_transpose"
    )
    assert report["layers"]
    for layer in report["layers"]:
        accumulator, bounds = layer["accumulator"], layer["bounds"]
        assert accumulator["min"] == min(channel["min"] for channel in accumulator["channels"])
        assert (
            bounds["accumulator_max"]["value"]
            == accumulator["max"]
            < 2 ** (accumulator["bits"] - 1)
        )
        assert bounds["error"]["kind"] == "attained"
        assert 0.5 <= bounds["error"]["value"] < 0.51
        assert not layer["hazards"]["int32_overflow"]["possible"]

        lines = (qverify.folder / layer["witness_file"]).read_text().splitlines()
        assert bounds["error"]["witness"] in [json.loads(line)["name"] for line in lines]
        for impl in [], ["--impl", "highway"]:
            assert qverify.report("replay", layer["witness_file"], *impl)["cases"]["passed"] == len(
                lines
            )


def test_an_accumulator_may_outgrow_int64(qverify):
    bias = {"dtype": "int64", "shape": [], "values": [2**63 - 1]}
    case = json.dumps(pointwise_conv([0], [1, 1, 1], bias=bias))
    [layer] = qverify.report("bounds", "-", "--profile", "exact", stdin=case)["layers"]
    assert (layer["accumulator"]["max"], layer["accumulator"]["bits"]) == (2**63 + 126, 65)


def test_two_profiles_give_a_tolerance_with_its_witness(qverify):
    options = ["--set", "input_scale=1", "--set", "output_scale=4", "--profile", "tflite"]
    [layer] = qverify.report("bounds", "--op", "requantize", *options, "--profile", "exact")[
        "layers"
    ]
    assert layer["bounds"]["error"]["exact"] == "3*2^-2"
    assert layer["bounds"]["difference"]["value"] == 1
    assert qverify.run("replay", layer["witness_file"], "--profile", "exact").returncode == 1


def test_int64_inputs_have_only_an_upper_bound(qverify):
    options = ["--set", "x=int64", "--set", "input_scale=1", "--set", "output_scale=4"]
    [layer] = qverify.report("bounds", "--op", "requantize", *options)["layers"]
    assert (layer["bounds"]["error"]["kind"], layer["bounds"]["error"]["value"]) == ("upper", 0.75)


def test_printed_bounds_are_rounded_outward(qverify):
    options = ["--set", "input_scale=1", "--set", "output_scale=3", "--profile", "exact"]
    assert "0.333333334" in qverify.run("bounds", "--op", "requantize", *options).stdout


def test_nothing_bounded_is_not_a_pass(qverify):
    report = qverify.report("bounds", "-", stdin=json.dumps(choose_qparams(0, 1)), status=3)
    assert report["layers"][0]["skipped"]


def test_a_file_that_is_mostly_without_bounds_is_inconclusive(qverify):
    cases = [pointwise_conv([0], [1, 1, 1]), choose_qparams(0, 1), choose_qparams(0, 2)]
    report = qverify.report("bounds", qverify.write_cases("c.jsonl", *cases), status=3)
    assert report["unjudged"] == ["only 1 of 3 cases were bounded"]


def test_a_model_does_not_hide_a_file_without_bounds(qverify, root):
    cases = qverify.write_cases("c.jsonl", choose_qparams(0, 1), choose_qparams(0, 2))
    for model in [], [root / "testdata/models/layers/moves_data.tflite"]:
        result = qverify.run("bounds", *model, cases)
        assert result.returncode == 3
        assert "INCONCLUSIVE (only 0 of 2 cases were bounded)" in result.stdout
