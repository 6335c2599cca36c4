"""torchao's MX and NVFP4 on the CPU, eager. It packs float4, which is part of its time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
import torchao
from cases import Array, Case, Variant
from torchao.prototype.mx_formats import mx_tensor, nvfp4_tensor

VERSION = "torchao " + torchao.__version__
ELEMENTS = {"float4_e2m1fn": torch.float4_e2m1fn_x2, "float8_e4m3fn": torch.float8_e4m3fn}

torch.set_num_threads(1)


def variants(case: Case, _peer: str) -> Iterator[Variant]:
    if case.op != "quantize_blocks" or case.attrs["dtype"] not in ELEMENTS:
        return
    x, dtype = torch.from_numpy(case.x), case.attrs["dtype"]
    run = partial(mx_tensor.to_mx, x, ELEMENTS[dtype], case.attrs["block_size"])
    if case.attrs["scale_dtype"] == "float8_e4m3fn":
        run = partial(nvfp4_tensor.nvfp4_quantize, x)

    def output() -> Array:
        bits = run()[1].view(torch.uint8).numpy()
        return np.stack([bits & 0xF, bits >> 4], -1) if dtype == "float4_e2m1fn" else bits

    yield Variant("", run, output)
