"""Edits .tflite models for the tests, which do not have the flatbuffers package."""

import struct

CONV_2D = 3
L2_POOL_2D = 12


def target(data: bytes, place: int) -> int:
    """Where the offset that is stored at `place` leads."""
    return place + int(struct.unpack_from("<I", data, place)[0])


def field(data: bytes, table: int, index: int) -> int | None:
    """Where a table stores that field, if it does."""
    vtable = table - struct.unpack_from("<i", data, table)[0]
    [size] = struct.unpack_from("<H", data, vtable)
    slot = 4 + 2 * index
    offset = struct.unpack_from("<H", data, vtable + slot)[0] if slot < size else 0
    return table + offset if offset else None


def with_convolutions_not_covered(model: bytes) -> bytes:
    """Each CONV_2D is relabelled L2_POOL_2D. The tensors stay, so the model's dumps still fit."""
    stored = field(model, target(model, 0), 1)  # Model.operator_codes
    assert stored is not None
    codes, edited = target(model, stored), bytearray(model)
    for i in range(struct.unpack_from("<I", model, codes)[0]):
        code = target(model, codes + 4 + 4 * i)
        for index in 0, 3:  # OperatorCode.deprecated_builtin_code and builtin_code
            place = field(model, code, index)
            if place is not None and model[place] == CONV_2D:
                edited[place] = L2_POOL_2D
    assert edited != model
    return bytes(edited)
