#include "reference/float_sum.h"

#include <algorithm>

#include "reference/error_terms.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

constexpr int kLowestNormal = -126;
constexpr int kLowestSubnormal = -149;

}  // namespace

void FloatSum::Add(const Real& term) {
  if (term.is_zero()) return;
  if (!term.is_finite()) {
    non_finite_ = non_finite_ + term;
    return;
  }
  ++count_;
  grid_ = std::min(grid_, term.LowestBit());
  Real& total = term.sign_bit() ? negative_ : positive_;
  total = total + Abs(term);
}

void FloatSum::AddMany(int64_t count, int lowest_bit, const Real& positive, const Real& negative) {
  count_ += count;
  grid_ = std::min(grid_, lowest_bit);
  positive_ = positive_ + positive;
  negative_ = negative_ + negative;
}

// Every partial sum is a multiple of 2^grid_ between -negative_ and positive_. If all of those are
// floats, nothing is ever rounded.
bool FloatSum::IsExactInEveryOrder() const {
  if (count_ == 0) return true;
  const int lowest = terms_ == Terms::kFlushedFloats ? kLowestNormal : kLowestSubnormal;
  const Real largest = AtLeast(positive_, negative_);
  return grid_ >= lowest && largest <= Real::PowerOfTwo(grid_ + kFloat32.precision()) &&
         largest <= LargestFinite(kFloat32);
}

// The most roundings that any one term goes through.
int64_t FloatSum::Roundings() const { return terms_ == Terms::kProducts ? count_ : count_ - 1; }

Real FloatSum::WorstError() const {
  const Real gamma = Gamma(Roundings());
  Real underflow;  // What one step can lose near zero.
  if (terms_ == Terms::kProducts) underflow = Real::PowerOfTwo(kLowestSubnormal);
  if (terms_ == Terms::kFlushedFloats && grid_ < kLowestNormal) {
    underflow = Real::PowerOfTwo(kLowestNormal) * (1 + gamma);
  }
  return gamma * (positive_ + negative_) + Roundings() * underflow;
}

ElementValue FloatSum::Result(std::string_view formula, Steps& steps) const {
  const Real sum = steps.Note("sum", positive_ - negative_ + non_finite_,
                              "the exact sum of {}, which float32 adds in any order", formula);
  if (sum.is_nan() || IsExactInEveryOrder()) return sum;
  const bool may_flush = terms_ == Terms::kFlushedFloats && !Identical(Flushed(sum), sum);
  if (Roundings() <= 1 && sum.is_finite() && !may_flush) return F32(sum);

  const bool is_short = Roundings() < (int64_t{1} << kFloat32.mantissa_bits);
  steps.Require(is_short, "the sum has fewer than 2^23 terms");
  if (!is_short) return F32(sum);
  const Real error = WorstError();
  steps.Require(AtLeast(positive_, negative_) + error <= LargestFinite(kFloat32),
                "no order of the sum overflows");
  if (sum.is_infinite()) return sum;
  // The result is a float32, so the ends may be rounded inward.
  return {may_flush ? F32Flushed(sum) : F32(sum),
          {steps.Note("lowest", RoundTo(kFloat32, sum - error, Mode::kCeiling), "over all orders"),
           steps.Note("highest", RoundTo(kFloat32, sum + error, Mode::kFloor), "over all orders")}};
}

}  // namespace qverify::reference
