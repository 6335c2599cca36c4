"""Whole .tflite models, for the adapters `litert` and `tflite-micro`."""

from collections import Counter
from pathlib import Path
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema


class ModelFile:
    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()
        self.model = schema.ModelT.InitFromPackedBuf(self.content, 0)
        self.graph = self.model.subgraphs[0]
        stated = [(tensor.name or b"").decode(errors="replace") for tensor in self.graph.tensors]
        uses = Counter(stated)
        # As qverify names them.
        self.names = [
            name if name and uses[name] == 1 else f"tensor_{i}" for i, name in enumerate(stated)
        ]
        self.inputs = [int(index) for index in self.graph.inputs]
        self.outputs = [int(index) for index in self.graph.outputs]
        if self.mend_biases():
            self.content = self.packed()

    def mend_biases(self) -> bool:
        """Old converters gave a bias the quantized axis of its weights, which LiteRT refuses."""
        vectors = [
            one for one in self.graph.tensors if one.shape is not None and len(one.shape) == 1
        ]
        wrong = [one for one in vectors if one.quantization and one.quantization.quantizedDimension]
        for tensor in wrong:
            tensor.quantization.quantizedDimension = 0
        return bool(wrong)

    def packed(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def results(self) -> list[int]:
        """The model's outputs, and then those of every other node that hold numbers."""
        types = schema.TensorType
        opaque = (types.RESOURCE, types.VARIANT, types.STRING)
        nodes = [node for node in self.graph.operators if node.outputs is not None]
        written = [int(index) for node in nodes for index in node.outputs]
        inner = [index for index in written if self.graph.tensors[index].type not in opaque]
        return list(dict.fromkeys([*self.outputs, *inner]))

    def with_outputs(self, outputs: list[int]) -> bytes:
        self.graph.outputs = outputs
        return self.packed()

    def given(self, inputs: dict[str, Any]) -> list[Any]:
        return [inputs[self.names[index]] for index in self.inputs]
