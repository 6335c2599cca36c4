from collections.abc import Mapping, Sequence
from typing import Any

from qverify._wire import Array

# A type's name, a shape, and the bytes.
_Tensor = tuple[str, Sequence[int], Array]

def run(
    implementation: str,
    op: str,
    attrs: Mapping[str, Any],
    inputs: Mapping[str, _Tensor],
    profile: str,
    /,
) -> tuple[list[_Tensor], str]: ...
