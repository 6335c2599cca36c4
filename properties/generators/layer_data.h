// Values for a layer of a model, whose parameters are given.

#pragma once

#include <functional>
#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify {

// The case with another x. Reals lie across the range of the codes, half of them beside a tie. The
// data of an operator with weights lies within 1 / 2^quietness of its type's range from the zero
// point, since full-range noise makes most real layers saturate.
Case WithDrawnData(const Case& layer, int quietness, Dice& dice);

// The case with other weights and another bias, if it has any. Only the bias's power of two is
// kept.
Case WithDrawnWeights(const Case& layer, Dice& dice);

// These serve an operator's own `layer_data`.

// A tensor of that type and shape. It fills the bytes directly, since a layer may be large.
Tensor FilledWithBits(const Tensor& like, const std::function<uint64_t(size_t)>& bits_at);
Tensor DrawCodesLike(const Tensor& like, IntRange range, Dice& dice);
// The bits of (level - zero_point) * step, for a level at most a little beyond either end.
uint64_t DrawReal(DType dtype, IntRange levels, double zero_point, double step, Dice& dice);

}  // namespace qverify
