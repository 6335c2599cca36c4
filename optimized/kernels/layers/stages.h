// The inner loops of the layers without weights, which are compiled once for each target.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/multiplier.h"
#include "optimized/kernels/layers/scalars.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

// v is an operand less its zero point.
struct Combination {
  enum class Form : uint8_t {
    kCommonScale,   // of_result(of_operand(va * 2^20) +- of_operand(vb * 2^20)).
    kCommonShift,   // round((va * multiplier + vb * multiplier) / 2^shift).
    kFixedProduct,  // of_result(va * vb).
    // These end in `quantizer`. A real is f(v * factor + addend), with one rounding.
    kFusedSum,  // f(va * factor + b's real).
    kRealSum,
    kRealProduct,
  };

  struct Operand {
    uint8_t flip = 0;
    int32_t zero_point = 0;
    FastFixedPoint of_operand;
    int32_t multiplier = 1;  // This and the factor are negative if it is subtracted.
    float factor = 1;
    float addend = 0;
  };

  Form form{};
  std::array<Operand, 2> operands;
  FastFixedPoint of_result;
  int shift = 1;
  bool ties_away = false;  // Or else up.
  LevelQuantizer quantizer;
  int32_t zero_point = 0;  // Added to the levels. 0 if they include it already.
};

// Rows of codes, each a run of `count` that are summed up side by side.
struct CodeGroup {
  const std::byte* first = nullptr;
  std::span<const size_t> rows;  // Their offsets.
  size_t columns = 0;
  size_t column_pitch = 0;
  size_t count = 0;
  uint8_t flip = 0;
};

// level = round(f(f(f(weight * factor) / divisor) + addend)).
struct FloatShare {
  float factor = 1;
  float divisor = 1;
  float addend = 0;
  Rounding rounding{};
};

// Two rows of an image, at the width of the output. Each is a sum of two neighbours in fixed point,
// or those two as floats.
struct Blend {
  std::array<const int32_t*, 2> sums{};
  std::array<int32_t, 2> weights{};
  int shift = 0;
  bool ties_away = false;  // Or else up.

  std::array<std::array<const float*, 2>, 2> codes{};  // [row][column].
  std::array<float, 2> row_weights{};
  std::array<const float*, 2> column_weights{};
  bool has_one_weight = false;
};

// An array of int32 or float has room for WholeGranules(count), and so have the operands of
// `combine`. `first` is where in the rows of a Blend to begin.
struct LayerStages {
  // Writes exactly `count` codes. The levels, which lack `zero_point`, are within +-2^30.
  void (*store_codes)(const int32_t* levels, int32_t zero_point, const PackedCodes& output,
                      size_t count, std::byte* y);

  void (*combine)(const Combination& how, const std::byte* a, const std::byte* b, size_t count,
                  int32_t* levels);

  // Each of these three writes exactly group.count results.
  void (*add_up)(const CodeGroup& group, int32_t* totals);
  // The float32 sums of f((x - zero_point) * scale), in order.
  void (*add_up_reals)(const CodeGroup& group, int32_t zero_point, float scale, float* totals);
  void (*find_greatest)(const CodeGroup& group, IntRange range, std::byte* y);

  // The place of the first greatest code in each row. `end` is that of the tensor.
  void (*locate_greatest)(const std::byte* x, const std::byte* end, uint8_t flip, size_t rows,
                          size_t length, int64_t* places);

  // up(up(weight * inverse / 2^31) / 2^shift), in place.
  void (*share_in_fixed_point)(int32_t inverse, int shift, size_t count, int32_t* weights);
  // The weights are the bits of floats.
  void (*share_in_floats)(const FloatShare& share, size_t count, int32_t* weights);

  void (*blend_sums)(const Blend& blend, size_t first, size_t count, int32_t* levels);
  void (*blend_floats)(const Blend& blend, size_t first, size_t count, int32_t* levels);
};

const LayerStages& LayerStagesFor(Target target);

}  // namespace qverify::kernels::internal
