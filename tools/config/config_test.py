import re

import pytest
from client import quantize

HEAD = """
[profiles]
default = "onnx"

[[implementation]]
name = "npu"
run = "fault:{}"
"""

WAIVER = '\n[[waiver]]\nop = "quantize"\nreason = "erratum 7"\n'


def check(qverify, fault, more, status, *options):
    (qverify.folder / "qverify.toml").write_text(HEAD.format(fault) + more)
    return qverify.report("check", "--cases", 200, "--op", "quantize", *options, status=status)


@pytest.mark.parametrize(
    ("allowance", "status"),
    [
        ('allow_arithmetic = { rounding = "away" }', 0),
        ('allow_arithmetic = { rounding = "up" }', 1),
        ('allow_arithmetic = { rounding = "away" }\nwhen = { output = "int8" }', 1),
        ('allow_profile = "tflite"', 1),
        ('allow_profile = "away.toml"', 0),
        ("allow_steps = 1", 0),
        ("allow_steps = 0.9", 1),
    ],
)
def test_a_waiver_allows_what_it_names_and_no_more(qverify, root, allowance, status):
    onnx = (root / "core/profiles/onnx.toml").read_text()
    away = re.sub(r"\[\[quantize]]\n(?!format)", '[[quantize]]\nrounding = "away"\n', onnx)
    (qverify.folder / "away.toml").write_text(away)
    report = check(qverify, "ties-away", WAIVER + allowance, status)
    [waiver] = report["waivers"]
    assert (waiver["where"], waiver["reason"]) == ("qverify.toml:9", "erratum 7")
    assert status == 1 or (waiver["waived"] > 100 and report["cases"]["passed"] == 200)


def test_waived_cases_still_run(qverify):
    report = check(qverify, "unsigned-takes-magnitude", WAIVER + "allow_steps = 1", 1)
    assert "magnitude" in report["counterexamples"][0]["diagnosis"]


def test_steps_of_a_real_output_are_those_of_its_grid(qverify):
    settings = HEAD.format("nudge-in-double").replace("onnx", "tensorflow") + WAIVER.replace(
        "quantize", "fake_quant_min_max"
    )
    for steps, status in [(1, 0), (0.5, 1)]:
        (qverify.folder / "qverify.toml").write_text(f"{settings}allow_steps = {steps}")
        assert qverify.run("check", "--cases", 100).returncode == status


def test_a_waiver_that_no_longer_fires_fails_the_run(qverify):
    report = check(qverify, "none", WAIVER + "allow_steps = 1", 1)
    assert (report["cases"]["failed"], report["waivers"][0]["stale"]) == (0, True)
    assert qverify.run("check", "--cases", 20, "--op", "dequantize").returncode == 0


@pytest.mark.parametrize("fault", ["half-input-truncates", "tail-ties-away"])
def test_a_draft_passes_until_the_fault_is_fixed(qverify, fault):
    first_run = ["check", "--impl", f"fault:{fault}", "--cases", 400, "--draft", "ci/qverify.toml"]
    assert qverify.run(*first_run).returncode == 1
    assert qverify.run(*first_run).returncode == 2
    gate = ["check", "--config", "ci/qverify.toml", "--cases", 400, "--seed", 5]
    [waiver] = qverify.report(*gate)["waivers"]
    assert 0 < waiver["waived"] <= waiver["matched"] < 400
    assert qverify.report(*gate, "--impl", "fault:none", status=1)["waivers"][0]["stale"]


def test_coverage_is_by_trait_and_can_be_required(qverify):
    supports = '[implementation.supports.quantize]\noutput = ["int8", "uint8"]\n'
    require = '[[require]]\nop = "quantize"\ncases = 10\nwhen = {{ output = "{}" }}'
    report = check(qverify, "none", supports + require.format("uint8"), 0)
    outputs = {
        name: row["passed"] for name, row in report["coverage"]["quantize"]["output"].items()
    }
    assert outputs["int8"] + outputs["uint8"] == sum(outputs.values()) == 200
    assert report["requirements"][0]["checked"] == outputs["uint8"]
    check(qverify, "none", supports + require.format("int16"), 3)
    check(qverify, "none", supports, 3, "--min-cases", 201)


def test_each_implementation_has_its_own_subset_and_waivers(qverify):
    second = '\n[[implementation]]\nname = "dsp"\nrun = "fault:ties-away"\n'
    waiver = WAIVER + 'allow_steps = 1\nimplementation = "npu"'
    report = check(qverify, "ties-away", second + waiver, 1)
    assert [row["cases"]["failed"] > 0 for row in report["implementations"]] == [False, True]
    check(qverify, "ties-away", second + waiver, 0, "--impl", "npu")


def test_a_subset_without_cases_is_no_pass(qverify):
    impossible = '[implementation.supports.quantize]\nrank = 0\ngranularity = "axis"'
    assert "no case of quantize was found" in str(check(qverify, "none", impossible, 3)["skips"])


def test_a_draft_may_replace_a_configuration_that_is_not_in_use(qverify):
    (qverify.folder / "qverify.toml").write_text("version = 1")
    draft = ["--draft", "qverify.toml", "--force"]
    assert qverify.run("check", "--impl", "fault:none", "--cases", 5, *draft).returncode == 0
    assert "fault:none" in (qverify.folder / "qverify.toml").read_text()


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("timeout = 'soon'", ":8: implementation.timeout: 'soon' is not a duration"),
        (
            "supports.quantize.output = 'int9'",
            ":8: implementation.supports.quantize.output: unknown value 'int9'",
        ),
        ("supports.quantise = {}", "unknown key 'quantise'"),
        ("[[implementation]]\nname = 'npu'", ":9: implementation.name: is the name of an earlier"),
        (WAIVER, ":9: waiver: needs exactly one of"),
        (WAIVER + "allow_steps = -1", "must be a number that is not negative"),
        (WAIVER + "allow_arithmetic = { ties = 'up' }", "unknown key 'ties'"),
        ("[[waiver]]\nop = 'quantize'\nallow_steps = 1", "needs `reason`"),
        ("[[waivers]]", "unknown key 'waivers'"),
    ],
)
def test_a_mistake_names_its_line_and_key(qverify, more, said):
    (qverify.folder / "qverify.toml").write_text(HEAD.format("none") + more)
    result = qverify.run("check")
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.parametrize(
    "command", ["check", "fuzz --cases 1", "prove --op dequantize --set scale=1", "model MODEL"]
)
@pytest.mark.parametrize("named", [[], ["--config", "qverify.toml"]])
def test_a_file_without_an_implementation_checks_no_other(qverify, root, command, named):
    (qverify.folder / "qverify.toml").write_text('profiles.default = "tflite"')
    (qverify.folder / "m.tflite").symlink_to(root / "testdata/models/unet_int8.tflite")
    result = qverify.run(*command.replace("MODEL", "m.tflite").split(), *named)
    assert (result.returncode, "has no [[implementation]]" in result.stderr) == (2, True)


def test_the_file_is_found_from_a_subfolder(qverify):
    qverify.run("init", "python")
    qverify.folder /= "src/deep"
    qverify.folder.mkdir(parents=True)
    for named in [[], ["--impl", "kernel"]]:
        [row] = qverify.report("check", "--cases", 10, *named)["implementations"]
        assert row["name"] == "kernel"


def test_a_name_that_is_also_a_profiles_is_not_guessed_at(qverify):
    (qverify.folder / "qverify.toml").write_text(
        'implementation = [{name = "tflite", run = "reference@xnnpack"}]'
    )
    options = ["--op", "requantize", "--cases", 50]
    result = qverify.run("compare", "tflite", "xnnpack", *options)
    assert (result.returncode, "reference@tflite" in result.stderr) == (2, True)
    assert qverify.run("compare", "reference@tflite", "xnnpack", *options).returncode == 1


def test_invalid_cases_alone_do_not_pass_a_kernel(qverify):
    name = qverify.write_cases("c.json", {**quantize([1], 1, 999), "invalid": True})
    assert qverify.report("replay", name, "--impl", "highway", status=3)["cases"]["passed"] == 0


def test_an_implementation_that_cannot_start_does_not_cost_anothers_failure(qverify):
    second = '\n[[implementation]]\nname = "dsp"\nrun = "cmd:./absent"\n'
    report = check(qverify, "ties-away", second, 1)
    assert report["counterexamples"]
    assert "absent" in report["unjudged"][0]


def test_waived_elements_are_counted_apart_and_measured(qverify):
    (qverify.folder / "qverify.toml").write_text(f"{WAIVER}allow_steps = 1000")
    zeros = {**quantize([0, 50, -100]), "profile": "onnx", "outputs": {"y": [0, 0, 0]}}
    replay = ["replay", qverify.write_cases("c.json", zeros), "--config", "qverify.toml"]
    report = qverify.report(*replay)
    assert (report["elements"]["exact"], report["elements"]["waived"]) == (1, 2)
    assert report["results"][0]["error"]["seen"] == 100
    verdict = qverify.run(*replay).stdout.splitlines()[-1]
    assert "1 of the passes is waived, with 2 wrong elements" in verdict


def test_a_waiver_of_an_operator_that_never_ran_is_reported(qverify):
    (qverify.folder / "qverify.toml").write_text(HEAD.format("none") + WAIVER + "allow_steps = 1")
    verdict = qverify.run("check", "--cases", 5, "--op", "dequantize").stdout.splitlines()[-1]
    assert "no case of quantize ran under the waiver at qverify.toml:9" in verdict
