// The general stages on the real-valued side of quantize and dequantize. Every array has room for
// PaddedLanes(count) values, and may lie at any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

struct FloatStages {
  // From any float type, exactly.
  void (*widen)(const std::byte* in, DType dtype, size_t count, float* values);

  // To any float type, ties to even.
  void (*narrow)(const float* values, size_t count, DType dtype, std::byte* out);

  // The value that quantize rounds last, with a NaN replaced by its infinity. It includes the zero
  // point, except under ZeroPoint::kAfter. Under Precision::kExact it is only the dividend: x, or
  // an infinity where x / factor is NaN. `factor` is from QuotientFactor.
  void (*quotients)(const QuantizeArithmetic& arithmetic, DType input, const float* x,
                    const double* factor, const int64_t* zero_point, size_t count, double* values);

  // Values that `narrow` to the result of dequantize.
  void (*dequantize)(const DequantizeArithmetic& arithmetic, DType output, const int64_t* x,
                     const float* scale, const int64_t* zero_point, size_t count, float* values);
};

const FloatStages& FloatStagesFor(Target target);

}  // namespace qverify::kernels::internal
