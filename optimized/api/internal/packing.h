// Codes of under 8 bits, several to a byte, the first in the lowest bits.
#pragma once

#include <cstddef>

#include "optimized/api/scheme.h"

namespace qverify::api::internal {

// 1 for a binary scheme, whose set bit is the code 1 and whose clear bit is -1.
size_t StoredBits(const Scheme& scheme);
size_t StoredBytes(const Scheme& scheme, size_t codes);

// These need a scheme of under 8 bits. The packed form is a vector of uint8.
Tensor Pack(const Tensor& codes, const Scheme& scheme);
Tensor Unpack(const Tensor& packed, const Scheme& scheme, const Shape& shape);

}  // namespace qverify::api::internal
