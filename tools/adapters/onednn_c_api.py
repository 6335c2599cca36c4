"""The part of oneDNN's C interface that runs one primitive on NumPy arrays."""

import ctypes
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from qverify import Unsupported

# Constants of dnnl_types.h.
SRC, DST, WEIGHTS, BIAS, SCALES, ZERO_POINTS = 1, 17, 33, 41, 4096, 8192
TYPES = {"float32": 3, "int32": 4, "int8": 5, "uint8": 6}
CPU, IN_ORDER, ANY_FORMAT, UNIMPLEMENTED = 1, 1, 1, 3
INFERENCE, QUERY_IMPLEMENTATION, QUERY_WEIGHTS = 96, 8, 131
DIRECT_CONVOLUTION, DIRECT_DECONVOLUTION = 1, 10
MAX_POOL, AVERAGE_POOL = 0x1FF, 0x3FF  # The average leaves out the padding.
ISA_AVX2 = 7

Handle = ctypes.c_void_p
FOLDER = Path(sys.prefix) / "lib"
# Intel's build finds neither its own libraries nor its OpenCL driver, through which it reaches the
# CPU. The loader reads these only as a program starts.
SEARCH = {"LD_LIBRARY_PATH": str(FOLDER), "OCL_ICD_FILENAMES": str(FOLDER / "libintelocl.so")}
if not SEARCH.items() <= os.environ.items():
    os.execve(sys.executable, sys.orig_argv, os.environ | SEARCH)
LIBRARY = ctypes.CDLL(str(FOLDER / "libdnnl.so.3"))


class Argument(ctypes.Structure):
    _fields_ = (("role", ctypes.c_int), ("memory", Handle))


def version() -> str:
    LIBRARY.dnnl_version.restype = ctypes.POINTER(ctypes.c_int)
    return ".".join(map(str, LIBRARY.dnnl_version()[:3]))


def runs_avx2_kernels() -> bool:
    """By the CPU, or by ONEDNN_MAX_CPU_ISA."""
    return bool(LIBRARY.dnnl_get_effective_cpu_isa() == ISA_AVX2)


def call(function: str, *arguments: Any) -> None:
    status = getattr(LIBRARY, f"dnnl_{function}")(*arguments)
    if status == UNIMPLEMENTED:
        raise Unsupported("it has no implementation of this")
    if status != 0:
        raise RuntimeError(f"dnnl_{function} returned {status}")


def create(function: str, *arguments: Any) -> Handle:
    handle = Handle()
    call(function, ctypes.byref(handle), *arguments)
    return handle


def implementation_of(choice: Handle) -> str:
    name = ctypes.c_char_p()
    call("primitive_desc_query", choice, QUERY_IMPLEMENTATION, 0, ctypes.byref(name))
    return (name.value or b"").decode()


def dims(values: Sequence[int]) -> Any:
    return (ctypes.c_int64 * 12)(*values)


ENGINE = create("engine_create", CPU, ctypes.c_size_t(0))
STREAM = create("stream_create", ENGINE, IN_ORDER)


class Primitive(ExitStack):
    """Collects the arguments of one primitive, and owns oneDNN's objects until it exits."""

    def __init__(self) -> None:
        super().__init__()
        self.arguments: dict[int, Handle] = {}
        self.attributes = self.own("primitive_attr", "primitive_attr_create")

    def own(self, kind: str, function: str, *arguments: Any) -> Handle:
        handle = create(function, *arguments)
        self.callback(call, f"{kind}_destroy", handle)
        return handle

    def describe(self, array: Any, *, any_format: bool = False) -> Handle:
        shape = array.ndim, dims(array.shape), TYPES[array.dtype.name]
        if any_format:
            return self.own("memory_desc", "memory_desc_create_with_tag", *shape, ANY_FORMAT)
        strides = dims([stride // array.itemsize for stride in array.strides])
        return self.own("memory_desc", "memory_desc_create_with_strides", *shape, strides)

    def allocate(self, description: Handle) -> Handle:
        return self.own("memory", "memory_create", description, ENGINE, Handle(-1))

    def transfer(self, memory: Handle, array: Any, *, writes: bool) -> None:
        """The array is dense, but its axes may be in any order."""
        mapped = Handle()
        call("memory_map_data", memory, ctypes.byref(mapped))
        if writes:
            ctypes.memmove(mapped, array.ctypes.data, array.nbytes)
        else:
            ctypes.memmove(array.ctypes.data, mapped, array.nbytes)
        call("memory_unmap_data", memory, mapped)

    def give(self, role: int, array: Any) -> Handle:
        description = self.describe(array)
        self.arguments[role] = self.allocate(description)
        self.transfer(self.arguments[role], array, writes=True)
        return description

    def quantize(self, role: int, scale: Any, zero_point: Any, mask: int = 0) -> None:
        """A vector of parameters lies along the axes that are the bits of `mask`."""
        call("primitive_attr_set_scales_mask", self.attributes, role, mask * scale.ndim)
        self.give(SCALES | role, scale.flatten())
        if np.any(zero_point):
            zero_mask = mask * np.ndim(zero_point)
            call("primitive_attr_set_zero_points_mask", self.attributes, role, zero_mask)
            self.give(ZERO_POINTS | role, np.ravel(zero_point).astype(np.int32))

    def choose(self, kind: str, *arguments: Any) -> Handle:
        function = f"{kind}_primitive_desc_create"
        return self.own("primitive_desc", function, *arguments, self.attributes)

    def choose_reorder(self, source: Handle, destination: Handle) -> Handle:
        return self.choose("reorder", source, ENGINE, destination, ENGINE)

    def pack_weights(self, choice: Handle, weights: Any) -> None:
        LIBRARY.dnnl_primitive_desc_query_md.restype = Handle
        packed = Handle(LIBRARY.dnnl_primitive_desc_query_md(choice, QUERY_WEIGHTS, 0))
        with Primitive() as reorder:
            self.arguments[WEIGHTS] = reorder.arguments[DST] = self.allocate(packed)
            reorder.execute(reorder.choose_reorder(reorder.give(SRC, weights), packed))

    def execute(self, choice: Handle) -> None:
        pairs = [Argument(role, memory) for role, memory in self.arguments.items()]
        arguments = (Argument * len(pairs))(*pairs)
        primitive = self.own("primitive", "primitive_create", choice)
        call("primitive_execute", primitive, STREAM, len(arguments), arguments)
        call("stream_wait", STREAM)

    def result(self, choice: Handle, y: Any) -> Any:
        self.execute(choice)
        self.transfer(self.arguments[DST], y, writes=False)
        return y
