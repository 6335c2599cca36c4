// What happens to a convolution's sums: the bias, and each pipeline's way to the output's codes.
#include <algorithm>
#include <utility>

#include "core/axes.h"
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/operators/conv_float.h"
#include "reference/operators/conv_scatter.h"
#include "reference/operators/rescaler.h"
#include "reference/parameters.h"
#include "reference/reference.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = ConvArithmetic;
using R = RequantizeArithmetic;

bool HasRealBias(const ConvOp& op) { return op.bias && IsFloat(op.bias->dtype()); }
Real Bias(const ConvOp& op, size_t channel) { return op.bias ? Parameter(*op.bias, channel) : 0; }

// The accumulators, and which of them rest on a difference that the arithmetic cannot hold.
class Sums {
 public:
  Sums(const ConvOp& op, A::Difference difference) : values_(Accumulators(op)) {
    if (difference == A::Difference::kExact) return;
    const auto wraps = [](int32_t value) { return !RangeOf(DType::kInt16).Contains(value); };
    wrapped_.resize(values_.size());
    Scatter(op, [&](const Contribution& terms) {
      if (std::ranges::any_of(terms.data, wraps) || std::ranges::any_of(terms.weights, wraps)) {
        wrapped_[terms.output] = true;
      }
    });
  }

  Real At(size_t index, Steps& steps) const {
    if (!wrapped_.empty()) steps.Require(!wrapped_[index], "x - zx and w - zw fit int16");
    return steps.Note("A", values_[index], "the exact sum of (x - zx) * (w - zw)");
  }

 private:
  std::vector<int64_t> values_;
  std::vector<bool> wrapped_;
};

class RawConv : public Evaluator {
 public:
  RawConv(const ConvOp& op, const A& arithmetic) : op_(op), sums_(op, arithmetic.difference) {}

  std::string_view Refusal() const override {
    return HasRealBias(op_) ? "raw accumulators cannot take a float32 bias" : "";
  }

  Outcome Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real bias = steps.Note("bias", Bias(op_, OutputChannelOf(op_, index)));
    const Real level = steps.Note("level", sums_.At(index, steps) + bias, "A + bias");
    steps.Require(IsIn(level, RangeOf(op_.output.dtype)), "the accumulator fits its type");
    return steps.NoteClamp("y", level, op_.output.range);
  }

 private:
  const ConvOp& op_;
  Sums sums_;
};

class RequantizedConv : public Evaluator {
 public:
  RequantizedConv(const ConvOp& op, const A& arithmetic)
      : op_(op),
        arithmetic_(arithmetic),
        rescaling_(*op.rescaling),
        scales_(std::get_if<ScaleRatio>(&rescaling_.ratio)),
        sums_(op, arithmetic.difference),
        ratio_check_(arithmetic.requantize, arithmetic.product, rescaling_, op.output_channels) {}

  std::string_view Refusal() const override {
    const R& requantize = arithmetic_.requantize;
    const bool is_integer = arithmetic_.pipeline == A::Pipeline::kInteger;
    const bool is_exact =
        arithmetic_.product == A::Product::kExact && requantize.ratio == R::Ratio::kExact &&
        requantize.multiplier == R::Multiplier::kRatio && requantize.steps == R::Steps::kSingle;
    if (scales_ == nullptr && (!is_integer || HasRealBias(op_))) {
      return "multiplier and shift need a fixed-point arithmetic and an integer bias";
    }
    if (HasRealBias(op_) && is_integer && !is_exact) {
      return "this arithmetic cannot take a float32 bias";
    }
    return RescalingRefusal(requantize, rescaling_);
  }

  Outcome Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t channel = OutputChannelOf(op_, index);
    if (arithmetic_.pipeline == A::Pipeline::kFloat) return FloatElement(index, channel, steps);
    const Real a = sums_.At(index, steps);
    if (arithmetic_.pipeline != A::Pipeline::kInteger) steps.Require(IsInt32(a), "A fits int32");
    const Real level = arithmetic_.pipeline == A::Pipeline::kDequantizedSum
                           ? DequantizedSumLevel(a, channel, steps)
                           : RequantizedLevel(a, channel, steps);
    return steps.NoteClamp("y", level, op_.output.range);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    Steps steps;
    const size_t channel = OutputChannelOf(op_, index);
    const Real level = sums_.At(index, steps) * ExactRatio(rescaling_, channel) +
                       BiasInSteps(channel) + ZeroPoint();
    return Abs(y - Clamp(level, op_.output.range));
  }

  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(op_.output_channels, [&](size_t channel) { return Bound(channel); });
  }

  bool IsTypical() const override {
    return Bits(op_.x.dtype()) <= 8 && Bits(op_.w.dtype()) <= 8 && Bits(op_.output.dtype) <= 8 &&
           scales_ != nullptr;
  }

 private:
  Real ZeroPoint() const { return ValueAt(rescaling_.output_zero_point, 0); }
  Real InputScale() const { return ValueAt(scales_->input, 0); }
  Real KernelScale(size_t channel) const { return Parameter(scales_->kernel, channel); }
  Real OutputScale() const { return ValueAt(scales_->output, 0); }
  Real Product(size_t channel) const { return F32(InputScale() * KernelScale(channel)); }

  const Rescaler& RescalerOf(size_t channel, Steps& steps) {
    return rescalers_.Get(channel, steps, [&](Steps& own) {
      return Rescaler(arithmetic_.requantize, arithmetic_.product, rescaling_, channel, own);
    });
  }

  Real RealBias(size_t channel, Steps& steps) const {
    const Real bias = steps.Note("bias", Bias(op_, channel));
    const bool is_real = HasRealBias(op_) || !op_.bias;
    return steps.Note("b", is_real ? bias : F32(F32(bias) * Product(channel)),
                      "a float32 bias as it is, else f32(f32(bias) * f32(si * sk))");
  }

  Real RequantizedLevel(const Real& a, size_t channel, Steps& steps) {
    ratio_check_.Require(steps);
    const Rescaler& rescaler = RescalerOf(channel, steps);
    if (arithmetic_.pipeline == A::Pipeline::kFusedFloatBias) {
      const Real b = RealBias(channel, steps);
      const Real v = F32(b * F32(1 / Product(channel)) + F32(a));
      return rescaler.Level(steps.Note("v", v, "f32(b * f32(1 / p) + f32(A))"), steps);
    }
    if (arithmetic_.pipeline == A::Pipeline::kInteger && HasRealBias(op_)) {
      const Real b = steps.Note("bias", Bias(op_, channel));
      const Real t = steps.Note("t", a * rescaler.multiplier() + b / OutputScale(),
                                "A * multiplier + bias / so");
      rescaler.RequireInput(a, steps);
      return OffsetLevel(arithmetic_.requantize, t, ZeroPoint(), steps);
    }
    const Real v = steps.Note("v", a + IntegerBias(channel, steps), "A + bias");
    rescaler.RequireInput(v, steps);
    return rescaler.Level(v, steps);
  }

  Real IntegerBias(size_t channel, Steps& steps) const {
    if (arithmetic_.pipeline == A::Pipeline::kInteger)
      return steps.Note("bias", Bias(op_, channel));
    const Real b = RealBias(channel, steps);
    Real bias = steps.Note("bias", Round(F32(b * F32(1 / Product(channel))), Mode::kEven),
                           "even(f32(b * f32(1 / p)))");
    steps.Require(IsInt32(bias), "the rounded bias fits int32");
    return bias;
  }

  void NoteScales(size_t channel, Steps& steps) const {
    if (!steps.recording()) return;
    steps.Note("z", ZeroPoint());
    steps.Note("si", InputScale());
    steps.Note("sk", KernelScale(channel));
    steps.Note("so", OutputScale());
  }

  Real DequantizedSumLevel(const Real& a, size_t channel, Steps& steps) const {
    NoteScales(channel, steps);
    ratio_check_.Require(steps);
    const Real p = steps.Note("p", F32(F32(1 / F32(1 / InputScale())) * KernelScale(channel)),
                              "f32(f32(1 / f32(1 / si)) * sk)");
    const Real b = RealBias(channel, steps);
    const Real y = steps.Note("Y", F32(F32(F32(a) * p) + b), "f32(f32(f32(A) * p) + b)");
    const Real t = steps.Note("t", F32(y * F32(1 / OutputScale())), "f32(Y * f32(1 / so))");
    const Real u = steps.Note("u", F32(t + ZeroPoint()), "f32(t + z)");
    const R& requantize = arithmetic_.requantize;
    Real level =
        steps.Note("level", Round(u, requantize.rounding), "{}(u)", Name(requantize.rounding));
    if (requantize.result_limit == R::ResultLimit::kInt32) {
      steps.Require(IsInt32(level), "the level fits int32");
    }
    steps.Require(!level.is_nan(), "u is not NaN");
    return level;
  }

  Real QuantizedSum(const Real& sum, const Real& b, Steps& steps) const {
    const Real y = steps.Note("Y", F32(sum + b), "f32(sum + b)");
    const Real t = steps.Note("t", F32(y / OutputScale()), "f32(Y / so)");
    return steps.NoteClamp("y", OffsetLevel(arithmetic_.requantize, t, ZeroPoint(), steps),
                           op_.output.range);
  }

  // Everything after the sum is monotone, so the ends of its enclosure give those of the output.
  Outcome FloatElement(size_t index, size_t channel, Steps& steps) {
    if (!float_sums_) float_sums_.emplace(op_, *scales_, arithmetic_.order);
    NoteScales(channel, steps);
    const Real b = RealBias(channel, steps);
    const Outcome sum = float_sums_->Sum(index, steps);
    Real y = QuantizedSum(sum.value, b, steps);
    if (!sum.enclosure) return y;
    Steps ends;
    Interval codes = {QuantizedSum(sum.enclosure->low, b, ends),
                      QuantizedSum(sum.enclosure->high, b, ends)};
    steps.Require(ends.broken_condition().empty() && !OutputScale().is_zero(),
                  "that holds in every order of the sum");
    if (codes.low > codes.high) std::swap(codes.low, codes.high);
    return codes.low == codes.high ? Outcome(y) : Outcome(y, codes);
  }

  Real BiasInSteps(size_t channel) const {
    if (HasRealBias(op_)) return Bias(op_, channel) / OutputScale();
    return Bias(op_, channel) * ExactRatio(rescaling_, channel);
  }

  std::optional<Real> Bound(size_t channel) {
    if (scales_ != nullptr && !(IsOrdinaryScale(InputScale()) && IsOrdinaryScale(OutputScale()) &&
                                IsOrdinaryScale(KernelScale(channel)))) {
      return std::nullopt;
    }
    const int64_t terms = op_.height.kernel * op_.width.kernel * op_.input_channels / op_.groups;
    const Real largest_sum =
        terms * Reach(RangeOf(op_.x.dtype()), ValueAt(op_.input_zero_point, 0)) *
        Reach(RangeOf(op_.w.dtype()), Parameter(op_.kernel_zero_point, channel));
    const Real ratio = Abs(ExactRatio(rescaling_, channel));
    const Real bias = Abs(BiasInSteps(channel));
    const Real rounding = RoundingError(arithmetic_.requantize.rounding);
    // In float32 the sum and the bias can cancel, so errors are relative to each, not to the
    // result.
    if (arithmetic_.pipeline == A::Pipeline::kFloat) {
      if (terms >= (1 << 22)) return std::nullopt;
      return rounding + Gamma(terms + 6) * (largest_sum * ratio + bias);
    }
    const Real reach = Reach(op_.output.range, ZeroPoint()) + Abs(ZeroPoint());
    const Real float_steps = Gamma(10) * (reach + 2 * bias);
    if (arithmetic_.pipeline == A::Pipeline::kDequantizedSum) return rounding + float_steps;

    Steps steps;
    const Rescaler& rescaler = RescalerOf(channel, steps);
    const Real largest_input = ratio.is_zero() ? largest_sum : largest_sum + bias / ratio;
    std::optional<Real> bound = rescaler.ErrorBound(op_.output.range, largest_input);
    if (!bound || arithmetic_.pipeline == A::Pipeline::kInteger) return bound;
    const bool rounds_bias = arithmetic_.pipeline == A::Pipeline::kRoundedFloatBias;
    const Real bias_rounding = rounds_bias ? ratio / 2 : 0;
    const Real gain = AtLeast(Abs(rescaler.multiplier()) / ratio, 1) * (1 + Gamma(2));
    return *bound + gain * (float_steps + bias_rounding);
  }

  const ConvOp& op_;
  A arithmetic_;
  const Rescaling& rescaling_;
  const ScaleRatio* scales_;  // Null for a multiplier and shift.
  Sums sums_;
  RatioCheck ratio_check_;
  PerEntry<Rescaler> rescalers_;
  std::optional<FloatConvolution> float_sums_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeEvaluator(const ConvOp& op, const A& arithmetic) {
  if (!op.rescaling) return std::make_unique<RawConv>(op, arithmetic);
  return std::make_unique<RequantizedConv>(op, arithmetic);
}

}  // namespace qverify::reference
