#include "reference/operators/level.h"

#include <array>
#include <string_view>
#include <utility>

#include "core/knobs.h"
#include "reference/error_terms.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = QuantizeArithmetic;

// How formulas write a rounding to each precision. T rounds to float32, then to the type of x.
std::string_view Symbol(A::Precision precision) {
  constexpr std::array<std::string_view, 4> kSymbols = {"f32", "f64", "T", ""};
  return kSymbols[static_cast<size_t>(precision)];
}

bool IsWide(A::Precision precision) {
  return precision == A::Precision::kFloat64 || precision == A::Precision::kExact;
}

}  // namespace

LevelRule::LevelRule(const A& arithmetic, DType input, const Real& scale, Real zero_point,
                     Steps& steps)
    : arithmetic_(arithmetic),
      input_(input),
      scale_(EffectiveScale(scale, arithmetic.zero_scale)),
      zero_point_(std::move(zero_point)),
      factor_(scale_) {
  steps.Note("s", scale_, arithmetic.zero_scale == ZeroScale::kKeep ? "" : "s, or f32(0.1) for 0");
  if (arithmetic.scale_limit == A::ScaleLimit::kPositive) steps.Require(scale_ > 0, "s > 0");
  if (arithmetic.scaling == A::Scaling::kReciprocal) {
    const A::Precision precision =
        IsWide(arithmetic.precision) ? arithmetic.precision : A::Precision::kFloat32;
    factor_ = IsWide(precision) ? InPrecision(1 / scale_) : F32(1 / scale_);
    steps.Note("r", factor_, "{}(1 / s)", Symbol(precision));
  }
  if (arithmetic.scale_limit == A::ScaleLimit::kInvertible)
    steps.Require(!scale_.is_zero() && factor_.is_finite(), "s is not 0, and r is finite");
  if (arithmetic.subnormals == A::Subnormals::kFlush) {
    const bool divides = arithmetic.scaling == A::Scaling::kDivide;
    // An exact quotient has no reciprocal to flush.
    if (!divides && arithmetic.precision == A::Precision::kExact) {
      factor_ = 1 / Flushed(scale_);
    } else {
      factor_ = Flushed(factor_);
    }
    steps.Note(divides ? "s" : "r", factor_, "flush({})", divides ? "s" : "r");
  }
}

Real LevelRule::InPrecision(const Real& exact) const {
  if (arithmetic_.precision == A::Precision::kExact) return exact;
  if (arithmetic_.precision == A::Precision::kFloat64) return F64(exact);
  if (arithmetic_.precision == A::Precision::kFloat32) return F32(exact);
  return RoundTo(FormatOf(input_), F32(exact));
}

// The number that is rounded: the quotient, with the zero point if that goes in first.
Real LevelRule::Scaled(const Real& x, Steps& steps) const {
  if (arithmetic_.zero_point == A::ZeroPoint::kFused) {
    return steps.Note("u", F32(x * factor_ + F32(zero_point_)), "f32(x * r + f32(z))");
  }
  const std::string_view symbol = Symbol(arithmetic_.precision);
  Real t = arithmetic_.scaling == A::Scaling::kDivide
               ? steps.Note("t", InPrecision(x / factor_), "{}(x / s)", symbol)
               : steps.Note("t", InPrecision(x * factor_), "{}(x * r)", symbol);
  if (arithmetic_.zero_point != A::ZeroPoint::kBefore) return t;
  if (IsWide(arithmetic_.precision)) {
    return steps.Note("u", InPrecision(t + zero_point_), "{}(t + z)", symbol);
  }
  return steps.Note("u", InPrecision(t + F32(zero_point_)), "{}(t + f32(z))", symbol);
}

Real LevelRule::WithoutNan(const Real& t, Steps& steps) const {
  if (arithmetic_.nan == A::Nan::kUndefined) {
    steps.Require(!t.is_nan(), "the quotient is not NaN");
    return t;
  }
  const bool lowest = arithmetic_.nan == A::Nan::kLowest;
  const Real infinity = lowest ? -Real::Infinity() : Real::Infinity();
  const bool has_zero_point = arithmetic_.zero_point == A::ZeroPoint::kBefore ||
                              arithmetic_.zero_point == A::ZeroPoint::kFused;
  const std::string_view name = has_zero_point ? "u" : "t";
  return steps.Note(name, t.is_nan() ? infinity : t, "{}, or {}inf for NaN", name,
                    lowest ? "-" : "+");
}

// 2^31 - 128 is the largest float32 that converts to int32; below -2^31 the conversion gives -2^31.
Real LevelRule::X86Level(const Real& t, Steps& steps) const {
  const Real two_31 = Real::PowerOfTwo(31);
  const Real q = steps.Note("q", Round(Clamp(t, -two_31, two_31 - 128), arithmetic_.rounding),
                            "{}(clamp(t, -2^31, 2^31 - 128))", Name(arithmetic_.rounding));
  const Real sum = q + zero_point_;
  const Real wraps = Floor((sum + two_31).Scaled(-32));
  steps.NoteWrap(!wraps.is_zero());
  return steps.Note("level", sum - wraps.Scaled(32), "q + z, wrapped to int32");
}

Real LevelRule::RoundedLevel(const Real& t, Steps& steps) const {
  const std::string_view rounding = Name(arithmetic_.rounding);
  const Real q = Round(t, arithmetic_.rounding);
  if (arithmetic_.zero_point == A::ZeroPoint::kBefore ||
      arithmetic_.zero_point == A::ZeroPoint::kFused) {
    return steps.Note("level", q, "{}(u)", rounding);
  }
  steps.Note("q", q, "{}(t)", rounding);
  if (arithmetic_.overflow == A::Overflow::kUndefined) steps.Require(IsInt32(q), "q fits int32");
  if (arithmetic_.zero_point == A::ZeroPoint::kAfter) {
    return steps.Note("level", q + zero_point_, "q + z");
  }
  return steps.Note("level", F32(q + F32(zero_point_)), "f32(q + f32(z))");
}

Real LevelRule::Level(const Real& x, Steps& steps) const {
  const bool flushes = arithmetic_.subnormals == A::Subnormals::kFlush;
  const Real operand = flushes ? steps.Note("x", Flushed(x), "flush(x)") : x;
  const Real t = WithoutNan(Scaled(operand, steps), steps);
  if (arithmetic_.overflow == A::Overflow::kX86Wrap) return X86Level(t, steps);
  Real level = RoundedLevel(t, steps);
  if (arithmetic_.overflow == A::Overflow::kUndefined) {
    steps.Require(IsInt32(level), "the level fits int32");
  }
  if (arithmetic_.overflow == A::Overflow::kUndefinedInt64) {
    steps.Require(Abs(level) < Real::PowerOfTwo(63), "the level fits int64");
  }
  return level;
}

std::optional<Real> LevelRule::ErrorBound(IntRange range) const {
  if (!IsOrdinaryScale(scale_) || arithmetic_.overflow == A::Overflow::kX86Wrap)
    return std::nullopt;
  const Real reach = Reach(range, zero_point_);
  const Real largest_sum = reach + Abs(zero_point_) + 1;

  // The relative error of k steps in the quotient's precision.
  const FloatFormat& format = arithmetic_.precision == A::Precision::kFloat64 ? kFloat64 : kFloat32;
  const std::optional<Real> narrowing = arithmetic_.precision == A::Precision::kInput
                                            ? NarrowingError(input_, 1, largest_sum)
                                            : Real();
  if (!narrowing) return std::nullopt;
  const auto relative = [&](int k) {
    if (arithmetic_.precision == A::Precision::kExact) return Real();
    return Compounded(Gamma(k, format), *narrowing);
  };

  const Real quotient_error = relative(arithmetic_.scaling == A::Scaling::kDivide ? 1 : 2);
  const bool whole_and_small =
      Floor(zero_point_) == zero_point_ && largest_sum <= Real::PowerOfTwo(kFloat32.precision());
  const bool sum_is_exact =
      arithmetic_.zero_point == A::ZeroPoint::kAfter ||
      (arithmetic_.zero_point == A::ZeroPoint::kAfterFloat32 && whole_and_small);
  // Converting z and adding it are two more steps.
  const Real sum_error = sum_is_exact ? Real() : relative(2) * (1 + quotient_error) * largest_sum;
  return RoundingError(arithmetic_.rounding) + quotient_error * reach + sum_error;
}

}  // namespace qverify::reference
