// Ratios of scales for requantize and the operators with weights.
#pragma once

#include <vector>

#include "core/case.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/trait_makers.h"

namespace qverify::generators {

struct RatioWishes {
  // About 2^e for each entry of the scales, or one e for all. The arithmetic's limits come first.
  std::vector<int> exponents;
  bool allow_multiplier = true;  // A multiplier and a shift may replace the scales.
  bool long_totals = false;      // What is scaled will have 31 bits or more.
  bool exact_products = false;   // The input and kernel scales are powers of two.
};

// Fills "input_scale", "output_scale" and, if the outline has it, "kernel_scale". Returns the
// ratio of each entry, or one for all.
std::vector<double> FillRatios(Dice& dice, const RequantizeArithmetic& arithmetic,
                               const RatioWishes& wishes, Tensors& inputs);

// "ratio_form", "left_shift" and "right_shift".
Traits RatioTraits();

}  // namespace qverify::generators
