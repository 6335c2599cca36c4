"""Small seeded networks for the tests of whole models."""

from pathlib import Path
from typing import Any

import numpy as np
from tflite_writer import RELU, RELU6, SAME, TfliteGraph
from whole_runs import codes

IMAGE = (1, 12, 12, 3)

# On this input of the classifier, litert and xnnpack differ in the first layer and in the scores.
TELLING = {"image": codes(np.int8, *IMAGE, seed=13)}

# The output of each node of the classifier: node0 gives "stem", and so on.
CLASSIFIER = ["stem", "depthwise", "pointwise", "sum", "flat", "scores"]


def weights(
    graph: TfliteGraph, shape: tuple[int, ...], input_scale: float, axis: int, bias_axis: int = 0
) -> list[str]:
    """A kernel with a scale for each channel along `axis`, and its bias."""
    seed = len(graph.nodes)
    rng = np.random.default_rng(seed)
    scales = rng.uniform(0.004, 0.008, shape[axis]).astype(np.float32)
    kernel = np.maximum(codes(np.int8, *shape, seed=seed), -127)
    bias = rng.integers(-2000, 2000, shape[axis], np.int32)
    return [
        graph.constant(kernel, scales, axis=axis),
        graph.constant(bias, np.float32(input_scale) * scales, axis=bias_axis),
    ]


def classifier(path: Path, stem: str = "stem", bias_axis: int = 0, first_node: int = 0) -> Path:
    """A residual block and ten scores, in int8, from the input "image".

    Its convolutions scale by about 1/200, so two roundings and one differ on a few codes in a
    thousand. `stem` names the first layer's output. `bias_axis` is the quantized_dimension of the
    biases, which old converters got wrong. The nodes before `first_node` are left out, and their
    outputs are inputs.
    """
    graph = TfliteGraph()

    def features(name: str, scale: float, zero_point: int) -> str:
        return graph.tensor(name, np.int8, (1, 12, 12, 8), scale, zero_point)

    def weighted(shape: tuple[int, ...], input_scale: float, axis: int = 0) -> list[str]:
        return weights(graph, shape, input_scale, axis, bias_axis)

    window: dict[str, Any] = {"padding": SAME, "stride_w": 1, "stride_h": 1}
    x = graph.tensor("image", np.int8, IMAGE, 0.02, -1)
    operands = [x, *weighted((8, 3, 3, 3), 0.02)]
    first = graph.node("CONV_2D", operands, features(stem, 0.03, -100), activation=RELU, **window)
    operands = [first, *weighted((1, 3, 3, 8), 0.03, axis=3)]
    x = graph.node(
        "DEPTHWISE_CONV_2D", operands, features("depthwise", 0.05, 3), depth_multiplier=1, **window
    )
    operands = [x, *weighted((8, 1, 1, 8), 0.05)]
    x = graph.node("CONV_2D", operands, features("pointwise", 0.06, -5), **window)
    x = graph.node("ADD", [first, x], features("sum", 0.073, -20))
    x = graph.node("RESHAPE", [x, [1, -1]], graph.tensor("flat", np.int8, (1, 1152), 0.073, -20))
    operands = [x, *weighted((10, 1152), 0.073)]
    graph.node("FULLY_CONNECTED", operands, graph.tensor("scores", np.int8, (1, 10), 1.1, 2))
    del graph.nodes[:first_node]
    return graph.save(path, ["image", *[stem, *CLASSIFIER[1:]][:first_node]], ["scores"])


def segmenter(path: Path, **resizing: bool) -> Path:
    """In uint8, as DeepLab ends: two branches of other scales are joined, enlarged eight times and
    labelled. The top of the RELU6 is 6 / 0.8 = 7.5 steps above an odd zero point, which is a tie.
    """
    graph = TfliteGraph()

    def features(name: str, size: int, channels: int, scale: float, zero_point: int) -> str:
        return graph.tensor(name, np.uint8, (1, size, size, channels), scale, zero_point)

    x = features("image", 5, 3, 0.05, 121)
    kernel = graph.constant(codes(np.uint8, 4, 3, 3, 3), 0.011, 130)
    bias = graph.constant(np.array([900, -70, 5, 3000], np.int32), np.float32(0.05) * 0.011)
    window: dict[str, Any] = {"padding": SAME, "stride_w": 1, "stride_h": 1, "activation": RELU6}
    capped = graph.node("CONV_2D", [x, kernel, bias], features("capped", 5, 4, 0.8, 1), **window)
    x = graph.node("CONCATENATION", [capped, x], features("joined", 5, 7, 0.06, 110), axis=3)
    x = graph.node(
        "RESIZE_BILINEAR", [x, [40, 40]], features("large", 40, 7, 0.06, 110), **resizing
    )
    graph.node("ARG_MAX", [x, [3]], graph.tensor("labels", np.int64, (1, 40, 40)), output_type=4)
    return graph.save(path, ["image"], ["labels"])


def with_a_sine(path: Path) -> Path:
    """From int8 "x": node0 gives "real", node1 its sine "wave", which is not covered, and node2
    the codes "y", in steps of 1/64.
    """
    graph = TfliteGraph()
    shape = (1, 256)
    x = graph.tensor("x", np.int8, shape, 1 / 32)
    x = graph.node("DEQUANTIZE", [x], graph.tensor("real", np.float32, shape))
    x = graph.node("SIN", [x], graph.tensor("wave", np.float32, shape))
    graph.node("QUANTIZE", [x], graph.tensor("y", np.int8, shape, 1 / 64))
    return graph.save(path, ["x"], ["y"])


def sine_dump(change: Any = lambda wave: wave) -> dict[str, Any]:
    """Of that model on every code, by a runtime whose sines are off by `change`."""
    x = np.arange(-128, 128, dtype=np.int8).reshape(1, 256)
    real = x.astype(np.float32) / 32
    wave = change(np.sin(real.astype(np.float64)).astype(np.float32)).astype(np.float32)
    y = np.trunc(wave.astype(np.float64) * 64 + np.copysign(0.5, wave)).astype(np.int8)
    return {"x": x, "real": real, "wave": wave, "y": y}
