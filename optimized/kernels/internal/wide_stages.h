// The general stages, which compute in 64-bit lanes and so serve every type and arithmetic.
//
// They work on whole vectors: each array of lanes must have room for PaddedLanes(count) values, all
// of them initialized if it is an input. Any value is harmless there. No array need be aligned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

// No stage's vectors have more lanes than this.
inline constexpr size_t kMaxLanes = 16;

constexpr size_t PaddedLanes(size_t count) {
  return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}

// One value for each lane. Those from `numerator` on are the members of a Multiplier.
struct RequantizeLanes {
  const int64_t* offset = nullptr;      // v = x + offset, which may leave int64.
  const int64_t* zero_point = nullptr;  // Within int32.
  const double* numerator = nullptr;
  const double* numerator_low = nullptr;
  const double* denominator = nullptr;
  const int64_t* mantissa = nullptr;  // This and `exponent` are read under Steps::kDouble alone.
  const int64_t* exponent = nullptr;
  // Optional, and for Steps::kSingle: rounds (v * numerator + addend) / denominator, exactly.
  const double* addend = nullptr;
};

struct WideStages {
  // codes = clamp(scaled(x + offset) + zero_point), by the arithmetic's steps and rounding. A NaN
  // gives range.min. `codes` may be `x`.
  void (*requantize)(const RequantizeArithmetic& arithmetic, const RequantizeLanes& lanes,
                     IntRange range, const int64_t* x, size_t count, int64_t* codes);

  // codes = clamp(round(values) + zero_point), with no overflow. A NaN gives range.min.
  // `zero_point` is within int32, or null for 0.
  void (*round_to_codes)(Rounding rounding, const double* values, const int64_t* zero_point,
                         IntRange range, size_t count, int64_t* codes);

  // Writes exactly `count` elements of an integer type, which the codes must fit.
  void (*narrow_codes)(const int64_t* codes, size_t count, DType dtype, std::byte* out);

  // Reads exactly `count` elements of an integer type, and pads the codes with 0.
  void (*widen_codes)(const std::byte* in, DType dtype, size_t count, int64_t* codes);

  // The Highway target for which these were compiled.
  int64_t target_bit;
};

const WideStages& WideStagesFor(Target target);

}  // namespace qverify::kernels::internal
