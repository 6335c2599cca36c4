// What the files of quantize, dequantize and quantize_blocks need for small floats.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "properties/diagnosis/hypothesis.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"

namespace qverify::generators {

// An integer type, or a small float where the aim has rules for those.
DType DrawAnyCodeType(Dice& dice, const Aim& aim, std::string_view fact);
// As DrawScaleType(), or a small float: often for such codes, and seldom for integers.
DType DrawAnyScaleType(Dice& dice, const Aim& aim, DType data, DType codes);
// Adds a zero point for codes of a small float, or mostly leaves it out.
void DrawFloatZeroPoint(Dice& dice, const Aim& aim, DType codes, const Shape& shape,
                        Tensors& inputs);

// False for a zero point other than 0, where the arithmetic leaves all of that case undefined.
bool SuitsZeroPoint(const Case& outline, const Arithmetic& arithmetic);

// `trait`, which can now be those small floats too, for an implementation that declares them.
Trait WithSmallFloats(Trait trait, bool (*is_included)(DType) = IsSmallFloat);
WordList ZeroPointTypes();

// Draws quotients aimed at a small float: its ties, its subnormals and its overflow. Each case has
// its own mixture of these, so that some are all ties.
class Quotients {
 public:
  Quotients(Dice& dice, DType codes);

  // A number of type `data` that is on or next to such a quotient times `scale`.
  double DrawTimes(double scale, DType data);
  Dice& dice() { return dice_; }

 private:
  enum class Kind : uint8_t { kAnywhere, kTie, kOnCode, kSubnormal, kOverflow, kFar, kZero };

  double Draw();
  double Above(uint64_t code, double fraction) const;

  const FloatFormat& format_;
  std::array<Odds<Kind>, 7> mixture_;
  Dice dice_;
};

// A positive float32, mostly of the size that a tensor's peak gives.
double DrawTensorScale(Dice& dice);

// These need an outline whose codes are small floats.
CaseData FillToFloats(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
CaseData FillFromFloats(Dice& dice, const Case& outline, const Arithmetic& arithmetic);

CaseData FillBlocks(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
// The first element of the largest magnitude in each block. A NaN does not count.
std::vector<double> PeaksOf(const BlocksOp& op);

// How kernels misread small floats and their scales, and how they misread blocks besides.
diagnosis::Hypotheses FloatMisreadings(const Operator& op);
diagnosis::Hypotheses BlockMisreadings(const Operator& op);

}  // namespace qverify::generators
