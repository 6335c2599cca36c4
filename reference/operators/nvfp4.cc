// Blocks whose scale is an e4m3, under a scale t for the whole tensor.
#include "reference/operators/blocks.h"
#include "reference/operators/small_floats.h"

namespace qverify::reference {
namespace {

class Nvfp4 : public FloatBlocks {
 public:
  using A = Nvfp4Arithmetic;

  Nvfp4(const Nvfp4Op& op, const A& arithmetic)
      : FloatBlocks(op, arithmetic.elements), arithmetic_(arithmetic) {}

 private:
  Real TensorScale() const { return op().tensor_scale ? ValueAt(*op().tensor_scale, 0) : 1; }

  BlockScale ScaleOf(const Peak& peak, Steps& steps) const override {
    if (SpreadsNan(peak, steps))
      return {steps.Note("scale", Real::Nan(), "NaN, for a block that has one"), Real::Nan()};
    const Real t = steps.Note("t", TensorScale(), "the tensor scale, or 1");
    const Real max = steps.Note("max", Max(), "the largest value of the output type");
    const Real r = steps.Note("r", Narrow(Abs(peak.value) / max), "{}(a / max)", narrow_name());
    if (arithmetic_.scaling == A::Scaling::kFactor) {
      const Real k = steps.Note("k", F32(kPeakOverTensorScale / F32(kPeakOverTensorScale * t)),
                                "f32(2688 / f32(2688 * t))");
      return {Rounded(steps.Note("d", F32(r * k), "f32(r * k)"), steps), k};
    }
    const Real scale = Rounded(steps.Note("d", F32(r / t), "f32(r / t)"), steps);
    if (arithmetic_.scaling == A::Scaling::kDivide)
      return {scale, steps.Note("divisor", F32(scale * t), "f32(scale * t)")};
    return {scale, steps.Note("factor", F32(F32(1 / t) / scale), "f32(f32(1 / t) / scale)")};
  }

  Real Rounded(Real d, Steps& steps) const {
    steps.Require(!d.is_nan(), "d is no NaN");
    const Real least_normal = Real::PowerOfTwo(-6);
    if (arithmetic_.least_scale == A::LeastScale::kNormal)
      d = steps.Note("d", AtLeast(d, least_normal), "max(d, 2^-6)");
    const bool is_even = arithmetic_.scale_rounding == A::ScaleRounding::kEven;
    Real scale =
        steps.Note("scale",
                   NearestCode(DType::kFloat8E4M3Fn, d,
                               is_even ? FloatRounding::kEven : FloatRounding::kAway, true),
                   "{}(d), as an e4m3, saturating", is_even ? "even" : "away");
    if (arithmetic_.scale_rounding != A::ScaleRounding::kAwayWithGaps) return scale;
    if (d < least_normal) scale = AtMost(Floor(F32(512 * d + Real::PowerOfTwo(-1))), 7) / 512;
    return steps.Note(
        "scale", scale >= 256 ? 448 : scale,
        "scale; but 448 from 256 on, and min(7, floor(f32(512 * d + 0.5))) / 512 if d < 2^-6");
  }

  Real CodeOf(const Real& x, const BlockScale& scale, Steps& steps) const override {
    if (scale.stored.is_zero()) return steps.Note("y", 0, "0, under a scale of 0");
    const Real q = Quotient(x, scale, steps);
    const auto distance = [&](const Real& value) {
      const bool divides = arithmetic_.scaling == A::Scaling::kDivide;
      return Abs(F32(divides ? F32(value * scale.working) - x : value - q));
    };
    return Nearest(x, q, distance, steps);
  }

  Real Quotient(const Real& x, const BlockScale& scale, Steps& steps) const {
    if (arithmetic_.scaling == A::Scaling::kDivide)
      return steps.Note("q", Narrow(x / scale.working), "{}(x / divisor)", narrow_name());
    if (arithmetic_.scaling == A::Scaling::kReciprocal)
      return steps.Note("q", Narrow(x * scale.working), "{}(x * factor)", narrow_name());
    return steps.Note("q", F32(Narrow(x / scale.stored) * scale.working), "f32({}(x / scale) * k)",
                      narrow_name());
  }

  A arithmetic_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const Nvfp4Op& op, const Nvfp4Arithmetic& arithmetic) {
  return std::make_unique<Nvfp4>(op, arithmetic);
}

}  // namespace qverify::reference
