"""quantize and dequantize of TVM's Relax. Each case is compiled, with constant parameters."""

import platform
from typing import Any

import numpy as np
import tvm
from tvm import relax

import qverify
from qverify import Case

TARGET = tvm.target.Target({"kind": "llvm", "mtriple": f"{platform.machine()}-linux-gnu"})
CODES = ["int8", "uint8", "int16", "uint16"]
BOTH = {"granularity": ["tensor", "axis"], "elements": {"min": 1}, "scale_type": "float32"}
SUPPORTS = {
    "quantize": {**BOTH, "input": "float32", "output": CODES, "clamp": "none"},
    "dequantize": {**BOTH, "input": [*CODES, "int32"], "output": ["float32", "float16"]},
}


def run(case: Case) -> Any:
    x = relax.Var("x", relax.TensorType(case.x.shape, case.types["x"]))
    scale = relax.const(np.array(case.scale()))
    zero_point = relax.const(np.array(case.inputs.get("zero_point", 0), np.int32))
    operator = getattr(relax.op, case.op)
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        y = operator(x, scale, zero_point, case.attrs.get("axis", -1), case.attrs["dtype"])
        builder.emit_func_output(y)
    machine = relax.VirtualMachine(tvm.compile(builder.get(), TARGET), tvm.cpu())
    return machine["main"](tvm.runtime.tensor(case.x)).numpy()


if __name__ == "__main__":
    qverify.serve(
        version=f"TVM {tvm.__version__}, Relax",
        profile="tvm-relax",
        supports=SUPPORTS,
        quantize=run,
        dequantize=run,
    )
