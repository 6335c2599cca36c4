#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = DequantizeArithmetic;

// The value before it is rounded to the output type.
Real Product(A::Form form, const Real& x, const Real& s, const Real& z, Steps& steps) {
  if (form == A::Form::kExact) return steps.Note("v", (x - z) * s, "(x - z) * s");
  if (form == A::Form::kIntegerDifference) {
    steps.Require(IsInt32(x - z), "x - z fits int32");
    const Real d = steps.Note("d", F32(x - z), "f32(x - z)");
    return steps.Note("v", F32(d * s), "f32(d * s)");
  }
  if (form == A::Form::kFloatDifference) {
    const Real d = steps.Note("d", F32(F32(x) - F32(z)), "f32(f32(x) - f32(z))");
    return steps.Note("v", F32(d * s), "f32(d * s)");
  }
  // 0 - z is an integer, so it is never -0.
  const Real offset = steps.Note("offset", F32(F32(0 - z) * s), "f32(f32(-z) * s)");
  if (form == A::Form::kDistributedFused) {
    return steps.Note("v", F32(F32(x) * s + offset), "f32(f32(x) * s + offset)");
  }
  return steps.Note("v", F32(F32(F32(x) * s) + offset), "f32(f32(f32(x) * s) + offset)");
}

class Dequantize : public Evaluator {
 public:
  Dequantize(const DequantizeOp& op, const A& arithmetic)
      : op_(op), arithmetic_(arithmetic), map_(op.x.shape(), op.placement) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t entry = map_.EntryOf(index);
    const bool keeps_zero = arithmetic_.zero_scale == ZeroScale::kKeep;
    const Real x = steps.Note("x", ValueAt(op_.x, index));
    const Real z = steps.Note("z", Parameter(op_.zero_point, entry));
    const Real s = steps.Note("s", Scale(entry), keeps_zero ? "" : "s, or f32(0.1) for 0");
    Real v = Product(arithmetic_.form, x, s, z, steps);
    if (arithmetic_.float16 == A::Float16::kSaturate) {
      if (op_.output == DType::kFloat16) v = Clamp(v, -65504, 65504);
      steps.Note("v", v, "v, clamped to +-65504 for a float16 output");
    }
    return steps.Note("y", RoundTo(FormatOf(op_.output), v), "v, rounded to the output type");
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    const size_t entry = map_.EntryOf(index);
    return Abs(y / Scale(entry) - (ValueAt(op_.x, index) - Parameter(op_.zero_point, entry)));
  }

  std::optional<Real> StepOf(size_t index) override { return Abs(Scale(map_.EntryOf(index))); }

  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(map_.entries(), [&](size_t entry) { return EntryBound(entry); });
  }

  bool IsTypical() const override {
    return op_.output == DType::kFloat32 && Bits(op_.x.dtype()) <= 8;
  }

 private:
  Real Scale(size_t entry) const {
    return EffectiveScale(Parameter(op_.scale, entry), arithmetic_.zero_scale);
  }

  std::optional<Real> EntryBound(size_t entry) const {
    const Real z = Parameter(op_.zero_point, entry);
    const IntRange codes = RangeOf(op_.x.dtype());
    // Unless the difference is taken first and exactly, errors are relative to |x| + |z|.
    const bool one_rounding =
        arithmetic_.form == A::Form::kExact ||
        (Bits(op_.x.dtype()) <= 16 && (arithmetic_.form == A::Form::kIntegerDifference ||
                                       arithmetic_.form == A::Form::kFloatDifference));
    const Real reach = one_rounding ? Reach(codes, z) : Reach(codes, 0) + Abs(z);
    const std::optional<Real> narrowing = NarrowingError(op_.output, Scale(entry), reach);
    if (!narrowing || !IsOrdinaryScale(Scale(entry))) return std::nullopt;
    return Compounded(Gamma(one_rounding ? 1 : 3), *narrowing) * reach;
  }

  const DequantizeOp& op_;
  A arithmetic_;
  ParameterMap map_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const DequantizeOp& op, const A& arithmetic) {
  return std::make_unique<Dequantize>(op, arithmetic);
}

}  // namespace qverify::reference
