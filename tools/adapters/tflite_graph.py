"""Writes a .tflite model of one operator, for the adapters and the peers that run such files."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


class Model:
    """A graph of one operator."""

    def __init__(self) -> None:
        self.tensors: list[Any] = []
        self.buffers = [schema.BufferT()]

    def tensor(self, dtype: Any, shape: Any, scale: Any = None, zero_point: Any = 0) -> int:
        tensor = schema.TensorT()
        tensor.name = f"t{len(self.tensors)}"
        tensor.shape = list(shape)
        tensor.type = getattr(schema.TensorType, str(dtype).upper())
        if scale is not None:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = np.ravel(scale).astype(np.float32)
            zero_points = np.broadcast_to(zero_point, np.ravel(scale).shape)
            tensor.quantization.zeroPoint = zero_points.astype(np.int64)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def constant(self, values: Any, scale: Any = None, zero_point: Any = 0) -> int:
        index = self.tensor(values.dtype, values.shape, scale, zero_point)
        self.tensors[index].buffer = len(self.buffers)
        self.buffers.append(schema.BufferT())
        self.buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        return index

    def pack_nibbles(self, index: int) -> None:
        """Makes an int8 constant int4: two codes to a byte, the first in its low half."""
        self.tensors[index].type = schema.TensorType.INT4
        buffer = self.buffers[self.tensors[index].buffer]
        codes = np.pad(buffer.data & 15, (0, len(buffer.data) % 2))
        buffer.data = codes[::2] | codes[1::2] << 4

    def finish(self, name: str, operator: Any, x: int) -> bytes:
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = code.builtinCode
        graph = schema.SubGraphT()
        graph.tensors, graph.operators = self.tensors, [operator]
        graph.inputs, graph.outputs = [x], operator.outputs
        model = schema.ModelT()
        model.version, model.operatorCodes = 3, [code]
        model.subgraphs, model.buffers = [graph], self.buffers
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
