// What stands in for a ratio of scales when integers are requantized.
#pragma once

#include <cstdint>
#include <optional>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels::internal {

struct Multiplier {
  // Its value is exactly (numerator + numerator_low) / denominator. Under Steps::kFloat32 that is
  // f(M), in `numerator` alone.
  double numerator = 0;
  double numerator_low = 0;
  double denominator = 1;
  // If the arithmetic has a Q31 form, the value is also mantissa * 2^(exponent - 31).
  int32_t mantissa = 0;
  int32_t exponent = 0;
};

// The product of a convolution's scales. Two float32 values multiply exactly in a double.
double ScaleProduct(float input_scale, float kernel_scale, ConvArithmetic::Product rule);

// For the ratio input / output, where `input` is a scale or a ScaleProduct. Unsupported if the
// ratio is NaN or infinite, or is negative and the multiplier is not kRatio.
Result<Multiplier> MultiplierOfScales(double input, float output,
                                      const RequantizeArithmetic& arithmetic);

// For the ratio multiplier * 2^(shift - 31). Invalid unless multiplier >= 0 and |shift| <= 64, and
// unsupported under Steps::kFloat32.
Result<Multiplier> MultiplierOfFixedPoint(int32_t multiplier, int32_t shift,
                                          const RequantizeArithmetic& arithmetic);

// A multiplier and its rounding in 32-bit lanes, as ScaleFixedPoint of fast_requantize-inl.h takes
// them. With c = clamp(v, -limit - 1, limit), the scaled value is
//   (floor(c * 2^left * mantissa / 2^32) + (c < 0 ? negative_bias : bias)) >> right.
// It lies within +-2^30, so a 16-bit zero point can be added.
struct FastFixedPoint {
  int32_t limit = 0;  // 2^(31 - left) - 1.
  int32_t left = 0;
  int32_t mantissa = 0;
  int32_t bias = 0;
  int32_t negative_bias = 0;
  int32_t right = 0;
};

// The 32-bit form, if it gives the right code for every v within `inputs`. `reach` is the range of
// output codes less their zero point: beyond it, only the side matters.
std::optional<FastFixedPoint> AsFastFixedPoint(const Multiplier& multiplier,
                                               const RequantizeArithmetic& arithmetic,
                                               IntRange inputs, IntRange reach);

// The factor for ScaleFloat32 of fast_requantize-inl.h, if that gives the right codes.
std::optional<float> AsFastFloat32(const Multiplier& multiplier,
                                   const RequantizeArithmetic& arithmetic, IntRange inputs,
                                   IntRange reach);

}  // namespace qverify::kernels::internal
