#include "reference/operators/on_codes.h"

namespace qverify::reference {

Real NoteFloatLevel(const Real& v, const Real& m, std::string_view product, const Real& z,
                    ZeroPointStep step, Rounding rounding, Steps& steps) {
  Real level;
  if (step == ZeroPointStep::kAfter) {
    const Real t = steps.Note("t", F32(v * m), "f32({})", product);
    level = steps.Note("level", steps.Note("q", Round(t, rounding), "{}(t)", Name(rounding)) + z,
                       "q + z");
  } else {
    const Real t = step == ZeroPointStep::kFused ? steps.Note("t", v * m, "{}", product)
                                                 : steps.Note("t", F32(v * m), "f32({})", product);
    level = steps.Note("level", Round(F32(t + z), rounding), "{}(f32(t + z))", Name(rounding));
  }
  steps.Require(IsInt32(level), "the level fits int32");
  return level;
}

Real NoteQuantizedLevel(const Real& v, const Real& so, Quantizing scaling, const Real& z,
                        ZeroPointStep step, Rounding rounding, Steps& steps) {
  return scaling == Quantizing::kDivide
             ? NoteFloatLevel(v, 1 / so, "v / so", z, step, rounding, steps)
             : NoteFloatLevel(v, F32(1 / so), "v * f32(1 / so)", z, step, rounding, steps);
}

Real NoteDequantized(std::string_view name, const Real& a, const Real& zero_point,
                     const Real& scale, Dequantizing input, Steps& steps) {
  if (input == Dequantizing::kDifference)
    return steps.Note(name, F32(F32(a) * scale), "f32((the code - its zero point) * its scale)");
  return steps.Note(name, F32(F32(a + zero_point) * scale - F32(F32(zero_point) * scale)),
                    "f32(the code * its scale - f32(its zero point * its scale))");
}

OnCodes::OnCodes(const CodesOp& op)
    : op_(op),
      si_(ValueAt(op.input_scale, 0)),
      so_(ValueAt(op.output_scale, 0)),
      zi_(ValueAt(op.input_zero_point, 0)),
      z_(ValueAt(op.output_zero_point, 0)) {}

ElementValue OnCodes::Element(size_t /*output*/, size_t index, Steps& steps) {
  if (steps.recording()) {
    steps.Note("si", si_);
    steps.Note("so", so_);
    steps.Note("zi", zi_);
    steps.Note("z", z_);
  }
  steps.Require(has_positive_scales(), "both scales are positive");
  return has_positive_scales() ? Code(index, steps) : ElementValue(z_);
}

std::optional<Real> OnCodes::ErrorOf(size_t index, const Real& y) {
  if (!has_positive_scales()) return std::nullopt;
  return Distance(y, RealSteps(index));
}

std::optional<Real> OnCodes::ErrorBound() {
  if (!has_positive_scales() || !IsOrdinaryScale(si_) || !IsOrdinaryScale(so_)) return std::nullopt;
  return Bound();
}

Real OnCodes::RoundedCode(const Real& t, Rounding rounding, Steps& steps) const {
  const Real q = steps.Note("q", Round(t, rounding), "{}(t)", Name(rounding));
  return Clamped(steps.Note("level", q + z_, "q + z"), steps);
}

Real OnCodes::QuantizedCode(const Real& v, Quantizing scaling, ZeroPointStep step,
                            Rounding rounding, Steps& steps) const {
  return Clamped(NoteQuantizedLevel(v, so_, scaling, z_, step, rounding, steps), steps);
}

Real OnCodes::CodeOfCodes(const Real& c, CodesResult result, Rounding rounding,
                          Steps& steps) const {
  if (result == CodesResult::kAsItIs)
    return Clamped(steps.Note("level", Round(c, rounding), "{}(c)", Name(rounding)), steps);
  return RoundedCode(steps.Note("t", (c - zi_) * si_ / so_, "(c - zi) * si / so"), rounding, steps);
}

std::string_view OnCodes::RefusalOf(CodesResult result) const {
  if (result == CodesResult::kRescaled || op_.has_same_parameters()) return {};
  return "this arithmetic needs an output with the type, scale and zero point of the input";
}

ElementValue OnCodes::Enclosed(const Real& y, const std::function<Real(Steps&)>& low,
                               const std::function<Real(Steps&)>& high, Steps& steps) {
  Steps ends;
  const Real one = low(ends);
  const Real other = high(ends);
  steps.Require(ends.broken_condition().empty(), "that holds for any library's function");
  if (one == y && other == y) return y;
  return {y, {AtMost(AtMost(one, other), y), AtLeast(AtLeast(one, other), y)}};
}

}  // namespace qverify::reference
