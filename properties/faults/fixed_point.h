// TensorFlow Lite's requantization, in integers wide enough that nothing overflows.

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/operations.h"
#include "properties/faults/kernels.h"

namespace qverify::faults {

using Wide = __int128;

inline int64_t Clamp(Wide level, IntRange range) {
  return static_cast<int64_t>(std::clamp<Wide>(level, range.min, range.max));
}

// A whole float. Anything beyond 2^100, and NaN, is as good as infinite.
inline Wide ToWide(double whole) {
  if (std::abs(whole) < 0x1p63) return static_cast<int64_t>(whole);
  if (std::abs(whole) >= 0x1p100) return whole < 0 ? -(Wide{1} << 100) : Wide{1} << 100;
  return static_cast<Wide>(std::isnan(whole) ? -0x1p100 : whole);
}

// The ratio m * 2^(e - 31).
struct Multiplier {
  static Multiplier Of(double ratio) {
    if (!std::isfinite(ratio) || ratio <= 0) return {};
    Multiplier result;
    result.m = std::llround(std::frexp(ratio, &result.e) * 0x1p31);
    if (result.m == int64_t{1} << 31) result = {result.m / 2, result.e + 1};
    return result.e < -31 ? Multiplier{} : result;
  }

  static Multiplier Of(const Rescaling& rescaling, size_t entry, bool float32_product) {
    if (const auto* given = std::get_if<FixedPointRatio>(&rescaling.ratio)) {
      return {IntOf(given->multiplier, entry), static_cast<int>(IntOf(given->shift, entry))};
    }
    const auto& scales = std::get<ScaleRatio>(rescaling.ratio);
    const float input = FloatOf(scales.input, entry);
    const float kernel = FloatOf(scales.kernel, entry);
    const double product = float32_product ? input * kernel : double{input} * kernel;
    return Of(product / FloatOf(scales.output, entry));
  }

  double ratio() const { return std::ldexp(static_cast<double>(m), e - 31); }

  // With only the top 16 bits of m.
  Multiplier Shortened() const {
    return {std::min<int64_t>((m + (1 << 15)) >> 16, 32767) << 16, e};
  }

  // Ties go up.
  Wide RoundOnce(Wide v) const {
    const int shift = 31 - std::min(e, 31);
    return (v * m + ((Wide{1} << shift) >> 1)) >> shift;
  }

  // The high half with ties up, then the shift with ties away from zero.
  Wide RoundTwice(Wide v) const {
    if (e >= 0) return RoundOnce(v);
    const Wide high = Multiplier{m, 0}.RoundOnce(v);
    const Wide magnitude = ((high < 0 ? -high : high) + (Wide{1} << (-e - 1))) >> -e;
    return high < 0 ? -magnitude : magnitude;
  }

  int64_t m = 0;
  int e = 0;
};

}  // namespace qverify::faults
