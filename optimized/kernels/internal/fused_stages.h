// The common paths, each fused into one loop over 32-bit lanes. Quantized results have at most 16
// bits here, and reals are float32. Arrays of parameters are indexed as Tile describes.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

struct PackedCodes {
  DType dtype = DType::kInt8;
  IntRange range;
};

// Stages handle unsigned codes as signed ones that are less by this, which flips their top bit.
inline int32_t SignedOffset(DType dtype) {
  return IsSigned(dtype) ? 0 : 1 << (8 * Bytes(dtype) - 1);
}

// Whether nothing is added before the rounding, and a NaN may count as -infinity.
constexpr bool IsPlain(const QuantizeArithmetic& arithmetic) {
  return arithmetic.zero_point != QuantizeArithmetic::ZeroPoint::kBefore &&
         arithmetic.nan != QuantizeArithmetic::Nan::kHighest;
}

// y = clamp(round(f(t + before)) + after + SignedOffset), where t is f(x / factor) or
// f(x * factor). A plain arithmetic needs no `before`.
struct QuantizeLanes {
  const float* factor = nullptr;
  const float* before = nullptr;
  const int32_t* after = nullptr;
  // f((1 -+ kBracketMargin) / factor), or null. They spare most divisions. They need codes of one
  // byte, a plain arithmetic that divides and rounds to nearest, and a factor from 2^-100 to 2^100
  // in size.
  const float* lesser_reciprocal = nullptr;
  const float* greater_reciprocal = nullptr;
};

inline constexpr double kBracketMargin = 0x1p-21;

// y = f(f(x - zero_point) * scale).
struct DequantizeLanes {
  const float* scale = nullptr;
  const int32_t* zero_point = nullptr;
};

// y = clamp(scaled(x - input_zero_point) + after + SignedOffset), where the difference wraps
// around.
struct FastRequantizeLanes {
  const int32_t* input_zero_point = nullptr;
  const int32_t* after = nullptr;
  // For ScaleFloat32. If it is null, the members of FastFixedPoint follow.
  const float* factor = nullptr;
  const int32_t* limit = nullptr;
  const int32_t* left = nullptr;
  const int32_t* mantissa = nullptr;
  const int32_t* bias = nullptr;
  const int32_t* negative_bias = nullptr;
  const int32_t* right = nullptr;
};

// Heeds the arithmetic's scaling, NaN rule and rounding, which must not be kUp. Only a plain one
// takes Spacing::kBlocks.
using QuantizeStage = void (*)(const QuantizeArithmetic& arithmetic, const QuantizeLanes& lanes,
                               const PackedCodes& output, const Tile& tile);

// From at most 16 bits.
using DequantizeStage = void (*)(DType input, const DequantizeLanes& lanes, const Tile& tile);

// From at most 32 bits. It does not take Spacing::kBlocks.
using RequantizeStage = void (*)(DType input, const FastRequantizeLanes& lanes,
                                 const PackedCodes& output, const Tile& tile);

QuantizeStage QuantizeStageFor(Target target);
DequantizeStage DequantizeStageFor(Target target);
RequantizeStage RequantizeStageFor(Target target);

}  // namespace qverify::kernels::internal
