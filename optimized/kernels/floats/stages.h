// The per-target stages of the kernels on small floats and on blocks. A tile's real side is
// float32, and its count is padded to whole granules.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/small_float_arithmetic.h"
#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

inline constexpr int32_t kMagnitudeBits = 0x7FFFFFFF;
inline constexpr int32_t kInfinityBits = 0x7F800000;
inline constexpr int kFractionBits = 23;

// From x to a small float, by way of q = P(f(X(x) / factor)) * after, or the same with a product.
struct Conversion {
  // What FloatRounding::kFirstNearest measures from a code's value v.
  enum class Distance : uint8_t {
    kFromX,               // f(f(v * factor) - x).
    kFromQuotient,        // f(v - q).
    kFromNarrowQuotient,  // P(f(v - q)).
  };

  // Whether the stage `encode_plainly` gives its results, wherever no |q| is beyond PlainLimit().
  bool IsPlain() const;
  int32_t PlainLimit() const;

  DType output = DType::kFloat8E4M3Fn;
  bool divides = true;
  DType x_precision = DType::kFloat32;    // X.
  DType precision = DType::kFloat32;      // P.
  DType sum_precision = DType::kFloat32;  // Of q + z.
  float after = 1;
  bool drops_sign_of_zero = false;  // Of q.
  FloatRounding rounding{};
  Distance distance{};
  bool saturates = true;
  bool flushes = false;
  bool nan_is_opposite_zero = false;  // In a type without a NaN. It is otherwise the largest value.
};

// From q = f(x / factor) to a power of two. The limits are bits of |q|.
struct PowerConversion {
  bool negative_is_zero = false;
  int32_t carry = 0;            // Added before the fraction is dropped.
  int32_t least_of_code_1 = 0;  // Among the subnormals.
  int32_t least_number = 0;     // Anything below is NaN.
  int32_t greatest_number = 0;  // Anything above is NaN.
  int32_t highest_code = 0;
};

struct SmallFloatStages {
  // To nearest even, saturating. Returns the bits of the largest |q|, a NaN's above all.
  int32_t (*encode_plainly)(const Conversion& conversion, const float* factor, const Tile& tile);
  // `zero_point` may be null. Otherwise q = f(q + z).
  void (*encode)(const Conversion& conversion, const float* factor, const float* zero_point,
                 const Tile& tile);
  void (*encode_powers)(const PowerConversion& conversion, const float* factor, const Tile& tile);
  // y = f(value(x) * scale), for a type with a sign. With `drops_sign_of_zero`, -0 counts as 0.
  void (*decode)(DType input, bool drops_sign_of_zero, const float* scale, const Tile& tile);

  // The largest magnitude of each block of 2^block_shift elements, a NaN above all. With
  // `keeps_sign`, it has the sign of the first such element.
  void (*find_peaks)(const Tile& tile, bool keeps_sign, float* peaks);
  // Turns each peak into the scale d, before that is rounded to float16, and gives its factor.
  void (*scale_integers)(const IntegerBlocksArithmetic& arithmetic, DType output, size_t blocks,
                         float* peaks, float* factors);
  void (*encode_integers)(const IntegerBlocksArithmetic& arithmetic, DType output,
                          const float* factor, const Tile& tile);
};

const SmallFloatStages& SmallFloatStagesFor(Target target);

// By the plain stage where that is enough.
void Encode(const SmallFloatStages& stages, const Conversion& conversion, const float* factor,
            const float* zero_point, const Tile& tile);

}  // namespace qverify::kernels::internal
