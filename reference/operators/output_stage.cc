#include "reference/operators/output_stage.h"

#include "core/knobs.h"
#include "reference/parameters.h"

namespace qverify::reference {

using A = WeightedArithmetic;
using R = RequantizeArithmetic;

bool HasRealBias(const WeightedOp& op) { return op.bias && IsFloat(op.bias->dtype()); }

Real Bias(const WeightedOp& op, size_t channel) {
  return op.bias ? Parameter(*op.bias, channel) : 0;
}

OutputStage::OutputStage(const WeightedOp& op, const A& arithmetic)
    : op_(op),
      arithmetic_(arithmetic),
      rescaling_(*op.rescaling),
      scales_(std::get_if<ScaleRatio>(&rescaling_.ratio)),
      ratio_check_(arithmetic.requantize, arithmetic.product, rescaling_, op.output_channels),
      alike_channels_(FirstAlikeEntries(rescaling_, op.output_channels)) {}

std::string_view OutputStage::Refusal() const {
  const R& requantize = arithmetic_.requantize;
  const bool is_integer = arithmetic_.pipeline == A::Pipeline::kInteger;
  const bool is_exact =
      arithmetic_.product == A::Product::kExact && requantize.ratio == R::Ratio::kExact &&
      requantize.multiplier == R::Multiplier::kRatio && requantize.steps == R::Steps::kSingle &&
      arithmetic_.precision == A::Precision::kExact;
  if (scales_ == nullptr && (!is_integer || HasRealBias(op_))) {
    return "multiplier and shift need a fixed-point arithmetic and an integer bias";
  }
  if (HasRealBias(op_) && is_integer && !is_exact) {
    return "this arithmetic cannot take a float32 bias";
  }
  return RescalingRefusal(requantize, rescaling_);
}

Real OutputStage::Code(const Real& a, size_t channel, Steps& steps) {
  if (arithmetic_.pipeline != A::Pipeline::kInteger) steps.Require(IsInt32(a), "A fits int32");
  const Real level = QuantizesRealSum(arithmetic_) ? DequantizedSumLevel(a, channel, steps)
                                                   : RequantizedLevel(a, channel, steps);
  return steps.NoteClamp("y", level, op_.output.range);
}

Real OutputStage::RealResult(const Real& a, size_t channel) const {
  return Clamp(a * ExactRatio(rescaling_, channel) + RealOffset(channel), op_.output.range);
}

Real OutputStage::KernelScale(size_t channel) const { return Parameter(scales_->kernel, channel); }

const Rescaler& OutputStage::RescalerOf(size_t channel, Steps& steps) {
  return rescalers_.Get(alike_channels_[channel], steps, [&](Steps& own) {
    return Rescaler(arithmetic_.requantize, arithmetic_.product, rescaling_, channel, own);
  });
}

Real OutputStage::RealBias(size_t channel, Steps& steps) const {
  const Real bias = steps.Note("bias", Bias(op_, channel));
  const bool is_real = HasRealBias(op_) || !op_.bias;
  return steps.Note("b", is_real ? bias : F32(F32(bias) * Product(channel)),
                    "a float32 bias as it is, else f32(f32(bias) * f32(si * sk))");
}

Real OutputStage::RequantizedLevel(const Real& a, size_t channel, Steps& steps) {
  ratio_check_.Require(steps);
  const Rescaler& rescaler = RescalerOf(channel, steps);
  if (arithmetic_.pipeline == A::Pipeline::kFusedFloatBias) {
    const Real b = RealBias(channel, steps);
    if (arithmetic_.bias == A::Bias::kDivided)
      return rescaler.Level(
          steps.Note("v", F32(F32(b / Product(channel)) + F32(a)), "f32(f32(b / p) + f32(A))"),
          steps);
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
  if (arithmetic_.precision == A::Precision::kExact) return rescaler.Level(v, steps);
  const Real t = steps.Note("t", F64(v * rescaler.multiplier()), "f64(v * multiplier)");
  return OffsetLevel(arithmetic_.requantize, t, ZeroPoint(), steps);
}

Real OutputStage::IntegerBias(size_t channel, Steps& steps) const {
  if (arithmetic_.pipeline == A::Pipeline::kInteger) return steps.Note("bias", Bias(op_, channel));
  const Real b = RealBias(channel, steps);
  const bool divides = arithmetic_.bias == A::Bias::kDivided;
  const Real units = F32(divides ? b / Product(channel) : b * F32(1 / Product(channel)));
  Real bias = steps.Note("bias", Round(units, Mode::kEven),
                         divides ? "even(f32(b / p))" : "even(f32(b * f32(1 / p)))");
  steps.Require(IsInt32(bias), "the rounded bias fits int32");
  return bias;
}

void OutputStage::NoteScales(size_t channel, Steps& steps) const {
  if (!steps.recording()) return;
  steps.Note("z", ZeroPoint());
  steps.Note("si", InputScale());
  steps.Note("sk", KernelScale(channel));
  steps.Note("so", OutputScale());
}

Real OutputStage::RealSum(const Real& a, size_t channel, Steps& steps) const {
  if (arithmetic_.pipeline == A::Pipeline::kScaledSum) {
    return steps.Note("sum", F32(F32(F32(a) * InputScale()) * KernelScale(channel)),
                      "f32(f32(f32(A) * si) * sk)");
  }
  const Real sk = KernelScale(channel);
  const Real p = arithmetic_.pipeline == A::Pipeline::kFoldedSum
                     ? steps.Note("p", F32(InputScale() * sk), "f32(si * sk)")
                     : steps.Note("p", F32(F32(1 / F32(1 / InputScale())) * sk),
                                  "f32(f32(1 / f32(1 / si)) * sk)");
  return steps.Note("sum", F32(F32(a) * p), "f32(f32(A) * p)");
}

Real OutputStage::DequantizedSumLevel(const Real& a, size_t channel, Steps& steps) const {
  NoteScales(channel, steps);
  ratio_check_.Require(steps);
  const Real sum = RealSum(a, channel, steps);
  const Real b = RealBias(channel, steps);
  const Real y = steps.Note("Y", F32(sum + b), "f32(sum + b)");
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

Real OutputStage::QuantizedSum(const Real& sum, const Real& b, Steps& steps) const {
  const Real y = steps.Note("Y", F32(sum + b), "f32(sum + b)");
  const Real t = steps.Note("t", F32(y / OutputScale()), "f32(Y / so)");
  return steps.NoteClamp("y", OffsetLevel(arithmetic_.requantize, t, ZeroPoint(), steps),
                         op_.output.range);
}

Real OutputStage::BiasInSteps(size_t channel) const {
  if (HasRealBias(op_)) return Bias(op_, channel) / OutputScale();
  return Bias(op_, channel) * ExactRatio(rescaling_, channel);
}

std::optional<ErrorSources> OutputStage::ErrorBound(size_t channel, const Real& largest_sum) {
  if (scales_ != nullptr && !(IsOrdinaryScale(InputScale()) && IsOrdinaryScale(OutputScale()) &&
                              IsOrdinaryScale(KernelScale(channel)))) {
    return std::nullopt;
  }
  const Real ratio = Abs(ExactRatio(rescaling_, channel));
  const Real bias = Abs(BiasInSteps(channel));
  const Real rounding = RoundingError(arithmetic_.requantize.rounding);

  // In float32 the sum and the bias can cancel, so errors are relative to each, not to the result.
  if (arithmetic_.pipeline == A::Pipeline::kFloat) {
    if (op_.terms >= (1 << 22)) return std::nullopt;
    return ErrorSources{.rounding = rounding,
                        .float_steps = Gamma(op_.terms + 6) * (largest_sum * ratio + bias)};
  }
  const Real reach = Reach(op_.output.range, ZeroPoint()) + Abs(ZeroPoint());
  const Real float_steps = Gamma(10) * (reach + 2 * bias);
  if (QuantizesRealSum(arithmetic_)) {
    return ErrorSources{.rounding = rounding, .float_steps = float_steps};
  }

  Steps steps;
  const Rescaler& rescaler = RescalerOf(channel, steps);
  const Real largest_input = ratio.is_zero() ? largest_sum : largest_sum + bias / ratio;
  std::optional<ErrorSources> error = rescaler.ErrorBound(op_.output.range, largest_input);
  if (error && arithmetic_.precision == A::Precision::kFloat64)
    error->float_steps = Gamma(1, kFloat64) * (reach + 1);
  if (!error || arithmetic_.pipeline == A::Pipeline::kInteger) return error;
  const Real gain = AtLeast(Abs(rescaler.multiplier()) / ratio, 1) * (1 + Gamma(2));
  error->float_steps = error->float_steps + gain * float_steps;
  if (arithmetic_.pipeline == A::Pipeline::kRoundedFloatBias) error->bias = gain * ratio / 2;
  return error;
}

}  // namespace qverify::reference
