#include "reference/operators/integer_functions.h"

#include <algorithm>
#include <array>

namespace qverify::reference {

// r is split into a part w from -1/4 up to 0, and whole quarters. exp(w) is a series around -1/8,
// and each bit of the quarters has a constant factor.
int64_t FixedExp(int64_t r, int fraction_bits) {
  // 2^31 * exp(-2^(j - 2)).
  constexpr std::array<int64_t, 7> kFactors = {1672461947, 1302514674, 790015084, 290630308,
                                               39332535,   720401,     242};
  constexpr int64_t kExpOfAnEighth = 1895147668;
  constexpr int64_t kThird = 715827883;
  if (r == 0) return INT32_MAX;
  const int64_t quarter = int64_t{1} << (fraction_bits - 2);
  const int64_t w = (r & (quarter - 1)) - quarter;
  const int64_t x = w * (int64_t{1} << (31 - fraction_bits)) + (1 << 28);
  const int64_t x2 = HighHalf(x, x);
  const int64_t higher =
      ShiftedRight(HighHalf(ShiftedRight(HighHalf(x2, x2), 2) + HighHalf(x2, x), kThird) + x2, 1);
  int64_t value = kExpOfAnEighth + HighHalf(kExpOfAnEighth, x + higher);
  for (size_t j = 0; j < kFactors.size(); ++j) {
    if (((w - r) & (quarter << j)) != 0) value = HighHalf(value, kFactors[j]);
  }
  return value;
}

// Newton's method for 1 / h, from the line 48/17 - 32/17 * h.
int64_t FixedHalfInverse(int64_t u) {
  const int64_t h = (u + (int64_t{1} << 31)) >> 1;
  int64_t x = 1515870810 + HighHalf(h, -1010580540);
  for (int round = 0; round < 3; ++round) x += 4 * HighHalf(x, (1 << 29) - HighHalf(h, x));
  return x;
}

int64_t FixedInverse(int64_t u) { return std::min<int64_t>(2 * FixedHalfInverse(u), INT32_MAX); }

FixedPoint NoteFixedPoint(const Real& ratio, std::string_view formula, Steps& steps) {
  steps.Require(ratio.is_finite(), "the ratio is finite");
  FixedPoint fixed = FixedPoint::Nearest(ratio).Flushed();
  steps.Note("e", fixed.e,
             "the exponent that makes 2^30 <= m < 2^31; m = e = 0 if it is below -31");
  steps.Note("m", fixed.m, "away({} * 2^(31 - e))", formula);
  return fixed;
}

Real NoteHighProduct(const Real& v, const FixedPoint& by, Steps& steps) {
  const Real wide = v.Scaled(std::max(by.e, 0));
  steps.Require(IsInt32(wide), "v * 2^max(e, 0) fits int32");
  const Real high = steps.Note("h", Round((wide * by.m).Scaled(-31), Mode::kUp),
                               "up(v * 2^max(e, 0) * m / 2^31)");
  return steps.Note("t", high.Scaled(std::min(by.e, 0)), "h / 2^max(-e, 0)");
}

Real RoundedProduct(const Real& v, const Real& ratio, Rounding rounding, Steps& steps) {
  const Real magnitude = FixedPoint::Nearest(F64(Abs(ratio))).value();
  steps.Require(ratio.is_zero() || magnitude >= Real::PowerOfTwo(-31),
                "each factor is 0 or at least 2^-31");
  Real product = Round((ratio < 0 ? -v : v) * magnitude, rounding);
  steps.Require(IsInt32(2 * v) && IsInt32(product),
                "each product, and twice its operand, fit int32");
  return product;
}

Tensors FixedPointInputs(const std::vector<FixedPoint>& ratios) {
  std::vector<int64_t> multipliers;
  std::vector<int64_t> shifts;
  for (const FixedPoint& ratio : ratios) {
    multipliers.push_back(ToInt(ratio.m));
    shifts.push_back(ratio.e);
  }
  const Shape shape = ratios.size() == 1 ? Shape{} : Shape{std::ssize(ratios)};
  return {{"multiplier", Tensor::OfInts(DType::kInt32, shape, multipliers)},
          {"shift", Tensor::OfInts(DType::kInt32, shape, shifts)}};
}

}  // namespace qverify::reference
