"""The gate against every known fault. `./dev faults` sets QVERIFY_SEEDS to sweep more seeds."""

import math
import os
import shlex

import pytest

SEEDS = range(int(os.environ.get("QVERIFY_SEEDS", "1")))

# A run with fewer cases has the first cases of a longer one, so what this finds, the default does.
BUDGET = ["--cases", 500]

CONV, BLOCKS = "conv2d_transpose", "quantize_blocks"
GRADIENTS = [("tensorflow", "fake_quant_min_max_grad"), ("pytorch", "fake_quant_grad")]

# Each fault's profiles and operators, and what a right diagnosis of it says.
FAULTS = {
    "ties-away": ([("onnx", "quantize")], ["rounding = away"]),
    "half-input-truncates": ([("onnx", "quantize")], ["rounding = truncate", "input is float16"]),
    "reciprocal-multiply": ([("onnx", "quantize")], ["scaling = reciprocal"]),
    "zero-point-before-round": ([("onnx", "quantize")], ["zero_point = before"]),
    "cast-before-clamp": ([("onnxruntime", "quantize")], ["cast to int32 before the clamp"]),
    "tail-zero-point-overflows": ([("onnxruntime", "quantize")], ["overflows int32", "last n mod"]),
    "tail-ties-away": ([("onnx", "quantize")], ["rounding = away", "last n mod 16 elements"]),
    "int8-stops-at-127": ([("onnx", "quantize")], ["-127", "output is int8"]),
    "unsigned-takes-magnitude": (
        [("onnx", "quantize"), ("tflite", "requantize")],
        ["magnitude", "output is uint8"],
    ),
    "first-channel-parameters": (
        [("onnx", "quantize"), ("onnx", "dequantize")],
        ["first channel's parameters"],
    ),
    "subtract-in-storage-type": ([("onnx", "dequantize")], ["wrap around in the type of x"]),
    "parameters-on-last-axis": ([("onnx", "dequantize")], ["along the last axis"]),
    "blocks-interleaved": ([("onnx", "dequantize")], ["blocks interleaved"]),
    "int4-not-sign-extended": ([("onnx", "dequantize")], ["signedness", "input is int4"]),
    "single-rounding": ([("tflite", "requantize")], ["steps = single", "tflite-single"]),
    "rounding-depends-on-width": (
        [("tflite", "requantize")],
        ["steps = single", "last_extent is not a multiple of 4"],
    ),
    "short-multiplier": ([("tflite", "requantize")], ["15 fraction bits"]),
    "pads-with-raw-zero": ([("tflite", CONV)], ["raw 0"]),
    "pair-sum-saturates": ([("tflite", CONV)], ["saturated to int16", "input is uint8"]),
    "padding-sides-swapped": ([("tflite", CONV)], ["padding sides swapped"]),
    "padding-axes-swapped": ([("tflite", CONV)], ["padding axes swapped"]),
    "output-padding-left-blank": (
        [("tflite", CONV)],
        ["only the bias", "that output_padding adds"],
    ),
    "dilation-ignored": ([("tflite", CONV)], ["dilation ignored"]),
    "dilation-lost-with-stride": (
        [("tflite", CONV)],
        ["dilation ignored", "strided_and_dilated is true"],
    ),
    "kernel-channels-swapped": ([("tflite", CONV)], ["channels swapped", "equal_channels is true"]),
    "bias-from-first-group": ([("tflite", CONV)], ["first group's bias"]),
    "first-image-only": ([("tflite", CONV)], ["left at 0", "images after the first"]),
    "activation-ignored": ([("tflite", CONV)], ["qmin and qmax ignored"]),
    # No hypothesis fits this one. Only its trigger is found.
    "scales-on-input-channels": (
        [("tflite", CONV)],
        ["equal_channels is true", "granularity is axis"],
    ),
    "nudge-in-double": ([("tensorflow", "fake_quant_min_max")], ["zero point is on a tie"]),
    "range-not-moved-to-zero": (
        [("tensorflow", "fake_quant_min_max")],
        ["range that excludes zero"],
    ),
    "infinity-cast-before-clamp": ([("pytorch", "fake_quant")], ["cast to int64 before the clamp"]),
    "mask-excludes-ends": (GRADIENTS, ["excludes the two ends"]),
    "gradient-not-masked": (GRADIENTS, ["no mask"]),
    "parameter-gradients-from-dx": ([("pytorch", "fake_quant_grad")], ["masked dx"]),
    "keeps-weights": ([("tflite", CONV)], ["only in the values of w", "stale"]),
    "cache-key-lacks-zero-points": ([("tflite", CONV)], ["_zero_point, so what", "stale"]),
    "block-of-4096": ([("onnx", "quantize")], ["block_size is 4096", "output is int4"]),
    "count-in-16-bits": ([("tflite", "requantize")], ["elements is 65536 or more"]),
    "scratch-by-height-stride": ([("tflite", CONV)], ["'scratch'", "larger_stride is width"]),
    "coordinate-in-signed-char": ([("tflite", CONV)], ["is 129 or more"]),
    "long-left-border": ([("tflite", CONV)], ["border_left is 23 or more"]),
    "top-padding-off-stride": ([("tflite", CONV)], ["top_mod_stride is 1 or more"]),
    "padding-past-input": ([("tflite", CONV)], ["top_past_input is 1 or more"]),
    "one-padded-row": ([("litert", "conv2d")], ["a leading padding of 1"]),
    "padding-holds-neighbour": ([("litert", "conv2d")], ["symmetric_padding is false"]),
    "patch-kernel-folded": ([("litert", "conv2d")], ["patches is true"]),
    "rows-bounded-by-input": ([("litert", "depthwise_conv2d")], ["rows_past_kernel is 1 or more"]),
    "tail-steps-back": ([("litert", "depthwise_conv2d")], ["input_channels is at most 3"]),
    "short-row-lost": (
        [("tflite-micro", "fully_connected")],
        ["only the bias", "terms is at most 7"],
    ),
    "matmul-zero-points-ignored": ([("onnxruntime", "matmul")], ["both zero points ignored"]),
    "swapped-without-parameters": (
        [("litert", "add"), ("litert", "sub"), ("litert", "mul")],
        ["exchanged"],
    ),
    "assumes-alignment": ([("litert", "add"), ("litert", "mul")], ["elements is"]),
    "mean-truncates": ([("litert", "average_pool2d")], ["rounding = truncate"]),
    "mean-wraps": ([("litert", "mean")], ["wrap"]),
    "difference-in-int8": ([("litert-optimized", "softmax")], ["spread is 129 or more"]),
    "table-over-255-codes": ([("litert", "logistic")], []),
    "vector-rounds-otherwise": ([("litert", "leaky_relu")], ["elements is 64 or more"]),
    "index-toward-zero": ([("litert", "resize")], ["half_pixel is true"]),
    "float4-ties-away": ([("onnx", "quantize")], ["rounding = away"]),
    "top-binade-saturates": ([("onnx", "quantize")], ["top binade saturated"]),
    "e8m0-misses-low-bits": ([("onnx", "quantize")], ["rounding = nearest"]),
    "subnormal-scale-as-normal": ([("onnx", "dequantize")], ["decoded as a normal number"]),
    "scale-to-nearest": ([("mlx", BLOCKS)], ["exponent = ratio-nearest"]),
    "peak-through-bfloat16": ([("ocp", BLOCKS)], ["peak rounded to bfloat16"]),
    "scale-ignores-emax": ([("ocp", BLOCKS)], ["left out of the scale"]),
    "tiny-block-overflows": ([("ocp", BLOCKS)], ["infinite reciprocal"]),
    "zero-block-gives-nan": ([("ocp", BLOCKS)], ["0 divided by 0"]),
}

# The input elements of the smallest case, where that is over 16. Only a check plans such sizes.
LARGE = {
    "block-of-4096": 16,
    "count-in-16-bits": 65538,
    "coordinate-in-signed-char": 130,
    "long-left-border": 25,
    "assumes-alignment": 30,
    "vector-rounds-otherwise": 68,
}

# A program or a board gets small floats only if it declares them.
DECLARED = {
    "float4-ties-away": 'output = "float4_e2m1fn"',
    "top-binade-saturates": 'output = "float8_e4m3fn"',
    "e8m0-misses-low-bits": 'output = "float8_e8m0fnu"',
    "subnormal-scale-as-normal": 'input = "float4_e2m1fn"\nscale_type = "float8_e4m3fn"',
}

# A check has only a few dozen cases of these, so a short one may have none.
RARE = {*LARGE, "keeps-weights", "cache-key-lacks-zero-points", "padding-past-input"}
COMMON = [name for name in FAULTS if name not in RARE]


def sample(names):
    """`./dev faults` takes them all."""
    return names if "QVERIFY_SEEDS" in os.environ else names[::6]


def declaration(qverify, name, op):
    """The options that declare the small floats which the fault needs."""
    if name not in DECLARED:
        return []
    board = f'[[implementation]]\nname = "board"\n[implementation.supports.{op}]\n'
    (qverify.folder / "board.toml").write_text("version = 1\n" + board + DECLARED[name])
    return ["--config", "board.toml"]


def test_no_fault_is_left_out(qverify):
    said = qverify.run("check", "--impl", "fault:?").stderr
    assert said.endswith(f"the choices are {', '.join(FAULTS)} and none\n")


def test_the_same_kernels_without_a_fault_pass(qverify):
    assert (
        qverify.report("check", "--impl", "fault:none", "--cases", 300)["cases"]["passed"]
        == 22 * 300
    )
    assert qverify.report("fuzz", "--impl", "fault:none", "--cases", 100)["cases"]["passed"] > 700


def long_unless_sampled(name):
    is_sampled = name in COMMON[::3]
    return pytest.param(name, marks=[] if is_sampled else [pytest.mark.long])


@pytest.mark.parametrize("name", [long_unless_sampled(name) for name in FAULTS])
def test_one_small_case_with_the_right_diagnosis(qverify, name):
    places, findings = FAULTS[name]
    budget = ["--cases", 1200] if name in RARE else BUDGET
    found = qverify.report("check", "--impl", f"fault:{name}", *budget, status=1)["counterexamples"]
    assert [(case["profile"], case["op"]) for case in found] == places
    for case in found:
        elements = sum(math.prod(tensor["shape"]) for tensor in case["inputs"].values())
        assert elements <= LARGE.get(name, 16)
        assert all(finding in case["diagnosis"] for finding in findings), case["diagnosis"]
        assert qverify.run(*shlex.split(case["replay"])[1:]).returncode == 1
        assert qverify.run("replay", case["file"], "--impl", "fault:none").returncode == 0


def test_siblings_with_the_same_rows_are_no_evidence_of_a_tail(qverify):
    [found] = qverify.report("check", "--impl", "fault:padding-past-input", status=1)[
        "counterexamples"
    ]
    assert "top_past_input is 1 or more" in found["diagnosis"]
    assert "tail" not in found["diagnosis"]


def test_a_sequence_is_shrunk_saved_and_replayed_through_cmd(qverify):
    impl = "cmd:" + shlex.join([str(qverify.program), "serve", "--impl", "fault:keeps-weights"])
    options = ["--impl", impl, "--profile", "tflite", "--op", CONV, *BUDGET]
    [found] = qverify.report("check", *options, status=1)["counterexamples"]
    [earlier] = found["earlier_calls"]
    assert earlier["inputs"] | {"w": found["inputs"]["w"]} == found["inputs"]
    assert earlier["inputs"]["w"]["shape"] == [1, 1, 1, 1]
    assert qverify.run_printed(found["replay"]) == 1
    del found["earlier_calls"]
    assert (
        qverify.run("replay", qverify.write_cases("alone.json", found), "--impl", impl).returncode
        == 0
    )


def test_shards_keep_a_sequence_together(qverify):
    options = ["--impl", "fault:keeps-weights", *BUDGET, "--shrink-calls", 0]
    for index in (1, 2, 3):
        qverify.run("check", *options, "--shard", f"{index}/3", "--json", f"{index}.json")
    merged = qverify.report("merge", "1.json", "2.json", "3.json", status=1)
    assert (
        merged["failures"] == qverify.report("check", *options, "--jobs", 1, status=1)["failures"]
    )


@pytest.mark.parametrize("name", sample(COMMON))
def test_caught_through_cmd(qverify, name):
    impl = "cmd:" + shlex.join([str(qverify.program), "serve", "--impl", f"fault:{name}"])
    # One case in a hundred shows that fault.
    cases = 1000 if name == "padding-holds-neighbour" else 250
    for profile, op in FAULTS[name][0]:
        for seed in SEEDS:
            options = ["--profile", profile, "--op", op, "--seed", seed, "--shrink-calls", 0]
            options += declaration(qverify, name, op)
            report = qverify.report("check", "--impl", impl, *options, "--cases", cases, status=1)
            assert {failure["kind"] for failure in report["failures"]} == {
                "memory" if name in ("scratch-by-height-stride", "tail-steps-back") else "wrong"
            }
            assert report["failures"][0]["where"].startswith(f"seed {seed}")


@pytest.mark.parametrize("name", [*sample(COMMON), "keeps-weights", "cache-key-lacks-zero-points"])
def test_the_fuzzer_finds_it_from_an_empty_corpus(qverify, name):
    for _, op in FAULTS[name][0]:
        for seed in SEEDS:
            options = ["--impl", f"fault:{name}", "--op", op, "--seed", seed, "--jobs", 1]
            options += ["--cases", 50, "--shrink-calls", 0, "--out", f"{op}{seed}"]
            findings = qverify.folder / f"{op}{seed}/findings"
            # Each run goes on with the campaign of the one before.
            assert any(
                qverify.run("fuzz", *options).returncode == 1 and any(findings.glob(f"{op}-*.json"))
                for _ in range(40)
            )


@pytest.mark.long
def test_the_recorded_suites_catch_every_fault_of_a_small_case(qverify):
    for profile, op in {place for places, _ in FAULTS.values() for place in places}:
        qverify.run("record", "--profile", profile, "--op", op, "--out", f"{profile}-{op}.jsonl")
    for name in sorted(FAULTS.keys() - LARGE):
        for profile, op in FAULTS[name][0]:
            suite = f"{profile}-{op}.jsonl"
            if name in DECLARED:
                suite = f"{name}.jsonl"
                declared = declaration(qverify, name, op)
                qverify.run("record", *declared, "--profile", profile, "--out", suite)
            options = ["--impl", f"fault:{name}", "--shrink-calls", 0]
            assert qverify.run("replay", suite, *options).returncode == 1, name
