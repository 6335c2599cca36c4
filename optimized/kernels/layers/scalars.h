// The arithmetic of one number at a time, from which the layers make their tables and constants.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/dtype.h"
#include "core/layer_arithmetic.h"
#include "optimized/kernels/internal/multiplier.h"

namespace qverify::kernels::internal {

inline double Rounded(double t, Rounding rounding) {
  if (rounding == Rounding::kEven) return std::nearbyint(t);
  if (rounding == Rounding::kAway) return std::round(t);
  if (rounding == Rounding::kTruncate) return std::trunc(t);
  return std::floor(t) + (t - std::floor(t) >= 0.5 ? 1 : 0);
}

// A NaN gives the lowest.
inline int64_t Saturated(double level, IntRange range) {
  return level > static_cast<double>(range.min)
             ? static_cast<int64_t>(std::min(level, static_cast<double>(range.max)))
             : range.min;
}

// up(a * b / 2^31), for two int32 values.
constexpr int64_t DoublingHighProduct(int64_t a, int64_t b) { return (((a * b) >> 30) + 1) >> 1; }

// m * 2^(e - 31), with 2^30 <= m < 2^31 or else 0. Needs a finite ratio that is not negative.
inline Multiplier Q31Of(double ratio) { return *MultiplierOfScales(ratio, 1, {}); }

// up(v * 2^max(e, 0) * m / 2^31) / 2^max(-e, 0), which a second step then rounds.
inline double HighProductShifted(int64_t v, int64_t mantissa, int exponent) {
  const int64_t wide =
      Saturated(std::ldexp(static_cast<double>(v), std::max(exponent, 0)), RangeOf(DType::kInt32));
  return std::ldexp(static_cast<double>(DoublingHighProduct(wide, mantissa)),
                    std::min(exponent, 0));
}

// How a real number v becomes a level in float32.
struct LevelQuantizer {
  LevelQuantizer() = default;
  LevelQuantizer(float output_scale, int32_t z, Quantizing scaling, ZeroPointStep own_step,
                 Rounding own_rounding)
      : divides(scaling == Quantizing::kDivide),
        factor(divides ? output_scale : 1 / output_scale),
        zero_point(static_cast<float>(z)),
        step(own_step),
        rounding(own_rounding) {}

  // No instruction rounds a quotient and a sum as one.
  bool is_offered() const { return !divides || step != ZeroPointStep::kFused; }

  double Level(float v) const {
    if (step == ZeroPointStep::kFused) return Rounded(std::fma(v, factor, zero_point), rounding);
    const float t = divides ? v / factor : v * factor;
    return step == ZeroPointStep::kAfter ? Rounded(t, rounding) + zero_point
                                         : Rounded(t + zero_point, rounding);
  }

  bool divides = false;
  float factor = 1;
  float zero_point = 0;
  ZeroPointStep step{};
  Rounding rounding{};
};

// gemmlowp's approximations, to 31 fraction bits. Softmax and the sigmoids must repeat each of
// their roundings.

// exp(-r / 2^fraction_bits), for r >= 0.
int64_t Q31ExpOfMinus(int64_t r, int fraction_bits);
// 1 / (1 + u), for u from 0 up to 1.
int64_t Q31InverseOfOnePlus(int64_t u);
// (1 - u) / (1 + u), likewise.
int64_t Q31ComplementOverOnePlus(int64_t u);

}  // namespace qverify::kernels::internal
