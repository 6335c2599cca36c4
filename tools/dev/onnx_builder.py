"""Builds an .onnx model node by node, with the operators and groups of quantized networks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx_writer import attribute, field, stored, value

STANDARD = {"QLinearConv", "QLinearMatMul", "QuantizeLinear"}


class OnnxGraph:
    """A node is called after its first output."""

    def __init__(self, opset: int = 21) -> None:
        self.opset = opset
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []

    def operand(self, given: Any) -> str:
        """What is no name becomes a constant: of float32 or int64, unless it has a type."""
        if isinstance(given, str):
            return given
        usual = np.float32 if isinstance(given, float) else np.int64
        array = np.asarray(given, getattr(given, "dtype", usual))
        name = f"constant{len(self.constants)}"
        self.constants.append(stored(name, str(array.dtype), array.shape, array.tobytes()))
        return name

    def node(self, kind: str, inputs: Sequence[Any], *outputs: str, **attributes: Any) -> str:
        """Returns the first output."""
        is_extension = kind.startswith("Q") and kind not in STANDARD
        self.nodes.append(
            field(1, *map(self.operand, inputs))
            + field(2, *outputs)
            + field(3, *outputs[:1])
            + field(4, kind)
            + field(5, *(attribute(*pair) for pair in attributes.items()))
            + field(7, "com.microsoft" if is_extension else "")
        )
        return outputs[0] if outputs else ""

    def group(
        self, kind: str, inputs: Sequence[Any], output: Sequence[Any], **attributes: Any
    ) -> str:
        """A node between DequantizeLinear and QuantizeLinear nodes.

        An input that is a tuple, and the output, are (codes, scale, zero point). Several scales
        lie along axis 0. The node is called after the output, with "_real" at the end.
        """
        name, *parameters = output
        reals = [
            self.node("DequantizeLinear", one, f"{name}_in{place}", axis=0)
            if isinstance(one, tuple)
            else one
            for place, one in enumerate(inputs)
        ]
        real = self.node(kind, reals, f"{name}_real", **attributes)
        return self.node("QuantizeLinear", [real, *parameters], name)

    def save(self, path: Path, inputs: Mapping[str, Any], outputs: Sequence[str]) -> Path:
        """The inputs have the types and the shapes of these arrays. The outputs state neither."""
        declared = [value(name, str(like.dtype), like.shape) for name, like in inputs.items()]
        graph = field(1, *self.nodes) + field(2, "graph") + field(5, *self.constants)
        graph += field(11, *declared) + field(12, *map(value, outputs))
        opsets = field(8, field(2, self.opset), field(1, "com.microsoft") + field(2, 1))
        path.write_bytes(field(1, 10) + field(7, graph) + opsets)
        return path
