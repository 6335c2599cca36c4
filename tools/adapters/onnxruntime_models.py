"""Whole .onnx models on ONNX Runtime.

To be dumped, a tensor must become an output of the graph, and that changes what the optimizer does.
So the reals inside a QDQ group stay hidden, and int8 codes are first made uint8 wherever the
optimizer itself would do so.
"""

import platform
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from qverify._whole_models import Arrays

# The kinds that it fuses with the quantizing around them, or whose bias it rounds.
FUSED = {"Add", "AveragePool", "Conv", "ConvTranspose", "Gemm", "GlobalAveragePool", "LeakyRelu"}
FUSED |= {"MatMul", "MaxPool", "Mul", "Sigmoid", "Softmax", "Where"}
ON_CODES = ("QuantizeLinear", "Integer", "QGemm")


class Graph:
    def __init__(self, path: Path) -> None:
        self.model = onnx.load(path)
        self.nodes = [node for node in self.model.graph.node if node.op_type != "Constant"]
        self.outputs = [value.name for value in self.model.graph.output]
        self.stored = {tensor.name: tensor for tensor in self.model.graph.initializer}
        self.stored |= {
            node.output[0]: node.attribute[0].t
            for node in self.model.graph.node
            if node.op_type == "Constant"
        }
        self.writers = {name: node for node in self.nodes for name in node.output if name}
        self.readers = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.readers[name].append(node)

    def computed(self) -> list[str]:
        """Without what follows from constants alone, which the optimizer folds."""
        constant = {"", *self.stored}
        for node in self.nodes:
            if (
                node.input
                and constant.issuperset(node.input)
                and not any(one.HasField("g") for one in node.attribute)
            ):
                constant.update(node.output)
        return [name for name in self.writers if name not in constant]

    def has_one_use(self, name: str) -> bool:
        return len(self.readers[name]) + self.outputs.count(name) == 1

    def only_reader(self, name: str) -> Any:
        return next(iter(self.readers[name]), None) if self.has_one_use(name) else None

    def inside_groups(self) -> set[str]:
        hidden = set()
        for node in self.nodes:
            sources = [self.writers.get(name) for name in node.input]
            reals = [one.output[0] for one in sources if one and one.op_type == "DequantizeLinear"]
            if node.op_type not in FUSED or node.input[0] not in reals:
                continue
            last = node
            while last and (last is node or last.op_type in ("Relu", "Clip")):
                reals.append(last.output[0])
                last = self.only_reader(last.output[0])
            if last and last.op_type == "QuantizeLinear":
                hidden.update(reals)
        return hidden

    def make_unsigned(self) -> set[str]:
        """Returns the names of the codes that are now 128 too high."""
        raised = set()
        for node in self.nodes:
            reader = self.only_reader(node.output[0]) if node.op_type == "QuantizeLinear" else None
            if (
                not reader
                or reader.op_type != "DequantizeLinear"
                or not self.has_one_use(reader.output[0])
            ):
                continue
            stored = [
                self.stored.get(one.input[2]) if len(one.input) == 3 else None
                for one in (node, reader)
            ]
            zeros = [
                numpy_helper.to_array(one)
                for one in stored
                if one and one.data_type == onnx.TensorProto.INT8
            ]
            if (
                len(zeros) < 2
                or zeros[0].size != 1
                or not np.array_equal(*zeros)
                or node.input[0] in self.stored
            ):
                continue
            node.input[2] = reader.input[2] = f"{node.output[0]}/unsigned_zero_point"
            unsigned = (zeros[0].astype(int) + 128).astype(np.uint8)
            self.model.graph.initializer.append(
                numpy_helper.from_array(np.asarray(unsigned), node.input[2])
            )
            raised.add(node.output[0])
        for value in self.model.graph.value_info:
            if value.name in raised:
                value.type.tensor_type.elem_type = onnx.TensorProto.UINT8
        return raised

    def with_outputs(self, names: list[str]) -> bytes:
        del self.model.graph.output[len(self.outputs) :]
        self.model.graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in names if name not in self.outputs
        )
        return bytes(self.model.SerializeToString())


def fused_kinds(optimized: Any) -> Counter[str]:
    """A QLinearConcat gives what the nodes that it stands for do."""
    kinds = [node.op_type for node in optimized.node if node.op_type != "QLinearConcat"]
    return Counter(kind for kind in kinds if kind.startswith(("QLinear", "QGemm")))


class OnnxRuntime:
    format = "onnx"

    def __init__(self, optimizes: bool, settings: dict[str, str]) -> None:
        self.optimizes, self.settings = optimizes, settings

    def session(self, model: Any, saved: Path | None = None) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        if not self.optimizes:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        for key, value in self.settings.items():
            options.add_session_config_entry(key, value)
        options.optimized_model_filepath = str(saved or "")
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def with_graph(self, model: Any) -> tuple[Any, Any]:
        """A session, and the graph that it really runs."""
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "optimized.onnx")
            return self.session(model, saved), onnx.load(saved, load_external_data=False).graph

    def load(self, model: Path, inputs: Arrays) -> Callable[[], Arrays]:
        session = self.session(model)
        return lambda: outputs_of(session, inputs)

    def dumps(self, model: Path, inputs: Arrays) -> Iterator[Arrays]:
        graph = Graph(model)
        names, raised = graph.computed(), set()
        _, really_run = self.with_graph(model)
        if self.optimizes:
            hidden = graph.inside_groups()
            names = [name for name in names if name not in hidden]
            raised = graph.make_unsigned() if platform.machine() == "x86_64" else set()
        kept = {name for node in really_run.node for name in node.output}
        on_codes = [
            node
            for node in graph.nodes
            if node.op_type.startswith("QLinear") or node.op_type.endswith(ON_CODES)
        ]
        around_codes = {name for node in on_codes for name in (*node.input, *node.output)}
        codes = {name for node in on_codes for name in node.output}
        for wanted in set(names), kept | around_codes, kept | codes, codes, kept:
            session, now_run = self.with_graph(
                graph.with_outputs([name for name in names if name in wanted])
            )
            if fused_kinds(now_run) == fused_kinds(really_run):
                dump = outputs_of(session, inputs)
                yield dump | {
                    name: (dump[name] ^ 128).view(np.int8) for name in raised & dump.keys()
                }


def outputs_of(session: Any, inputs: Arrays) -> Arrays:
    results = zip(session.get_outputs(), session.run(None, inputs), strict=True)
    return {
        output.name: array
        for output, array in results
        if isinstance(array, np.ndarray) and array.dtype != object
    }
