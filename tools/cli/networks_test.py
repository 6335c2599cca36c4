"""The operators of networks, through each command."""

import math
import subprocess

import pytest
from client import case, tensor, values_of

SCALES = {"input_scale": 1, "output_scale": 1}


def int8(values, shape=None):
    return tensor("int8", list(values), shape)


def zeros(*shape):
    return int8([0] * math.prod(shape), shape)


def on_codes(op, x, **attrs):
    return case(op, attrs, x=x, **SCALES)


def binary(op, a, b):
    return case(op, {}, a=a, b=b, a_scale=1, b_scale=1, output_scale=1)


IMAGE = int8([1, 2, 3, 4], [1, 1, 2, 2])


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        (
            case("conv2d", {"padding": [1, 0, 0, 0]}, x=IMAGE, w=int8([10, 1], [1, 1, 2, 1])),
            [1, 2, 13, 24],
        ),
        (
            case(
                "depthwise_conv2d",
                {},
                x=int8([1, 2], [1, 2, 1, 1]),
                w=int8([1, 2, 3, 4], [4, 1, 1, 1]),
            ),
            [1, 2, 6, 8],
        ),
        (case("fully_connected", {}, x=int8([1, 2]), w=int8([1, 0, 10, 1], [2, 2])), [1, 12]),
        (
            case(
                "matmul", {}, x=int8([1, 2], [1, 2]), w=int8([1, 0, 10, 1, 0, 0, 0, 3], [2, 2, 2])
            ),
            [21, 2, 0, 6],
        ),
        (binary("sub", int8([5, 7]), int8([1, 2], [2, 1])), [4, 6, 3, 5]),
        (binary("mul", int8([5, -7]), int8([30])), [127, -128]),
        (on_codes("average_pool2d", IMAGE, window=[2, 2], padding=[0, 1, 0, 0]), [2, 2]),
        (
            on_codes(
                "average_pool2d", IMAGE, window=[2, 2], padding=[0, 1, 0, 0], count_padding=True
            ),
            [1, 2],
        ),
        (
            on_codes(
                "max_pool2d", int8([-5, -3], [1, 1, 1, 2]), window=[1, 2], padding=[0, 1, 0, 0]
            ),
            [-5, -3],
        ),
        (on_codes("mean", int8([1, 2, 5, 8], [2, 2]), axes=[-2]), [3, 5]),
        (case("softmax", {}, x=int8([0, 1]), input_scale=1, output_scale=0.01), [27, 73]),
        (case("logistic", {}, x=int8([0, -1]), input_scale=1, output_scale=0.01), [50, 27]),
        (case("tanh", {}, x=int8([0, -1]), input_scale=1, output_scale=0.01), [0, -76]),
        (
            case("hard_swish", {}, x=int8([-4, -1, 1, 4]), input_scale=1, output_scale=0.1),
            [0, -3, 7, 40],
        ),
        (on_codes("leaky_relu", int8([-10, 10]), alpha=-0.25), [2, 10]),
        (on_codes("relu", int8([-10, 10]), qmax=6), [0, 6]),
        (
            on_codes("resize", int8([0, 8], [1, 1, 1, 2]), size=[1, 4], half_pixel=True),
            [0, 2, 6, 8],
        ),
        (on_codes("resize", int8([0, 8], [1, 1, 1, 2]), size=[1, 3], mode="Nearest"), [0, 0, 8]),
    ],
)
def test_the_real_result_worked_by_hand(qverify, request_, answer):
    [reply] = qverify.serve([request_], "--profile", "exact")
    assert values_of(reply["outputs"]["y"]) == answer


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (
            case("conv2d", {}, x=IMAGE, w=zeros(1, 1, 3, 1)),
            "inputs.x: has 2 rows with its padding, but a window spans 3",
        ),
        (
            case("conv2d", {}, x=IMAGE, w=zeros(1, 2, 1, 1)),
            "inputs.w: has 2 input channels as OIHW",
        ),
        (
            case("conv2d", {"groups": 2}, x=zeros(1, 2, 1, 1), w=zeros(3, 1, 1, 1)),
            "inputs.w: has 3 output channels",
        ),
        (case("depthwise_conv2d", {"groups": 1}, x=IMAGE, w=IMAGE), "unknown attribute 'groups'"),
        (
            case("fully_connected", {}, x=zeros(2, 3), w=zeros(3, 2)),
            "inputs.w: has shape [3, 2], whose K is 2",
        ),
        (
            case("matmul", {}, x=zeros(2, 1, 1), w=zeros(3, 1, 1)),
            "inputs.w: has the leading axes [3]",
        ),
        (case("matmul", {}, x=zeros(1), w=zeros(1, 1)), "inputs.x: needs the shape [..., M, K]"),
        (binary("mul", zeros(2), zeros(3)), "inputs.b: has shape [3], which does not broadcast"),
        (on_codes("max_pool2d", IMAGE, window=[0, 1]), "attrs.window: 0 is outside"),
        (
            on_codes("average_pool2d", IMAGE, window=[1, 1], padding=[0, 0, 1, 0]),
            "attrs.padding: leaves a window",
        ),
        (on_codes("mean", IMAGE, axes=[3, -1]), "attrs.axes: has axis 3 twice"),
        (on_codes("mean", IMAGE, axes=[4]), "attrs.axes: 4 is not an axis"),
        (
            on_codes("softmax", zeros(2, 0)),
            "inputs.x: needs at least one axis, and positive extents",
        ),
        (on_codes("softmax", IMAGE, beta=0), "attrs.beta: must be positive"),
        (on_codes("leaky_relu", IMAGE), "attrs.alpha: is required"),
        (
            on_codes("resize", IMAGE, size=[2, 2], align_corners=True, half_pixel=True),
            "attrs.half_pixel",
        ),
        (on_codes("resize", IMAGE, size=[2**31 - 1, 2**31 - 1]), "outputs.y"),
    ],
)
def test_bad_input_names_its_field(qverify, request_, words):
    [reply] = qverify.serve([request_], "--profile", "exact")
    assert words in reply["error"]


def settings(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


ADD = ["--op", "add", *settings(a_scale=0.03, b_scale=0.05, output_scale=0.07, b_zero_point=3)]
LOGISTIC = [
    "--op",
    "logistic",
    *settings(input_scale=0.05, output_scale=1 / 256, output_zero_point=-128),
]


def test_prove_runs_every_pair_and_every_code(qverify):
    for options, inputs in ((ADD, 65536), (LOGISTIC, 256)):
        report = qverify.report("prove", *options, "--impl", "fault:none", "--profile", "litert")
        assert (report["inputs_checked"], report["mismatches"]) == (inputs, 0)


def test_prove_finds_a_fault_that_needs_a_broadcast_operand(qverify):
    options = [
        "--impl",
        "fault:swapped-without-parameters",
        "--profile",
        "litert",
        "--shrink-calls",
        100,
    ]
    report = qverify.report("prove", *ADD, *options, status=1)
    assert report["mismatches"] > 60000
    # Before that pair, both results saturate.
    assert report["proofs"][0]["ranges"][0]["first"] == "(-128, -98)"


def test_prove_lists_where_two_profiles_differ_as_serve_does(qverify):
    request = case(
        "leaky_relu", {"alpha": 0.1}, x=int8(range(-128, 128)), input_scale=0.05, output_scale=0.06
    )
    codes = [
        values_of(qverify.serve([request], "--profile", name)[0]["outputs"]["y"])
        for name in ("litert", "xnnpack")
    ]
    differing = sum(one != other for one, other in zip(*codes, strict=True))
    profiles = ["--profile", "litert", "--profile", "xnnpack"]
    report = qverify.report("prove", qverify.write_cases("case.json", request), *profiles, status=1)
    assert report["mismatches"] == differing > 0


def test_bounds_of_a_table_are_attained(qverify):
    [layer] = qverify.report(
        "bounds", *LOGISTIC, "--profile", "tflite-micro", "--profile", "litert"
    )["layers"]
    assert layer["bounds"]["error"]["kind"] == "attained"
    assert 0.49 < layer["bounds"]["error"]["value"] < 0.51
    assert layer["bounds"]["difference"]["value"] <= 1


@pytest.mark.parametrize(
    "layer",
    [
        case(
            "conv2d",
            {"padding": [0, 1, 0, 1]},
            x=zeros(1, 1, 1, 9),
            w=int8([2, -3, 1], [1, 1, 1, 3]),
        ),
        case(
            "depthwise_conv2d", {}, x=zeros(1, 2, 1, 9), w=int8([0, 0, 1, 2, -3, 1], [2, 1, 1, 3])
        ),
        case("fully_connected", {}, x=zeros(4, 3), w=int8([2, -3, 1, 0, 0, 1], [2, 3])),
        case("matmul", {}, x=zeros(2, 4, 3), w=int8([0, 0, 1, 2, -3, 1], [2, 3, 1])),
    ],
)
def test_bounds_give_the_accumulators_with_witnesses(qverify, layer):
    [found] = qverify.report(
        "bounds", qverify.write_cases("layer.json", layer), "--profile", "exact"
    )["layers"]
    assert (found["accumulator"]["min"], found["accumulator"]["max"]) == (
        -3 * 128 - 3 * 127,
        3 * 127 + 3 * 128,
    )
    witnesses = qverify.report("replay", found["witness_file"])
    assert witnesses["cases"]["passed"] > 0
    assert found["bounds"]["accumulator_max"]["kind"] == "attained"


def test_pairs_saturate_on_avx2_alone(qverify):
    request = case("matmul", {}, x=tensor("uint8", [255, 255], [1, 2]), w=int8([127, 127], [2, 1]))
    for profile, answer in (("onnxruntime", 64770), ("onnxruntime-avx2", 32767)):
        assert values_of(qverify.serve([request], "--profile", profile)[0]["outputs"]["y"]) == [
            answer
        ]


def test_a_code_is_enclosed_only_where_the_library_decides_it(qverify):
    # logistic(x) is within an ulp of 128.5 / 256 for the first scale.
    for scale, enclosed in ((0.00781254, 1), (0.5, 0)):
        request = case(
            "logistic",
            {},
            x=int8([1]),
            input_scale=scale,
            output_scale=1 / 256,
            output_zero_point=-128,
        )
        options = ["--impl", "reference", "--profile", "litert"]
        assert (
            qverify.report("replay", qverify.write_cases("one.json", request), *options)[
                "elements"
            ]["enclosed"]
            == enclosed
        )


def test_a_file_of_requantize_rules_gains_no_operator_of_networks(qverify):
    (qverify.folder / "chip.toml").write_text("[[requantize]]\nrounding = 'even'\n")
    [profile] = qverify.report("profiles", "chip.toml")["profiles"]
    assert profile["ops"] == ["requantize", "conv2d_transpose"]


def test_init_writes_a_convolution_whose_scratch_is_guarded(qverify):
    assert qverify.run("init", "c", "--op", "conv2d").returncode == 0
    source = (qverify.folder / "kernel.c").read_text()
    for text, status in (
        (source, 0),
        (source.replace("(size_t)terms * sizeof", "(size_t)(terms - 1) * sizeof"), 1),
    ):
        (qverify.folder / "kernel.c").write_text(text)
        subprocess.run(
            ["clang", "-std=c99", "-O1", "-shared", "-fPIC", "kernel.c", "-o", "libkernel.so"],
            cwd=qverify.folder,
            check=True,
        )
        report = qverify.report("check", "--cases", 100, "--shrink-calls", 0, status=status)
    assert "'scratch'" in report["failures"][0]["reason"]
    assert "conv2d in c" in qverify.run("init", "rust", "--op", "conv2d").stderr
