#pragma once

#include <cstdint>
#include <optional>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels {

struct QParamsSpec {
  DType dtype = DType::kInt8;
  std::optional<IntRange> range;  // The codes to be used; by default the whole type.
  QParamsArithmetic arithmetic;
};

struct QParams {
  float scale = 0;
  int32_t zero_point = 0;

  bool operator==(const QParams&) const = default;
};

// The parameters for values observed from `min` to `max`. Invalid if the bounds are not finite or
// not in order, or if the arithmetic gives no int32 zero point for them.
Result<QParams> ChooseQParams(float min, float max, const QParamsSpec& spec);

}  // namespace qverify::kernels
