// The float32 sums of a Contraction again, a hundred times as fast, for layers of real size.
//
// A dequantized value f32(d * s) is a whole multiple of the last place of s. So every product, and
// every rounded sum of products, is a whole multiple of the two last places multiplied. Counted in
// that unit they fit 128 bits, and a rounding to float32 just keeps the top 24 of those.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/operations.h"
#include "reference/float_sum.h"
#include "reference/real.h"

namespace qverify::reference {

// The terms of one output, as x - zx and w - zw, without those that lie in the padding.
struct IntegerTerms {
  size_t channel = 0;
  size_t tap_length = 0;
  std::vector<int32_t> x;
  std::vector<int32_t> w;
};

// Both are absent if the scales are such that a sum could underflow or overflow.
std::optional<Real> OrderedSumOnGrid(const IntegerTerms& terms, const ScaleRatio& scales);
std::optional<FloatSum> UnorderedSumOnGrid(const IntegerTerms& terms, const ScaleRatio& scales);

}  // namespace qverify::reference
