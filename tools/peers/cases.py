"""A benchmark's case, in the terms that frameworks take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any


@dataclass
class Variant:
    """One way to compute a case, with its weights packed and its buffers made."""

    name: str
    run: Callable[[], object]
    # The first output, in the case's layout. None if the variant only does as much work.
    output: Callable[[], Array] | None = None
    # Of such work: whether a result is more than one step from that in floats.
    is_wrong: Callable[[], bool] = lambda: False


@dataclass
class Levels:
    """A fake quantization, by a scale and a zero point."""

    scale: float
    zero_point: int
    lowest: int
    highest: int

    def bounds(self) -> list[float]:
        return [(level - self.zero_point) * self.scale for level in (self.lowest, self.highest)]


class Case:
    def __init__(self, request: dict[str, Any]) -> None:
        self.op: str = request["op"]
        self.attrs: dict[str, Any] = request["attrs"]
        self.inputs: dict[str, Array] = {
            name: np.load(tensor["npy"]) for name, tensor in request["inputs"].items()
        }
        self.x: Array = self.inputs["x"]
        self.x_type: str = request["inputs"]["x"]["dtype"]

    def number(self, name: str) -> Any:
        """The first value of an input, which is 0 if it is absent."""
        return self.inputs[name].flat[0].item() if name in self.inputs else 0

    def converts_small_floats(self) -> bool:
        codes = self.attrs.get("dtype", "") if self.op == "quantize" else self.x_type
        return self.op in ("quantize", "dequantize") and codes.startswith(("float8_", "float4_"))

    def is_forward_fake_quant(self) -> bool:
        return self.op in ("fake_quant", "fake_quant_min_max")

    def has_sums(self) -> bool:
        return bool(self.attrs.get("learnable")) or self.attrs.get("form") == "vars"

    def levels(self) -> Levels:
        """Either family of fake quantization, so that each framework can stand in for both."""
        if "scale" in self.inputs:
            zero_point = int(self.number("zero_point"))
            return Levels(self.number("scale"), zero_point, self.attrs["qmin"], self.attrs["qmax"])
        scale = (self.number("max") - self.number("min")) / 255
        return Levels(scale, round(-self.number("min") / scale) - 128, -128, 127)


FORWARD = ("conv2d", "depthwise_conv2d", "fully_connected", "matmul")


class Forward:
    """Any other layer with weights, as an int8 NHWC convolution. A dense one has rows as pixels."""

    def __init__(self, case: Case) -> None:
        w = case.inputs["w"]
        self.is_dense = w.ndim == 2
        self.x: Array = case.x[None, None] if self.is_dense else case.x
        self.groups: int = w.shape[3] if case.op == "depthwise_conv2d" else 1
        if self.is_dense:
            w = (w.T if case.op == "matmul" else w)[:, None, None]
        self.weights: Array = (
            w.transpose(3, 0, 1, 2) if self.groups > 1 else w.transpose(0, 3, 1, 2)
        ).copy()  # OIHW.
        self.strides: list[int] = case.attrs.get("strides", [1, 1])
        self.padding: list[int] = case.attrs.get("padding", [0, 0, 0, 0])
        self.kernel_scale: Array = case.inputs["kernel_scale"]
        self.bias: Array = case.inputs.get("bias", np.zeros(len(self.weights), np.int32))
        self.sum_scale: Array = np.float32(case.number("input_scale")) * self.kernel_scale
        size = [-(-self.x.shape[1 + axis] // self.strides[axis]) for axis in (0, 1)]
        self.shape: list[int] = [len(case.x), *([] if self.is_dense else size), len(self.weights)]


class Layer:
    """A transposed convolution, whose kernel the suite gives as OHWI."""

    def __init__(self, case: Case) -> None:
        self.strides: list[int] = case.attrs["strides"]
        self.dilation: list[int] = case.attrs["dilation"]
        self.groups: int = case.attrs["groups"]
        self.padding: list[int] = case.attrs["padding"]
        self.output_padding: list[int] = case.attrs["output_padding"]
        self.channels_first: bool = case.attrs["data_layout"] == "NCHW"
        self.weights: Array = case.inputs["w"]
        self.kernel_scale: Array = case.inputs["kernel_scale"]
        self.bias: Array = case.inputs["bias"]
        self.sum_scale: Array = np.float32(case.number("input_scale")) * self.kernel_scale
        self.input_size = list(case.x.shape[2:] if self.channels_first else case.x.shape[1:3])
        self.output_size = [self.extent(axis) for axis in (0, 1)]

    def uncropped(self, axis: int) -> int:
        reach = self.dilation[axis] * (self.weights.shape[1 + axis] - 1) + 1
        return int((self.input_size[axis] - 1) * self.strides[axis] + reach)

    def extent(self, axis: int) -> int:
        cropped = self.padding[axis] + self.padding[2 + axis]
        return self.uncropped(axis) - cropped + self.output_padding[axis]

    def as_nchw(self, image: Array) -> Array:
        return image if self.channels_first else image.transpose(0, 3, 1, 2)

    def from_nchw(self, image: Array) -> Array:
        return image if self.channels_first else image.transpose(0, 2, 3, 1)
