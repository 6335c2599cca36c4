"""Small floats and blocks on which the libraries disagree, each with the answers that they gave."""

import json

import numpy as np
import pytest
from client import block, convert, quantize, tensor, values_of

NAN, INF = float("nan"), float("inf")
NVFP4 = {"scale_dtype": "float8_e4m3fn"}
FLOOR = "ocp torchao-floor"
ROUNDED_UP = "torchao-ceil torchao-rceil mlx"


def with_zero_point(dtype):
    """The sum is 4.265625, which bfloat16 rounds to the tie 4.25."""
    zero_point = tensor("float6_e2m3fn", [3.75], [])
    return quantize(
        tensor(dtype, [0.515625]), tensor(dtype, [1], []), zero_point, dtype="float6_e2m3fn"
    )


# An input, and for each group of profiles its answer: y, or a block's first codes and its scale.
WITNESSES = [
    (
        convert([1.0626], "float8_e4m3fn", tensor("float16", [1], [])),
        {"onnx": [1.125], "onnxruntime": [1]},
    ),
    (convert([480], "float8_e4m3fn", saturate=False), {"onnx": [NAN], "onnxruntime": [448]}),
    (
        convert([61440], "float8_e5m2", saturate=False),
        {"onnx pytorch": [INF], "onnxruntime": [NAN]},
    ),
    (convert([1.25], "float8_e8m0fnu", saturate=False), {"onnx onnxruntime": [2], "pytorch": [1]}),
    (convert([1.25 * 2**-127], "float8_e8m0fnu", saturate=False), {"pytorch-latest": [2**-127]}),
    (with_zero_point("bfloat16"), {"onnx": [4]}),
    (with_zero_point("float16"), {"onnx": [4.5]}),
    (block([4]), {"mlx-nearest": ([6], 0.5), f"{FLOOR} {ROUNDED_UP} ggml": ([4], 1)}),
    (block([5]), {"torchao-ceil": ([2], 2), f"{FLOOR} torchao-rceil mlx": ([4], 1)}),
    (block([6.5]), {ROUNDED_UP: ([3], 2), f"{FLOOR} torchao-even ggml": ([6], 1)}),
    (block([7]), {f"{FLOOR} ggml mlx-nearest": ([6], 1), f"{ROUNDED_UP} torchao-even": ([4], 2)}),
    (block([8 - 2**-21]), {FLOOR: ([6], 1), "ggml": ([4], 2)}),
    (block([96 + 2**-17]), {"torchao-rceil": ([6], 16), "mlx torchao-latest-rceil": ([3], 32)}),
    (block([4, 0.75]), {"ggml": ([4, 0.5], 1), f"{FLOOR} {ROUNDED_UP}": ([4, 1], 1)}),
    (block([4, "nan"]), {"torchao-floor torchao-rceil": ([], NAN), "mlx": ([4, 6], 1)}),
    (
        block([2**-119], "float8_e4m3fn"),
        {
            "ocp mlx torchao-latest-floor": ([256], 2**-127),
            "torchao-floor": ([128], 2**-127),
            "torchao-rceil": ([0], 2**-127),
        },
    ),
    (block([0], **NVFP4), {"torchao-nvfp4": ([0], 2**-6), "mlx ggml": ([0], 0)}),
    (block([6.375], **NVFP4), {"ggml": ([6], 1.125), "torchao-nvfp4 mlx": ([6], 1)}),
    (block([1536], **NVFP4), {"ggml": ([3], 448), "torchao-nvfp4 mlx": ([6], 256)}),
    (
        block([11.25, 2.34375], **NVFP4),
        {"torchao-nvfp4": ([6, 1.5], 1.875), "mlx ggml": ([6, 1], 1.875)},
    ),
    (block([127, 0.5], "int8"), {"ggml": ([127, 1], 1), "ggml-avx2": ([127, 0], 1)}),
    (block([-3, -2.8125], "int4"), {"ggml": ([-8, -7], 0.375), "ggml-fma": ([-8, -8], 0.375)}),
]


def requests(inputs, answers):
    return [
        ({**inputs, "profile": profile}, answer)
        for profiles, answer in answers.items()
        for profile in profiles.split()
    ]


@pytest.mark.parametrize(("inputs", "answers"), WITNESSES)
def test_witness(qverify, inputs, answers):
    asked = requests(inputs, answers)
    replies = qverify.serve([request for request, _ in asked])
    for (request, answer), reply in zip(asked, replies, strict=True):
        got = values_of(reply["outputs"]["y"])
        if isinstance(answer, tuple):
            got = (got[: len(answer[0])], *values_of(reply["outputs"]["scale"]))
        np.testing.assert_equal(got, answer, request["profile"])


def test_the_kernels_agree(qverify):
    cases = [json.dumps(request) for row in WITNESSES for request, _ in requests(*row)]
    report = qverify.report("replay", "-", "--impl", "highway:all", stdin="\n".join(cases))
    assert report["cases"]["passed"] == len(cases)
