"""Passes requests on to an adapter, but declines those that may meet a defect of docs/findings.md.

Usage: avoid_defects.py ADAPTER COMMAND...
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from client import Json, values_of

SMALLEST_NORMAL = 2.0**-126
CPU_INFO = Path("/proc/cpuinfo").read_text()
HAS_VNNI = "vnni" in CPU_INFO


@dataclass
class Defect:
    name: str  # Its heading in docs/findings.md.
    adapters: list[str]
    ops: list[str]
    may_show: Callable[[Json, Json], bool]  # From a case's attributes and inputs.


def has_one_block(attrs: Json, inputs: Json) -> bool:
    shapes = [inputs[name]["shape"] for name in ("scale", "zero_point") if name in inputs]
    return "block_size" in attrs and [1] in shapes


def has_half_a_run(_attrs: Json, inputs: Json) -> bool:
    return bool(math.prod(inputs["x"]["shape"]) % 32)


def pads_past_stride(attrs: Json, _inputs: Json) -> bool:
    pairs = zip(attrs["output_padding"], attrs["strides"], strict=True)
    return any(padding >= stride for padding, stride in pairs)


def has_groups(attrs: Json, _inputs: Json) -> bool:
    return bool(attrs["groups"] > 1)


def has_unusable_scale(_attrs: Json, inputs: Json) -> bool:
    scales = [tensor for name, tensor in inputs.items() if name.endswith("scale")]
    return any(value < SMALLEST_NORMAL for tensor in scales for value in values_of(tensor))


def may_wrap_lowest_level(_attrs: Json, inputs: Json) -> bool:
    def largest(name: str) -> float:
        return max(map(abs, values_of(inputs[name])), default=0) if name in inputs else 0

    if "output_zero_point" not in inputs or min(values_of(inputs["output_zero_point"])) >= 0:
        return False
    # The products' sum is at most 255 for each unit of weight. The 256 covers float32's rounding.
    largest_sum = largest("bias") + 255 * sum(map(abs, values_of(inputs["w"])))
    scaled = largest_sum * largest("input_scale") * largest("kernel_scale")
    return scaled >= (2**31 - 256) * largest("output_scale")


def may_wrap_int4_sum(_attrs: Json, inputs: Json) -> bool:
    if inputs["w"]["dtype"] != "int4":
        return False
    bias = max(map(abs, values_of(inputs["bias"])), default=0) if "bias" in inputs else 0
    return bool(bias + 255 * 8 * inputs["w"]["shape"][-1] >= 2**27)


def has_wide_levels(attrs: Json, _inputs: Json) -> bool:
    return bool(max(-attrs["qmin"], attrs["qmax"]) > 2**24)


def learns_along_a_vector(attrs: Json, inputs: Json) -> bool:
    return attrs["learnable"] and len(inputs["x"]["shape"]) == len(inputs["scale"]["shape"]) == 1


def learns_from_nothing(attrs: Json, inputs: Json) -> bool:
    return attrs["learnable"] and 0 in inputs["x"]["shape"]


def takes_onednn(attrs: Json, inputs: Json) -> bool:
    has_zero_point = "kernel_zero_point" in inputs and any(values_of(inputs["kernel_zero_point"]))
    return not has_zero_point and not any(attrs["output_padding"])


def has_unequal_channels(attrs: Json, inputs: Json) -> bool:
    all_inputs, outputs = inputs["w"]["shape"][:2]
    channels = {all_inputs // attrs["groups"], outputs}
    return takes_onednn(attrs, inputs) and len(channels) == 2 and min(channels) > 1


def has_input_zero_point(inputs: Json) -> bool:
    return "input_zero_point" in inputs and any(values_of(inputs["input_zero_point"]))


def has_gaps_and_zero_point(attrs: Json, inputs: Json) -> bool:
    has_gaps = max(attrs["dilation"]) > 1 or strides_past_kernel(attrs, inputs)
    return takes_onednn(attrs, inputs) and has_gaps and has_input_zero_point(inputs)


def has_ragged_width(attrs: Json, inputs: Json) -> bool:
    """With an input that needs compensation: a signed one, or one with a zero point."""
    reach = (inputs["w"]["shape"][3] - 1) * attrs["dilation"][1] + 1
    is_ragged = (reach - attrs["padding"][1] - attrs["padding"][3]) % attrs["strides"][1] != 0
    return is_ragged and (inputs["x"]["dtype"] == "int8" or has_input_zero_point(inputs))


def strides_past_kernel(attrs: Json, inputs: Json) -> bool:
    pairs = zip(attrs["strides"], inputs["w"]["shape"][2:], strict=True)
    return any(stride > kernel for stride, kernel in pairs)


def may_saturate_a_pair(attrs: Json, inputs: Json) -> bool:
    is_signed = inputs["x"]["dtype"] == "int8"
    if is_signed and "strides" in attrs:
        return False
    # Padding holds the zero point, as do the borders and gaps of a transposed convolution.
    # A product of matrices adds 128 to signed data.
    is_padded = any(attrs.get("padding", [])) or "output_padding" in attrs
    names = ["x", "input_zero_point"] if is_padded else ["x"]
    codes = [code for name in names if name in inputs for code in values_of(inputs[name])]
    pixel = max(codes, default=0) + 128 * is_signed
    weight = max(map(abs, values_of(inputs["w"])), default=0)
    return bool(2 * pixel * weight >= 2**15)


def has_weights_to_halve(_attrs: Json, inputs: Json) -> bool:
    return inputs["x"]["dtype"] == "int8" and any(weight % 2 for weight in values_of(inputs["w"]))


def cannot_repack(_attrs: Json, inputs: Json) -> bool:
    """Whether 1 / scale, or a weight times its scale, may overflow."""
    scales = values_of(inputs["kernel_scale"])
    return any(not 2.0**-128 < abs(scale) < 2.0**120 for scale in scales)


def steps_wrongly_on_direct_path(attrs: Json, inputs: Json) -> bool:
    all_inputs, outputs, height, width = inputs["w"]["shape"]
    batch, _, rows, _ = inputs["x"]["shape"]
    has_whole_blocks = attrs["groups"] == 1 and all_inputs % 8 == outputs % 8 == 0
    is_plain = max(attrs["strides"]) <= 2 and max(attrs["dilation"]) == 1
    is_direct = has_whole_blocks and is_plain and height == 2 and width <= 6
    has_steps = batch > 1 or (attrs["strides"][0] == 2 and rows > 1)
    return bool(is_direct and not any(attrs["padding"]) and has_steps)


def has_tiny_range(_attrs: Json, inputs: Json) -> bool:
    pairs = zip(values_of(inputs["min"]), values_of(inputs["max"]), strict=True)
    return any(max(-low, high) < 2**16 * SMALLEST_NORMAL and low < 0 for low, high in pairs)


def has_one_pixel(_attrs: Json, inputs: Json) -> bool:
    return bool(inputs["x"]["shape"][2:] == [1, 1])


def leaves_out_padding(attrs: Json, _inputs: Json) -> bool:
    return any(attrs["padding"]) and not attrs["count_padding"]


def is_16_by_4(_attrs: Json, inputs: Json) -> bool:
    return (inputs["x"]["dtype"], inputs["w"]["dtype"]) == ("int16", "int4")


def has_small_ratios(_attrs: Json, inputs: Json) -> bool:
    [a], [b], [y] = (values_of(inputs[f"{side}_scale"]) for side in ("a", "b", "output"))
    return bool(max(a, b) / y < 2.0**-10)


def is_relu6(attrs: Json, _inputs: Json) -> bool:
    return bool(attrs["qmax"] < 127)


def pads_with_code_0(attrs: Json, inputs: Json) -> bool:
    has_zero_point = "output_zero_point" in inputs and any(values_of(inputs["output_zero_point"]))
    return attrs["count_padding"] and any(attrs["padding"]) and has_zero_point


def has_zero_scale(_attrs: Json, inputs: Json) -> bool:
    return not inputs["scale"]["shape"] and values_of(inputs["scale"]) == [0]


RELAY = ["tvm", "tvm-tonearest"]
ON_ONEDNN = ["pytorch-x86", "pytorch-onednn"]
ON_FBGEMM = ["pytorch-x86", "pytorch-fbgemm"]
PYTORCH = [*ON_ONEDNN, "pytorch-fbgemm", "pytorch-qnnpack"]
ORT = ["onnxruntime", "onnxruntime-float"]
CONV = ["conv2d_transpose"]
WEIGHTED = [*CONV, "conv2d", "depthwise_conv2d"]
DEFECTS = [
    Defect("one block is refused", ORT, ["quantize", "dequantize"], has_one_block),
    Defect("output_padding past the stride", [*ORT, "onnx"], CONV, pads_past_stride),
    Defect("groups", ["onnx"], CONV, has_groups),
    Defect(
        "a bad scale crashes", ["litert-xnnpack"], ["quantize", "requantize"], has_unusable_scale
    ),
    Defect(
        "the lowest levels wrap",
        ["litert-xnnpack"],
        [*WEIGHTED, "fully_connected"],
        may_wrap_lowest_level,
    ),
    Defect("an int4 sum has 28 bits", ["litert-xnnpack"], ["fully_connected"], may_wrap_int4_sum),
    Defect(
        "int4 weights stay packed",
        ["litert-reference", "litert-optimized"],
        ["depthwise_conv2d"],
        is_16_by_4,
    ),
    Defect("RELU6 is not rescaled", ["tflite-micro"], ["relu"], is_relu6),
    Defect(
        "one pixel is spread wrongly",
        PYTORCH,
        ["resize", "average_pool2d", "max_pool2d"],
        has_one_pixel,
    ),
    Defect("padding always counts", ["pytorch-qnnpack"], ["average_pool2d"], leaves_out_padding),
    Defect("a small sum is garbage", ["pytorch-qnnpack"], ["add"], has_small_ratios),
    Defect("weights are permuted", ON_ONEDNN, CONV, has_unequal_channels),
    Defect("gaps with a zero point", [*ON_ONEDNN, "onednn"], CONV, has_gaps_and_zero_point),
    Defect("a ragged width", ["onednn"], CONV, has_ragged_width),
    Defect("a stride past the kernel", ["onednn"], CONV, strides_past_kernel),
    Defect("weights are requantized", ON_FBGEMM, CONV, cannot_repack),
    Defect("a kernel of two rows", ON_FBGEMM, CONV, steps_wrongly_on_direct_path),
    Defect("levels beyond 2^24", PYTORCH, ["fake_quant", "fake_quant_grad"], has_wide_levels),
    Defect("a learnable vector", PYTORCH, ["fake_quant_grad"], learns_along_a_vector),
    Defect("an empty tensor has a gradient", PYTORCH, ["fake_quant_grad"], learns_from_nothing),
    Defect("padding counts as code 0", RELAY, ["average_pool2d"], pads_with_code_0),
    Defect("a zero scale loses the sign", [*RELAY, "tvm-relax"], ["dequantize"], has_zero_scale),
    Defect("an odd number of blocks", ["mlx"], ["quantize_blocks", "dequantize"], has_half_a_run),
    Defect("a tiny range panics", ["burn"], ["choose_qparams"], has_tiny_range),
]
if not HAS_VNNI:
    ON_X86 = [*ON_ONEDNN, "pytorch-fbgemm", "onednn"]
    DEFECTS.append(
        Defect(
            "pairs saturate without VNNI",
            ON_X86,
            [*WEIGHTED, "fully_connected", "matmul"],
            may_saturate_a_pair,
        )
    )
    DEFECTS.append(
        Defect("weights are halved without VNNI", ["onednn"], WEIGHTED, has_weights_to_halve)
    )


def defects_of(adapter: str) -> list[Defect]:
    return [defect for defect in DEFECTS if adapter in defect.adapters]


def main() -> None:
    adapter, *command = sys.argv[1:]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdin
        assert process.stdout
        for line in sys.stdin:
            case = json.loads(line)
            met = [
                defect.name
                for defect in defects_of(adapter)
                if case["op"] in defect.ops and defect.may_show(case["attrs"], case["inputs"])
            ]
            if met:
                print(json.dumps({"unsupported": f"a listed defect: {met[0]}"}), flush=True)
                continue
            print(line, end="", file=process.stdin, flush=True)
            while not (reply := process.stdout.readline()).startswith("{"):
                if not reply:
                    sys.exit(f"{adapter} ended with status {process.wait()}")
            print(reply, end="", flush=True)


if __name__ == "__main__":
    main()
