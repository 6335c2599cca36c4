// Blocks of integers whose scale is a float16: Q8_0 and Q4_0.
#include "reference/operators/blocks.h"

namespace qverify::reference {
namespace {

class IntegerBlocks : public Blocks {
 public:
  using A = IntegerBlocksArithmetic;

  IntegerBlocks(const IntegerBlocksOp& op, const A& arithmetic)
      : Blocks(op), arithmetic_(arithmetic), range_(RangeOf(op.output)) {}

 private:
  BlockScale ScaleOf(const Peak& peak, Steps& steps) const override {
    steps.Require(peak.value.is_finite() && !peak.has_nan, "the block is finite");
    const bool is_signed = arithmetic_.span == A::Span::kSignedPeak;
    if (is_signed) steps.Require(!(peak.value.is_zero() && peak.value.sign_bit()), "p is not -0");
    const Real p = is_signed ? steps.Note("p", peak.value, "the first element of magnitude a")
                             : steps.Note("p", Abs(peak.value), "a");
    const Real n =
        steps.Note("n", is_signed ? range_.min : range_.max, is_signed ? "qmin" : "qmax");
    const Real d = steps.Note("d", F32(p / n), "f32(p / n)");
    const Real scale = steps.Note("scale", RoundTo(FormatOf(DType::kFloat16), d), "f16(d)");
    if (arithmetic_.scaling == A::Scaling::kDivide) return {scale, d};
    const Real r =
        arithmetic_.scaling == A::Scaling::kRatio
            ? steps.Note("r", p.is_zero() ? 0 : F32(n / p), "f32(n / p), or 0 if p is 0")
            : steps.Note("r", d.is_zero() ? 0 : F32(1 / d), "f32(1 / d), or 0 if d is 0");
    steps.Require(r.is_finite(), "r is finite");
    // Among the smallest peaks, those whose d is 0 are defined again, like those far above them.
    steps.NoteWrap(d.is_zero());
    return {scale, r};
  }

  Real CodeOf(const Real& x, const BlockScale& scale, Steps& steps) const override {
    return steps.NoteClamp("y", Level(Quotient(x, scale.working, steps), steps), range_);
  }

  Real Quotient(const Real& x, const Real& working, Steps& steps) const {
    if (arithmetic_.scaling == A::Scaling::kDivide)
      return steps.Note("q", working.is_zero() ? 0 : F32(x / working),
                        "f32(x / d), or 0 if d is 0");
    if (arithmetic_.rounding == A::Level::kAddHalfFused)
      return steps.Note("q", x * working, "x * r");
    return steps.Note("q", F32(x * working), "f32(x * r)");
  }

  Real Level(const Real& q, Steps& steps) const {
    if (arithmetic_.rounding == A::Level::kAway)
      return steps.Note("level", Round(q, Mode::kAway), "away(q)");
    if (arithmetic_.rounding == A::Level::kEven)
      return steps.Note("level", Round(q, Mode::kEven), "even(q)");
    const Real offset = Real::PowerOfTwo(-1) - range_.min;
    return steps.Note("level", Round(F32(q + offset), Mode::kTruncate) + range_.min,
                      "truncate(f32(q + (0.5 - qmin))) + qmin");
  }

  A arithmetic_;
  IntRange range_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const IntegerBlocksOp& op,
                                         const IntegerBlocksArithmetic& arithmetic) {
  return std::make_unique<IntegerBlocks>(op, arithmetic);
}

}  // namespace qverify::reference
