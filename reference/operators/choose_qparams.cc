#include "core/knobs.h"
#include "reference/evaluator.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = QParamsArithmetic;

Real Epsilon() { return Real::PowerOfTwo(-23); }

class ChooseQParams : public Evaluator {
 public:
  ChooseQParams(const ChooseQParamsOp& op, const A& arithmetic)
      : op_(op), arithmetic_(arithmetic), range_(op.codes.range) {}

  // Both outputs are always worked out, since either being undefined leaves the other so.
  ElementValue Element(size_t output, size_t index, Steps& steps) override {
    Real lo = steps.Note("lo", ValueAt(op_.min, index));
    Real hi = steps.Note("hi", ValueAt(op_.max, index));
    steps.Require(lo.is_finite() && hi.is_finite() && lo <= hi, "min <= max, both finite");
    if (arithmetic_.widen == A::Widen::kYes) {
      lo = steps.Note("lo", AtMost(lo, 0), "min(lo, 0)");
      hi = steps.Note("hi", AtLeast(hi, 0), "max(hi, 0)");
    }
    const Real span = arithmetic_.span == A::Span::kMinToMax
                          ? steps.Note("span", Abs(F32(hi - lo)), "f32(hi - lo)")
                          : steps.Note("span", AtLeast(Abs(lo), Abs(hi)), "max(|lo|, |hi|)");
    const Real s = Repaired(Scale(span, steps), span, steps);
    const Real z = ZeroPoint(lo, span, s, steps);
    steps.Require(IsInt32(z), "z fits int32");
    return output == 0 ? s : z;
  }

 private:
  Real Scale(Real span, Steps& steps) const {
    if (arithmetic_.degenerate == A::Degenerate::kUnitSpan) {
      span = steps.Note("span", span.is_zero() ? 1 : span, "span, or 1 for 0");
    }
    if (arithmetic_.span == A::Span::kPeakOverQmax) {
      return steps.Note("s", F32(span / F32(range_.max)), "f32(span / f32(qmax))");
    }
    const Real n = steps.Note("n", F32(Real(range_.max) - range_.min), "f32(qmax - qmin)");
    if (arithmetic_.span == A::Span::kTwicePeak) {
      return steps.Note("s", F32(F32(2 * span) / n), "f32(f32(2 * span) / n)");
    }
    if (arithmetic_.span == A::Span::kPeakOverHalf) {
      return steps.Note("s", F32(span / (n / 2)), "f32(span / (n / 2))");
    }
    return steps.Note("s", F32(span / n), "f32(span / n)");
  }

  Real Repaired(const Real& s, const Real& span, Steps& steps) const {
    switch (arithmetic_.degenerate) {
      case A::Degenerate::kOne:
        return steps.Note("s", span.is_zero() ? 1 : s, "s, or 1 if span = 0");
      case A::Degenerate::kOneIfZero:
        return steps.Note("s", s.is_zero() ? 1 : s, "s, or 1 for 0");
      case A::Degenerate::kOneTenth:
        return steps.Note("s", EffectiveScale(s, ZeroScale::kOneTenth), "s, or f32(0.1) for 0");
      case A::Degenerate::kAtLeastEpsilon:
        return steps.Note("s", AtLeast(s, Epsilon()), "max(s, 2^-23)");
      case A::Degenerate::kOneBelowEpsilon:
        return steps.Note("s", span < Epsilon() ? 1 : s, "s, or 1 if span < 2^-23");
      default:
        return s;
    }
  }

  Real Middle() const {
    const DType dtype = op_.codes.dtype;
    if (IsSigned(dtype)) return 0;
    if (range_ == RangeOf(dtype) || Bits(dtype) > 8) return Real::PowerOfTwo(Bits(dtype) - 1);
    return (range_.min + range_.max) / 2;
  }

  Real ZeroPoint(const Real& lo, const Real& span, const Real& s, Steps& steps) const {
    if (arithmetic_.zero_point == A::ZeroPoint::kZero) return steps.Note("z", 0, "0");
    if (arithmetic_.zero_point == A::ZeroPoint::kMiddle) {
      return steps.Note("z", Middle(), "0 if signed, else the middle of the range");
    }
    steps.Require(s.is_finite() && !s.is_zero(), "s is finite and not 0");
    const Real t = steps.Note("t", F32(lo / s), "f32(lo / s)");
    const Rounding rounding = arithmetic_.rounding;
    Real z = arithmetic_.zero_point == A::ZeroPoint::kOffsetThenRound
                 ? steps.Note("z", Clamp(Round(F32(F32(range_.min) - t), rounding), range_),
                              "clamp({}(f32(qmin - t)), qmin, qmax)", Name(rounding))
                 : steps.Note("z", Clamp(range_.min - Round(t, rounding), range_),
                              "clamp(qmin - {}(t), qmin, qmax)", Name(rounding));
    if (arithmetic_.degenerate != A::Degenerate::kOneBelowEpsilon) return z;
    return steps.Note("z", span < Epsilon() ? range_.min : z, "z, or qmin if span < 2^-23");
  }

  const ChooseQParamsOp& op_;
  A arithmetic_;
  IntRange range_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const ChooseQParamsOp& op, const A& arithmetic) {
  return std::make_unique<ChooseQParams>(op, arithmetic);
}

}  // namespace qverify::reference
