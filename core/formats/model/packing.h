// Tensors from bytes, with the types under 8 bits in either of their two stored forms.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/tensor.h"

namespace qverify {

// The bytes that so many elements take when they are packed.
constexpr size_t PackedSize(DType dtype, size_t elements) {
  return (elements * Bits(dtype) + 7) / 8;
}

// As models store a tensor: little-endian, and with types under 8 bits packed, the first element in
// the lowest bits. Throws InputError if the size is wrong.
Tensor Unpack(DType dtype, const Shape& shape, std::string_view bytes);

// A type under 8 bits with a byte for each element, whose other bits are 0 (as in ml_dtypes) or
// repeat the sign. Absent if a byte is neither.
std::optional<Tensor> FromLowBits(DType dtype, const Shape& shape, std::string_view bytes);

}  // namespace qverify
