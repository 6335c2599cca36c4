#include "optimized/kernels/choose_qparams.h"

#include <algorithm>
#include <cmath>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/layers/scalars.h"

namespace qverify::kernels {
namespace {

using internal::Rounded;
using A = QParamsArithmetic;

constexpr float kEpsilon = 0x1p-23F;

// `span` is the width of the observed range, or its peak under the rules that go by that.
float PlainScale(float span, IntRange range, A::Span rule) {
  const auto steps =
      static_cast<float>(static_cast<uint64_t>(range.max) - static_cast<uint64_t>(range.min));
  switch (rule) {
    case A::Span::kMinToMax:
      return span / steps;
    case A::Span::kTwicePeak:
      return 2 * span / steps;
    case A::Span::kPeakOverHalf:
      return span / (steps / 2);
    case A::Span::kPeakOverQmax:
      break;
  }
  return span / static_cast<float>(range.max);
}

float ScaleOf(float span, IntRange range, const A& arithmetic) {
  const float scale = PlainScale(span, range, arithmetic.span);
  switch (arithmetic.degenerate) {
    case A::Degenerate::kOne:
      return span == 0 ? 1 : scale;
    case A::Degenerate::kUnitSpan:
      return span == 0 ? PlainScale(1, range, arithmetic.span) : scale;
    case A::Degenerate::kOneIfZero:
      return scale == 0 ? 1 : scale;
    case A::Degenerate::kOneTenth:
      return scale == 0 ? 0.1F : scale;
    case A::Degenerate::kAtLeastEpsilon:
      return std::max(scale, kEpsilon);
    case A::Degenerate::kOneBelowEpsilon:
      return span < kEpsilon ? 1 : scale;
    case A::Degenerate::kNone:
      break;
  }
  return scale;
}

double MiddleCode(DType dtype, IntRange range) {
  if (IsSigned(dtype)) return 0;
  const bool is_part = Bits(dtype) <= 8 && range != RangeOf(dtype);
  const int64_t middle = is_part ? (range.min + range.max) / 2 : int64_t{1} << (Bits(dtype) - 1);
  return static_cast<double>(middle);
}

// The code for 0 that puts `low` at the lowest code. It is exact wherever it fits an int32.
double AffineZeroPoint(float low, float scale, IntRange range, const A& arithmetic) {
  const float steps = low / scale;
  double code = 0;
  if (arithmetic.zero_point == A::ZeroPoint::kOffsetThenRound) {
    code = Rounded(static_cast<float>(range.min) - steps, arithmetic.rounding);
  } else {
    // A double cannot hold every int64, so the high bits go first, where they may cancel.
    const int64_t low_bits = range.min & 0xFFFFFFFF;
    code = static_cast<double>(range.min - low_bits) - Rounded(steps, arithmetic.rounding);
    code += static_cast<double>(low_bits);
  }
  return std::clamp(code, static_cast<double>(range.min), static_cast<double>(range.max));
}

// NaN if there is none.
double ZeroPointOf(float low, float span, float scale, DType dtype, IntRange range,
                   const A& arithmetic) {
  if (arithmetic.zero_point == A::ZeroPoint::kZero) return 0;
  if (arithmetic.zero_point == A::ZeroPoint::kMiddle) return MiddleCode(dtype, range);
  if (arithmetic.degenerate == A::Degenerate::kOneBelowEpsilon && span < kEpsilon) {
    return static_cast<double>(range.min);
  }
  if (scale == 0 || !std::isfinite(scale)) return std::nan("");
  return AffineZeroPoint(low, scale, range, arithmetic);
}

}  // namespace

Result<QParams> ChooseQParams(float min, float max, const QParamsSpec& spec) {
  const IntRange range = spec.range.value_or(RangeOf(spec.dtype));
  const Status status = internal::FirstFailure({
      internal::CheckCodes(spec.dtype, spec.range),
      internal::Require(range.min < range.max, "the range must have two codes or more"),
      internal::Require(std::isfinite(min) && std::isfinite(max) && min <= max,
                        "the bounds must be finite and in order"),
  });
  if (!status.ok()) return status;

  const A& arithmetic = spec.arithmetic;
  const bool widen = arithmetic.widen == A::Widen::kYes;
  const float low = widen ? std::min(min, 0.0F) : min;
  const float high = widen ? std::max(max, 0.0F) : max;
  // A span is never negative, though -0 less 0 is -0.
  const float span = arithmetic.span == A::Span::kMinToMax
                         ? std::abs(high - low)
                         : std::max(std::abs(low), std::abs(high));
  const float scale = ScaleOf(span, range, arithmetic);
  const double zero_point = ZeroPointOf(low, span, scale, spec.dtype, range, arithmetic);
  if (std::isnan(zero_point) || zero_point < -0x1p31 || zero_point >= 0x1p31) {
    return Status::Invalid("these bounds give no int32 zero point");
  }
  return QParams{scale, static_cast<int32_t>(zero_point)};
}

}  // namespace qverify::kernels
