// Values for a layer of a model, whose parameters are given.

#pragma once

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify {

// The case with another x. Reals lie across the range of the codes, half of them beside a tie. The
// data of a convolution spans 1 / 2^quietness of its type, since full-range noise makes most real
// layers saturate.
Case WithDrawnData(const Case& layer, int quietness, Dice& dice);

// The case with other weights and another bias, if it has any. Only the bias's power of two is
// kept.
Case WithDrawnWeights(const Case& layer, Dice& dice);

}  // namespace qverify
