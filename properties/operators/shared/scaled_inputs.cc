#include "properties/operators/shared/scaled_inputs.h"

#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"

namespace qverify::generators {
namespace {

using Multiplier = RequantizeArithmetic::Multiplier;
using InputLimit = RequantizeArithmetic::InputLimit;

// What the arithmetic multiplies by, closely enough to find its ties.
double Effective(const RequantizeArithmetic& arithmetic, double ratio) {
  using Ratio = RequantizeArithmetic::Ratio;
  if (arithmetic.multiplier == Multiplier::kQ8) return Nearest(256 * ratio) / 256;
  if (arithmetic.multiplier == Multiplier::kQ15) return WithBits(ratio, 15);
  const bool float32 = arithmetic.ratio == Ratio::kFloat32 ||
                       arithmetic.ratio == Ratio::kFloat32Reciprocal ||
                       arithmetic.steps == RequantizeArithmetic::Steps::kFloat32;
  if (float32) return WithBits(ratio, 24);
  return arithmetic.HasQ31Form() ? WithBits(ratio, 31) : ratio;
}

}  // namespace

IntRange DefinedInputs(const RequantizeArithmetic& arithmetic, double ratio) {
  // The ratio is m * 2^(e - 31), with 2^30 <= m < 2^31.
  const int e = Exponent(ratio) + 1;
  int bits = 31;
  if (arithmetic.input_limit == InputLimit::kInt48) bits = 47;
  if (arithmetic.input_limit == InputLimit::kNone) bits = 63;
  if (arithmetic.input_limit == InputLimit::kHalfOfShift) bits = std::min(31, 30 - e);
  if (arithmetic.input_limit == InputLimit::kInt32AfterLeftShift ||
      arithmetic.steps == RequantizeArithmetic::Steps::kDouble) {
    bits = std::min(bits, 31 - std::max(e, 0));
  }
  if (bits < 0) return {0, 0};
  const int64_t max = INT64_MAX >> (63 - bits);
  return {-max - 1, max};
}

IntRange InputsReaching(IntRange levels, double ratio, IntRange bounds) {
  if (ratio == 0) return bounds;
  const int64_t first = Saturated(static_cast<double>(levels.min) / ratio);
  const int64_t last = Saturated(static_cast<double>(levels.max) / ratio);
  return ClampedRange({std::min(first, last), std::max(first, last)}, bounds);
}

int64_t DrawTie(Dice& dice, const RequantizeArithmetic& arithmetic, double ratio, IntRange inputs) {
  const double multiplier = dice.Chance(1, 4) ? ratio : Effective(arithmetic, ratio);
  if (multiplier == 0) return DrawWithin(dice, inputs);
  // Double rounding first rounds to a multiple of 2^e. Half of that from a tie is a tie of its own.
  const int e = Exponent(multiplier) + 1;
  const double first_step = e < 0 ? dice.OneOf({0, 0, 1, -1}) * PowerOfTwo(e - 1) : 0;

  // Few levels have a tie that a whole v comes close to, so the best of several is taken.
  constexpr int kCandidates = 4;
  int64_t best = 0;
  double least_miss = 0;
  for (int i = 0; i < kCandidates; ++i) {
    const auto start = static_cast<double>(DrawWithin(dice, inputs));
    const double tie = Nearest(start * multiplier - 0.5) + 0.5 + first_step;
    const int64_t v = Clamped(Saturated(tie / multiplier), inputs);
    const double miss = std::fabs(static_cast<double>(v) * multiplier - tie);
    if (i > 0 && miss >= least_miss) continue;
    best = v;
    least_miss = miss;
  }
  // A large v has many neighbours that float32 cannot tell from it.
  const int blurred_bits = Exponent(static_cast<double>(best)) - 22;
  int64_t offset = dice.OneOf({0, 0, 0, 0, 1, -1});
  if (blurred_bits > 0) offset *= DrawMagnitude(dice, blurred_bits);
  return Clamped(SaturatingSum(best, offset), inputs);
}

}  // namespace qverify::generators
