// Ratios of scales for requantize and the convolution, and integers that they put on a tie.
#ifndef QVERIFY_PROPERTIES_GENERATORS_INTERNAL_RATIOS_H_
#define QVERIFY_PROPERTIES_GENERATORS_INTERNAL_RATIOS_H_

#include <cstdint>
#include <vector>

#include "core/case.h"
#include "properties/generators/choices.h"

namespace qverify::generators {

struct RatioWishes {
  // About 2^e for each entry of the scales, or one e for all. The arithmetic's limits come first.
  std::vector<int> exponents;
  bool allow_multiplier = true;  // A multiplier and a shift may replace the scales.
  bool exact_products = false;   // The input and kernel scales are powers of two.
};

// Fills "input_scale", "output_scale" and, if the outline has it, "kernel_scale". Returns the
// ratio of each entry, or one for all.
std::vector<double> FillRatios(Choices& choices, const RequantizeArithmetic& arithmetic,
                               const RatioWishes& wishes, Tensors& inputs);

// The integers v that the arithmetic can scale by `ratio`.
IntRange DefinedInputs(const RequantizeArithmetic& arithmetic, double ratio);

// The integers v for which v * ratio is in `levels`, as far as they lie in `bounds`.
IntRange InputsReaching(IntRange levels, double ratio, IntRange bounds);

// A v in `inputs` for which v * ratio is on or next to a tie of one of the arithmetic's roundings.
int64_t DrawTie(Choices& choices, const RequantizeArithmetic& arithmetic, double ratio,
                IntRange inputs);

}  // namespace qverify::generators

#endif  // QVERIFY_PROPERTIES_GENERATORS_INTERNAL_RATIOS_H_
