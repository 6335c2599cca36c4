"""Each faulty kernel on the smallest trigger of its fault, beside the right answer."""

import pytest
from client import (
    block,
    case,
    convert,
    dequantize,
    fake_quant_min_max,
    float32,
    quantize,
    requantize,
    tensor,
    values_of,
)


def int8(values, shape=None):
    return tensor("int8", values, shape)


def conv(x, w, x_shape=(1, 1, 1, 1), w_shape=(1, 1, 1, 1), inputs=None, x_type="int8", **attrs):
    return case(
        "conv2d_transpose",
        attrs,
        x=tensor(x_type, x, x_shape),
        w=int8(w, w_shape),
        **(inputs or {}),
    )


def fake_quant(op, x, **attrs):
    gradients = {"gradients": [1]} if op.endswith("grad") else {}
    return case(op, {"qmin": 0, "qmax": 255, **attrs}, x=[x], scale=1, zero_point=0, **gradients)


def min_max_grad(x):
    return case("fake_quant_min_max_grad", {}, x=[x], gradients=[1], min=0, max=255)


def layer(op, x, x_shape, w, w_shape, **attrs):
    return case(op, {"dtype": "int8", **attrs}, x=int8(x, x_shape), w=int8(w, w_shape), **SCALES)


def on_codes(op, x, shape=None, output_scale=1, inputs=None, **attrs):
    return case(
        op, attrs, x=int8(x, shape), input_scale=1, output_scale=output_scale, **(inputs or {})
    )


def add(a, b, a_scale=1):
    return case("add", {}, a=int8(a), b=int8(b), a_scale=a_scale, b_scale=1, output_scale=1)


UNIT = {"output_scale": 1 / 256, "inputs": {"output_zero_point": -128}}
SQUARE = {"w": [1, 2, 3, 4], "w_shape": (1, 1, 2, 2)}
ONES = {"w": [1] * 4, "w_shape": (1, 1, 2, 2)}
TWO_BY_TWO = {"x_shape": (1, 2, 1, 1), "w_shape": (2, 2, 1, 1)}
SCALES = {"input_scale": 1, "kernel_scale": 1, "output_scale": 1}
CORNERS = [1, 0, 1, 0, 0, 0, 1, 0, 1]
UNDILATED = [1, 1, 0, 1, 1, 0, 0, 0, 0]
BLOCK_SCALES = tensor("float32", [1, 2], [1, 2])

# The fault, a case, and its right and faulty first output.
ZEROS = [0] * 31
TRIGGERS = [
    ("ties-away", quantize([0.5]), [0], [1]),
    ("half-input-truncates", quantize(tensor("float16", [0.75])), [1], [0]),
    ("reciprocal-multiply", quantize([45.5], 7), [6], [7]),
    ("zero-point-before-round", quantize([0.5], 1, 1), [1], [2]),
    ("cast-before-clamp", quantize([2**31]), [127], [-128]),
    ("tail-zero-point-overflows", quantize([2**32], 1, 1, dtype="uint8"), [255], [0]),
    ("tail-ties-away", quantize([0.5] * 17), [0] * 17, [0] * 16 + [1]),
    ("int8-stops-at-127", quantize([-128]), [-128], [-127]),
    ("unsigned-takes-magnitude", quantize([-5], dtype="uint8"), [0], [5]),
    ("first-channel-parameters", quantize([2, 2], [1, 2], axis=0), [2, 1], [2, 2]),
    ("subtract-in-storage-type", dequantize(int8([127]), 1, -128), [255], [-1]),
    (
        "parameters-on-last-axis",
        dequantize(int8([1] * 4, [2, 2]), [1, 2], axis=0),
        [1, 1, 2, 2],
        [1, 2, 1, 2],
    ),
    (
        "blocks-interleaved",
        dequantize(int8([1] * 4, [1, 4]), BLOCK_SCALES, axis=1, block_size=2),
        [1, 1, 2, 2],
        [1, 2, 1, 2],
    ),
    ("int4-not-sign-extended", dequantize(tensor("int4", [-1])), [-1], [15]),
    ("single-rounding", requantize(int8([1]), 0.25, 1), [1], [0]),
    ("rounding-depends-on-width", requantize(int8([1] * 4), 0.25, 1), [1] * 4, [1] * 4),
    ("rounding-depends-on-width", requantize(int8([1] * 5), 0.25, 1), [1] * 5, [0] * 5),
    ("short-multiplier", requantize(tensor("int16", [32520]), 0.003, 1), [98], [97]),
    ("pads-with-raw-zero", conv([5], **ONES, inputs={"input_zero_point": 5}), [0] * 4, [-15] * 4),
    (
        "pair-sum-saturates",
        conv([255] * 2, [127] * 2, (1, 2, 1, 1), (2, 1, 1, 1), x_type="uint8"),
        [64770],
        [32767],
    ),
    ("padding-sides-swapped", conv([1], **SQUARE, padding=[0, 0, 1, 1]), [1], [4]),
    ("padding-axes-swapped", conv([1], **SQUARE, padding=[1, 0, 0, 1]), [3], [2]),
    (
        "output-padding-left-blank",
        conv(
            [1],
            [1] * 9,
            w_shape=(1, 1, 3, 3),
            strides=[2, 2],
            padding=[1] * 4,
            output_padding=[1, 1],
        ),
        [1] * 4,
        [1, 0, 0, 0],
    ),
    ("dilation-ignored", conv([1], **ONES, dilation=[2, 2]), CORNERS, UNDILATED),
    ("dilation-lost-with-stride", conv([1], **ONES, dilation=[2, 2]), CORNERS, CORNERS),
    (
        "dilation-lost-with-stride",
        conv([1], **ONES, dilation=[2, 2], strides=[2, 2]),
        CORNERS,
        UNDILATED,
    ),
    ("kernel-channels-swapped", conv([1, 0], [1, 2, 3, 4], **TWO_BY_TWO), [1, 2], [1, 3]),
    (
        "bias-from-first-group",
        conv([0, 0], [1, 1], (1, 2, 1, 1), (2, 1, 1, 1), {"bias": [1, 2]}, groups=2),
        [1, 2],
        [1, 1],
    ),
    ("first-image-only", conv([1, 1], [1], (2, 1, 1, 1)), [1, 1], [1, 0]),
    ("activation-ignored", conv([-1], [1], inputs=SCALES, dtype="int8", qmin=0), [0], [-1]),
    (
        "scales-on-input-channels",
        conv([1, 0], [1] * 4, **TWO_BY_TWO, inputs=SCALES | {"kernel_scale": [1, 2]}, dtype="int8"),
        [1, 2],
        [1, 1],
    ),
    (
        "block-of-4096",
        quantize([9] * 8192, [1, 1], dtype="int4", axis=0, block_size=4096),
        [7] * 8192,
        [-7] * 8192,
    ),
    ("count-in-16-bits", requantize(int8([1] * 65536), 1, 1), [1] * 65536, [0] * 65536),
    ("coordinate-in-signed-char", conv([1] * 129, [1], (1, 1, 1, 129)), [1] * 129, [1] * 128 + [0]),
    ("long-left-border", conv([1], [1] * 23, w_shape=(1, 1, 1, 23)), [1] * 23, [1] * 23),
    (
        "long-left-border",
        conv([1], [1] * 24, w_shape=(1, 1, 1, 24)),
        [1] * 24,
        list(range(24, 0, -1)),
    ),
    (
        "top-padding-off-stride",
        conv([1], [1, 2, 3, 4], w_shape=(1, 1, 4, 1), strides=[2, 1], padding=[1, 0, 1, 0]),
        [2, 3],
        [3, 4],
    ),
    (
        "padding-past-input",
        conv([1], [1, 2, 3, 4, 5], w_shape=(1, 1, 5, 1), padding=[2, 0, 2, 0]),
        [3],
        [4],
    ),
    ("nudge-in-double", fake_quant_min_max([1], -1, 1), [float32(1.0039216)], [float32(0.9960785)]),
    (
        "range-not-moved-to-zero",
        fake_quant_min_max([123], 12, 123),
        [111],
        [pytest.approx(123, abs=0.25)],
    ),
    ("infinity-cast-before-clamp", fake_quant("fake_quant", "inf"), [255], [0]),
    ("mask-excludes-ends", fake_quant("fake_quant_grad", 255), [1], [0]),
    ("mask-excludes-ends", min_max_grad(255), [1], [0]),
    ("gradient-not-masked", fake_quant("fake_quant_grad", 300), [0], [1]),
    ("gradient-not-masked", min_max_grad(300), [0], [1]),
    ("parameter-gradients-from-dx", fake_quant("fake_quant_grad", 300, learnable=True), [255], [0]),
    (
        "one-padded-row",
        layer("conv2d", [5], (1, 1, 1, 1), [1], (1, 1, 1, 1), padding=[0, 1, 0, 0]),
        [0, 5],
        [0, 0],
    ),
    (
        "padding-holds-neighbour",
        layer("conv2d", [1, 2], (1, 1, 2, 1), [1], (1, 1, 1, 1), padding=[0, 1, 0, 0]),
        [0, 1, 0, 2],
        [0, 1, 1, 2],
    ),
    (
        "patch-kernel-folded",
        layer("conv2d", [0, 1, 0, 0], (1, 2, 1, 2), [1, 2, 3, 4], (1, 2, 1, 2), strides=[1, 2]),
        [2],
        [3],
    ),
    (
        "rows-bounded-by-input",
        layer("depthwise_conv2d", [1, 2], (1, 1, 2, 1), [1], (1, 1, 1, 1)),
        [1, 2],
        [3, 2],
    ),
    ("short-row-lost", layer("fully_connected", [1] * 7, (7,), [1] * 7, (1, 7)), [7], [0]),
    (
        "matmul-zero-points-ignored",
        case("matmul", {}, x=int8([3], (1, 1)), w=int8([2], (1, 1)), input_zero_point=1),
        [4],
        [6],
    ),
    ("swapped-without-parameters", add([1, 2], [0], a_scale=2), [2, 4], [1, 2]),
    ("assumes-alignment", add([1] * 12, [0] * 12), [1] * 12, [0] * 4 + [1] * 8),
    ("mean-truncates", on_codes("average_pool2d", [0, 1], (1, 1, 1, 2), window=[1, 2]), [1], [0]),
    ("mean-wraps", on_codes("mean", [64], output_scale=0.5, axes=[0]), [127], [-128]),
    ("difference-in-int8", on_codes("softmax", [127, -2], **UNIT), [127, -128], [0, 0]),
    ("table-over-255-codes", on_codes("logistic", [0], **UNIT), [0], [31]),
    (
        "vector-rounds-otherwise",
        on_codes("leaky_relu", [-2] * 65, alpha=0.25),
        [-1] * 65,
        [0] * 64 + [-1],
    ),
    (
        "index-toward-zero",
        on_codes("resize", [0, 8], (1, 1, 1, 2), size=[1, 4], half_pixel=True),
        [0, 2, 6, 8],
        [-2, 2, 6, 8],
    ),
    ("float4-ties-away", convert([0.25, 2.5], "float4_e2m1fn"), [0, 2], [0.5, 3]),
    ("top-binade-saturates", convert([240, 256], "float8_e4m3fn"), [240, 256], [240, 448]),
    ("e8m0-misses-low-bits", convert([1.25, 1.5], "float8_e8m0fnu"), [2, 2], [1, 2]),
    (
        "subnormal-scale-as-normal",
        case(
            "dequantize",
            {},
            x=tensor("float4_e2m1fn", [1]),
            scale=tensor("float8_e4m3fn", [2**-9], []),
        ),
        [2**-9],
        [2**-7 + 2**-10],
    ),
    ("scale-to-nearest", block([4]) | {"profile": "mlx"}, [4, *ZEROS], [6, *ZEROS]),
    ("peak-through-bfloat16", block([7.99]), [6, *ZEROS], [4, *ZEROS]),
    ("scale-ignores-emax", block([4]), [4, *ZEROS], [1, *ZEROS]),
    ("tiny-block-overflows", block([2**-127] * 32), [1] * 32, [6] * 32),
    ("zero-block-gives-nan", block([0]), [0] * 32, [6] * 32),
]


@pytest.mark.parametrize(
    ("name", "trigger", "right", "faulty"), TRIGGERS, ids=[row[0] for row in TRIGGERS]
)
def test_the_fault_is_the_one_described(qverify, name, trigger, right, faulty):
    def answer(fault):
        outputs = qverify.serve([trigger], "--impl", f"fault:{fault}")[0]["outputs"]
        return values_of(outputs.get("dscale") or outputs.get("dx") or outputs["y"])

    assert (answer("none"), answer(name)) == (right, faulty)


@pytest.mark.parametrize(
    ("name", "second", "right"),
    [
        ("keeps-weights", conv([1], [2]), 2),
        ("cache-key-lacks-zero-points", conv([1], [1], inputs={"input_zero_point": 1}), 0),
    ],
)
def test_a_cache_gives_the_first_answer_again(qverify, name, second, right):
    def answers(fault, *cases):
        return [
            values_of(reply["outputs"]["y"])
            for reply in qverify.serve(cases, "--impl", f"fault:{fault}")
        ]

    assert answers("none", conv([1], [1]), second) == [[1], [right]]
    assert answers(name, conv([1], [1]), second) == [[1], [1]]
    assert answers(name, second) == [[right]]


def test_the_scratch_is_too_small_only_if_the_width_has_the_longer_stride(qverify):
    cases = [conv([1], [1, 1], w_shape=(1, 1, 1, 2), strides=pair) for pair in ([1, 4], [4, 4])]
    short, enough = qverify.serve(cases, "--impl", "fault:scratch-by-height-stride")
    assert "past the end of 'scratch', by 8 bytes" in short["error"]
    assert "outputs" in enough


def test_the_tail_steps_back_only_below_four_channels(qverify):
    cases = [
        layer("depthwise_conv2d", [1] * n, (1, n, 1, 1), [1] * n, (n, 1, 1, 1)) for n in (3, 4)
    ]
    short, enough = qverify.serve(cases, "--impl", "fault:tail-steps-back")
    assert "before the start of 'x'" in short["error"]
    assert "outputs" in enough
