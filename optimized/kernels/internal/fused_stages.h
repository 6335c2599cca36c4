// The common paths, each fused into one loop over 32-bit lanes. Quantized results have at most 16
// bits here, and reals are float32. Arrays of parameters are indexed as Tile describes.
#ifndef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FUSED_STAGES_H_
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FUSED_STAGES_H_

#include <array>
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

// y = clamp(round(f(t + before)) + after), where t is f(x / factor) or f(x * factor).
struct QuantizeLanes {
  const float* factor = nullptr;
  const float* before = nullptr;
  const int32_t* after = nullptr;
};

// y = f(f(x - zero_point) * scale).
struct DequantizeLanes {
  const float* scale = nullptr;
  const int32_t* zero_point = nullptr;
};

// y = clamp(scaled(x - input_zero_point) + output_zero_point), where the difference wraps around.
struct FastRequantizeLanes {
  const int32_t* input_zero_point = nullptr;
  const int32_t* output_zero_point = nullptr;
  // For ScaleFloat32. If it is null, the members of FastFixedPoint follow.
  const float* factor = nullptr;
  const int32_t* limit = nullptr;
  const int32_t* left = nullptr;
  const int32_t* mantissa = nullptr;
  const int32_t* bias = nullptr;
  const int32_t* negative_bias = nullptr;
  const int32_t* right = nullptr;
};

using ByteTable = std::array<uint8_t, 256>;

struct FusedStages {
  // Heeds the arithmetic's scaling, NaN rule and rounding, which must not be kUp.
  void (*quantize)(const QuantizeArithmetic& arithmetic, const QuantizeLanes& lanes,
                   const PackedCodes& output, const Tile& tile);

  // From at most 16 bits.
  void (*dequantize)(DType input, const DequantizeLanes& lanes, const Tile& tile);

  // From at most 32 bits.
  void (*requantize)(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                     const Tile& tile);

  // y = table[x]. Null on targets that cannot hold the table in a few registers.
  void (*look_up)(const ByteTable& table, const Tile& tile);
};

const FusedStages& FusedStagesFor(Target target);

}  // namespace qverify::kernels::internal

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FUSED_STAGES_H_
