// Decides how the sums become output codes, and derives each channel's constants.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "optimized/kernels/conv/operands.h"
#include "optimized/kernels/conv_layer.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {

// The code that turns sums into codes. All but the last two work on int32 sums, which is faster.
// They are chosen only where the sums cannot leave int32, or where the arithmetic is undefined if
// they do.
enum class Finish : uint8_t {
  kRaw,
  kFixedPoint,
  kClampedFixedPoint,  // For sums that may be too large for kFixedPoint.
  kFloat32,
  kClampedFloat32,  // For products that may leave int32.
  kFusedFloatBias,
  kDequantizedSum,
  kFloat64,
  kWideFloat64,
  kGeneral,
};

// Each array has an entry for each channel or, after Spread, for each slot: a lane of one of the
// panels, in their order. A vector of constants is then one load. Those that `finish`
// does not use are empty.
struct Epilogue {
  // Gives slot i the constants of channel channels[i].
  void Spread(const std::vector<size_t>& channels);

  // The constants of kGeneral, from a slot on.
  RequantizeLanes GeneralLanes(size_t slot) const;

  Finish finish = Finish::kGeneral;
  RequantizeArithmetic arithmetic;
  DType dtype = DType::kInt32;
  IntRange range;
  int32_t zero_point = 0;

  // An int32 sum starts from the bias. The wide forms add it to the finished sum, in 64 bits.
  std::vector<int64_t> bias;

  // The members of FastFixedPoint.
  struct {
    std::vector<int32_t> limit, left, mantissa, bias, negative_bias, right;
  } fixed;

  // With A the sum, what is rounded is
  //   kFloat32:        f(f(A) * factor),
  //   kFusedFloatBias: f(f(bias * unit + f(A)) * factor),
  //   kDequantizedSum: f(f(f(f(f(f(A) * first_scale) * unit) + bias) * factor) + f(zero_point)).
  struct {
    std::vector<float> factor, bias, unit;
    float first_scale = 1;
  } real;

  // The members of RequantizeLanes. The two float64 forms round d(A * numerator).
  struct {
    std::vector<double> numerator, numerator_low, denominator, addend;
    std::vector<int64_t> mantissa, exponent, zero_point;
  } general;
};

// Needs valid parameters.
Result<Epilogue> ChooseEpilogue(const ConvParams& params, const CenteredWeights& weights);

}  // namespace qverify::kernels::internal::conv
