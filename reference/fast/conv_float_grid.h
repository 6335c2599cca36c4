// The float32 sums of a Contraction again, a hundred times as fast, for layers of real size.
//
// A dequantized value f32(d * s) is a whole multiple of the last place of s. So every product, and
// every rounded sum of products, is a whole multiple of the two last places multiplied. Counted in
// that unit they fit 128 bits, and a rounding to float32 just keeps the top 24 of those.

#pragma once

#include <vector>

#include "core/operations.h"
#include "reference/fast/conv_band.h"
#include "reference/float_sum.h"
#include "reference/real.h"

namespace qverify::reference {

// Whether no sum of the band can underflow or overflow. The other two need that.
bool LiesOnGrid(const ScaleRatio& scales, const Band& band);

std::vector<Real> OrderedSumsOnGrid(const TransposedConvOp& op, const ScaleRatio& scales,
                                    const Band& band);
std::vector<FloatSum> UnorderedSumsOnGrid(const TransposedConvOp& op, const ScaleRatio& scales,
                                          const Band& band);

}  // namespace qverify::reference
