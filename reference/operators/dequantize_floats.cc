// dequantize from small floats.
#include "reference/evaluator.h"
#include "reference/operators/small_floats.h"
#include "reference/parameters.h"

namespace qverify::reference {
namespace {

class FromFloats : public Evaluator {
 public:
  using A = FloatDequantizeArithmetic;

  FromFloats(const FloatDequantizeOp& op, const A& arithmetic)
      : op_(op), arithmetic_(arithmetic), map_(op.x.shape(), op.placement) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t entry = map_.EntryOf(index);
    const Real x = Code(index, entry, steps);
    const Real v = Product(x, Scale(entry, steps), steps);
    return steps.Note("y", RoundTo(FormatOf(op_.output), v), "v, rounded to the output type");
  }

  // In steps of the codes, which grow with their magnitude.
  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    const size_t entry = map_.EntryOf(index);
    const Real x = ValueAt(op_.x, index);
    const Real scale = Parameter(op_.scale, entry) * TensorScale();
    if (!x.is_finite() || !scale.is_finite() || scale.is_zero()) return std::nullopt;
    return Abs(y / scale - (x - ZeroPoint(entry))) / StepAt(op_.x.dtype(), x);
  }

 private:
  bool is_exact() const { return arithmetic_.precision == A::Precision::kExact; }
  bool is_finite() const { return arithmetic_.specials == A::Specials::kFinite; }
  Real TensorScale() const { return op_.tensor_scale ? ValueAt(*op_.tensor_scale, 0) : 1; }
  Real ZeroPoint(size_t entry) const {
    return op_.zero_point ? Parameter(*op_.zero_point, entry) : 0;
  }

  Real Code(size_t index, size_t entry, Steps& steps) const {
    Real x = steps.Note("x", ValueAt(op_.x, index));
    if (is_finite()) x = steps.Note("x", x.is_zero() ? 0 : x, "x, or +0 for -0");
    if (arithmetic_.zero_point == A::ZeroPoint::kZero)
      steps.Require(ZeroPoint(entry) == 0, "z is 0");
    if (arithmetic_.zero_point != A::ZeroPoint::kSubtracted) return x;
    if (op_.zero_point) x = x - steps.Note("z", ZeroPoint(entry));
    return steps.Note("x", is_exact() ? x : F32(x), is_exact() ? "x - z" : "f32(x - z)");
  }

  Real Scale(size_t entry, Steps& steps) const {
    Real s = steps.Note("s", Parameter(op_.scale, entry));
    if (is_finite()) {
      const DType type = op_.scale.dtype();
      const uint64_t code = op_.scale.BitsAt(op_.scale.rank() == 0 ? 0 : entry);
      steps.Require(type != DType::kFloat8E4M3Fn || code < FormatOf(type).sign_bit(),
                    "an e4m3 scale has no sign bit");
      if (s.is_nan() && IsSmallFloat(type)) s = IsSigned(type) ? 0 : Real::PowerOfTwo(128);
      steps.Note("s", s, "s, or for a NaN 2^128 in e8m0 and 0 in e4m3");
    }
    if (arithmetic_.precision != A::Precision::kOutput) return s;
    return steps.Note("s", RoundTo(FormatOf(op_.output), s), "s, rounded to the output type");
  }

  Real Product(const Real& x, Real s, Steps& steps) const {
    Real t = op_.tensor_scale ? steps.Note("t", TensorScale()) : 1;
    if (is_exact()) return steps.Note("v", x * s * t, "x * s * t");
    if (arithmetic_.tensor_scale == A::TensorScale::kLast)
      return steps.Note("v", F32(F32(x * s) * t), "f32(f32(x * s) * t)");
    if (arithmetic_.tensor_scale == A::TensorScale::kThroughPeak) {
      t = steps.Note("t", F32(F32(kPeakOverTensorScale * t) / kPeakOverTensorScale),
                     "f32(f32(2688 * t) / 2688)");
    }
    s = steps.Note("s", op_.tensor_scale ? F32(s * t) : s,
                   "f32(s * t), if there is a tensor scale t");
    return steps.Note("v", F32(x * s), "f32(x * s)");
  }

  const FloatDequantizeOp& op_;
  A arithmetic_;
  ParameterMap map_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const FloatDequantizeOp& op,
                                         const FloatDequantizeArithmetic& arithmetic) {
  return std::make_unique<FromFloats>(op, arithmetic);
}

}  // namespace qverify::reference
