#include "optimized/kernels/conv/epilogue.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "optimized/kernels/internal/multiplier.h"

namespace qverify::kernels::internal::conv {
namespace {

using Pipeline = ConvArithmetic::Pipeline;
using Requantize = RequantizeArithmetic;

constexpr IntRange kInt32 = RangeOf(DType::kInt32);
constexpr IntRange kInt64 = RangeOf(DType::kInt64);

size_t ChannelsOf(const ConvParams& params) {
  return static_cast<size_t>(params.geometry.output_channels);
}

bool HasFloatBias(const ConvParams& params) { return params.bias && IsFloat(params.bias->dtype); }

// 0 if there is no integer bias.
int64_t IntegerBias(const ConvParams& params, size_t channel) {
  if (!params.bias || HasFloatBias(params)) return 0;
  const size_t index = params.bias->size() == 1 ? 0 : channel;
  if (params.bias->dtype == DType::kInt32) return ElementOf<int32_t>(*params.bias, index);
  return ElementOf<int64_t>(*params.bias, index);
}

// p = f(input scale * kernel scale), the real value of a sum of 1.
float UnitOf(const ConvParams& params, size_t channel) {
  const auto& scales = std::get<ConvScales>(params.rescaling);
  return scales.input * ForChannel(scales.kernel, channel);
}

float RealBias(const ConvParams& params, size_t channel) {
  if (!params.bias) return 0;
  if (HasFloatBias(params)) {
    return ElementOf<float>(*params.bias, params.bias->size() == 1 ? 0 : channel);
  }
  return static_cast<float>(IntegerBias(params, channel)) * UnitOf(params, channel);
}

bool DividesBias(const ConvParams& params) {
  return params.bias_step == WeightedArithmetic::Bias::kDivided;
}

// even(f(b * f(1 / p))), or even(f(b / p)). Beyond int32 it is undefined, and any value will do.
int64_t RoundedBias(const ConvParams& params, size_t channel) {
  const float bias = RealBias(params, channel);
  const float unit = UnitOf(params, channel);
  const float rounded = std::nearbyint(DividesBias(params) ? bias / unit : bias * (1 / unit));
  return std::abs(rounded) <= 0x1p31F ? static_cast<int64_t>(rounded) : 0;
}

Status CheckOffered(const ConvParams& params) {
  const ConvArithmetic& arithmetic = params.arithmetic;
  if (std::holds_alternative<std::monostate>(params.rescaling)) {
    return HasFloatBias(params) ? Status::Unsupported("raw sums cannot take a float32 bias")
                                : Status();
  }
  if (arithmetic.pipeline == Pipeline::kFloat) {
    return Status::Unsupported("float-emulated convolution is left to the reference");
  }
  const bool has_scales = std::holds_alternative<ConvScales>(params.rescaling);
  if (arithmetic.pipeline != Pipeline::kInteger) {
    if (has_scales) return {};
    return Status::Unsupported("a float pipeline takes scales, not a multiplier and a shift");
  }
  const bool is_exact = params.precision == WeightedArithmetic::Precision::kExact &&
                        arithmetic.product == ConvArithmetic::Product::kExact &&
                        arithmetic.requantize.ratio == Requantize::Ratio::kExact &&
                        arithmetic.requantize.multiplier == Requantize::Multiplier::kRatio &&
                        arithmetic.requantize.steps == Requantize::Steps::kSingle;
  if (HasFloatBias(params) && !(is_exact && has_scales)) {
    return Status::Unsupported("the integer pipeline cannot take a float32 bias");
  }
  return {};
}

Result<std::vector<Multiplier>> DeriveMultipliers(const ConvParams& params) {
  const auto derive = [&](size_t channel) {
    const Requantize& arithmetic = params.arithmetic.requantize;
    if (const auto* given = std::get_if<ConvMultipliers>(&params.rescaling)) {
      return MultiplierOfFixedPoint(ForChannel(given->multiplier, channel),
                                    ForChannel(given->shift, channel), arithmetic);
    }
    const auto& scales = std::get<ConvScales>(params.rescaling);
    const double product =
        ScaleProduct(scales.input, ForChannel(scales.kernel, channel), params.arithmetic.product);
    return MultiplierOfScales(product, scales.output, arithmetic);
  };
  std::vector<Multiplier> multipliers;
  for (size_t channel = 0; channel < ChannelsOf(params); ++channel) {
    const Result<Multiplier> multiplier = derive(channel);
    if (!multiplier.ok()) return multiplier.status();
    multipliers.push_back(*multiplier);
  }
  return multipliers;
}

// For each channel, a range that holds every sum plus bias for which the arithmetic is defined.
std::vector<IntRange> BoundSums(const ConvParams& params, const CenteredWeights& weights,
                                const std::vector<int64_t>& bias) {
  const Requantize::InputLimit limit = params.arithmetic.requantize.input_limit;
  const bool defined_beyond_int32 =
      limit == Requantize::InputLimit::kInt48 || limit == Requantize::InputLimit::kNone;
  const IntRange defined = defined_beyond_int32 ? kInt64 : kInt32;
  const IntRange data = RangeOf(params.input_dtype);
  const int64_t farthest =
      std::max(data.max - params.input_zero_point, params.input_zero_point - data.min);

  std::vector<IntRange> bounds(bias.size(), defined);
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    if (!kInt32.Contains(bias[channel])) continue;
    const int64_t swing = farthest * weights.magnitudes[channel];
    bounds[channel] = {std::max(bias[channel] - swing, defined.min),
                       std::min(bias[channel] + swing, defined.max)};
  }
  return bounds;
}

IntRange ReachOf(const Epilogue& epilogue) {
  return {epilogue.range.min - epilogue.zero_point, epilogue.range.max - epilogue.zero_point};
}

// The next two switch to a faster Finish, but only if it is exact for every channel.

bool TryFixedPoint(const std::vector<Multiplier>& multipliers, const std::vector<IntRange>& sums,
                   Epilogue& epilogue) {
  decltype(Epilogue::fixed) fixed;
  bool must_clamp = false;
  for (size_t channel = 0; channel < sums.size(); ++channel) {
    const std::optional<FastFixedPoint> fast = AsFastFixedPoint(
        multipliers[channel], epilogue.arithmetic, sums[channel], ReachOf(epilogue));
    if (!fast) return false;
    must_clamp = must_clamp || sums[channel].min < -fast->limit || sums[channel].max > fast->limit;
    fixed.limit.push_back(fast->limit);
    fixed.left.push_back(fast->left);
    fixed.mantissa.push_back(fast->mantissa);
    fixed.bias.push_back(fast->bias);
    fixed.negative_bias.push_back(fast->negative_bias);
    fixed.right.push_back(fast->right);
  }
  epilogue.finish = must_clamp ? Finish::kClampedFixedPoint : Finish::kFixedPoint;
  epilogue.fixed = std::move(fixed);
  return true;
}

bool TryFloat32(const std::vector<Multiplier>& multipliers, const std::vector<IntRange>& sums,
                Epilogue& epilogue) {
  std::vector<float> factors;
  bool must_clamp = false;
  for (size_t channel = 0; channel < sums.size(); ++channel) {
    const std::optional<float> factor =
        AsFastFloat32(multipliers[channel], epilogue.arithmetic, sums[channel], ReachOf(epilogue));
    if (!factor) return false;
    factors.push_back(*factor);
    const auto largest = static_cast<float>(std::max(-sums[channel].min, sums[channel].max));
    must_clamp = must_clamp || largest * std::abs(*factor) > 0x1p30F;
  }
  epilogue.finish = must_clamp ? Finish::kClampedFloat32 : Finish::kFloat32;
  epilogue.real.factor = std::move(factors);
  return true;
}

void UseGeneral(const std::vector<Multiplier>& multipliers, Epilogue& epilogue) {
  epilogue.finish = Finish::kGeneral;
  for (const Multiplier& multiplier : multipliers) {
    epilogue.general.numerator.push_back(multiplier.numerator);
    epilogue.general.numerator_low.push_back(multiplier.numerator_low);
    epilogue.general.denominator.push_back(multiplier.denominator);
    epilogue.general.mantissa.push_back(multiplier.mantissa);
    epilogue.general.exponent.push_back(multiplier.exponent);
    epilogue.general.zero_point.push_back(epilogue.zero_point);
  }
}

// The sums and the multipliers must be doubles as they are, so that only their product rounds.
Status UseFloat64(const std::vector<Multiplier>& multipliers, const std::vector<IntRange>& sums,
                  Epilogue& epilogue) {
  const auto is_double = [](const Multiplier& m) {
    return m.denominator == 1 && m.numerator_low == 0;
  };
  const auto are_within = [&](IntRange limit) {
    return std::ranges::all_of(
        sums, [&](IntRange own) { return limit.Contains(own.min) && limit.Contains(own.max); });
  };
  const bool are_doubles = epilogue.arithmetic.input_limit != Requantize::InputLimit::kNone ||
                           are_within({-(int64_t{1} << 53), int64_t{1} << 53});
  if (!are_doubles || !std::ranges::all_of(multipliers, is_double))
    return Status::Unsupported("a float64 product needs a sum and a multiplier that are float64");
  UseGeneral(multipliers, epilogue);
  epilogue.finish = are_within(kInt32) ? Finish::kFloat64 : Finish::kWideFloat64;
  return {};
}

void UseRawSums(const ConvParams& params, Epilogue& epilogue) {
  if (params.output_dtype == DType::kInt32) {
    epilogue.finish = Finish::kRaw;
    return;
  }
  epilogue.arithmetic = {.multiplier = Requantize::Multiplier::kRatio};
  UseGeneral(std::vector<Multiplier>(ChannelsOf(params), {.numerator = 1}), epilogue);
}

void UseDequantizedSum(const ConvParams& params, Epilogue& epilogue) {
  const auto& scales = std::get<ConvScales>(params.rescaling);
  const Pipeline pipeline = params.arithmetic.pipeline;
  float input_scale = pipeline == Pipeline::kDequantizedSum ? 1 / (1 / scales.input) : scales.input;
  if (pipeline == Pipeline::kScaledSum)
    epilogue.real.first_scale = std::exchange(input_scale, 1.0F);
  epilogue.finish = Finish::kDequantizedSum;
  for (size_t channel = 0; channel < ChannelsOf(params); ++channel) {
    epilogue.real.factor.push_back(1 / scales.output);
    epilogue.real.bias.push_back(RealBias(params, channel));
    epilogue.real.unit.push_back(input_scale * ForChannel(scales.kernel, channel));
  }
}

void UseFusedFloatBias(const ConvParams& params, const std::vector<Multiplier>& multipliers,
                       Epilogue& epilogue) {
  epilogue.finish = Finish::kFusedFloatBias;
  for (size_t channel = 0; channel < ChannelsOf(params); ++channel) {
    epilogue.real.factor.push_back(static_cast<float>(multipliers[channel].numerator));
    const float unit = UnitOf(params, channel);
    epilogue.real.bias.push_back(RealBias(params, channel) / (DividesBias(params) ? unit : 1));
    epilogue.real.unit.push_back(DividesBias(params) ? 1 : 1 / unit);
  }
}

// round((A * input scale * kernel scale + b) / output scale), exactly.
void UseExactFloatBias(const ConvParams& params, const std::vector<Multiplier>& multipliers,
                       Epilogue& epilogue) {
  UseGeneral(multipliers, epilogue);
  for (size_t channel = 0; channel < ChannelsOf(params); ++channel) {
    epilogue.general.addend.push_back(RealBias(params, channel));
  }
}

// What is added to a sum while it is still an integer.
std::vector<int64_t> SumBiases(const ConvParams& params, Pipeline pipeline) {
  std::vector<int64_t> biases(ChannelsOf(params));
  for (size_t channel = 0; channel < biases.size(); ++channel) {
    if (pipeline == Pipeline::kInteger) biases[channel] = IntegerBias(params, channel);
    if (pipeline == Pipeline::kRoundedFloatBias) biases[channel] = RoundedBias(params, channel);
  }
  return biases;
}

template <class T>
void SpreadArray(const std::vector<size_t>& channels, std::vector<T>& values) {
  if (values.empty()) return;
  std::vector<T> spread(channels.size());
  std::ranges::transform(channels, spread.begin(), [&](size_t channel) { return values[channel]; });
  values = std::move(spread);
}

}  // namespace

void Epilogue::Spread(const std::vector<size_t>& channels) {
  const auto spread = [&](auto&... arrays) { (SpreadArray(channels, arrays), ...); };
  spread(bias, real.factor, real.bias, real.unit);
  spread(fixed.limit, fixed.left, fixed.mantissa, fixed.bias, fixed.negative_bias, fixed.right);
  spread(general.numerator, general.numerator_low, general.denominator, general.addend,
         general.mantissa, general.exponent, general.zero_point);
}

RequantizeLanes Epilogue::GeneralLanes(size_t slot) const {
  return {.offset = &bias[slot],
          .zero_point = &general.zero_point[slot],
          .numerator = &general.numerator[slot],
          .numerator_low = &general.numerator_low[slot],
          .denominator = &general.denominator[slot],
          .mantissa = &general.mantissa[slot],
          .exponent = &general.exponent[slot],
          .addend = general.addend.empty() ? nullptr : &general.addend[slot]};
}

Result<Epilogue> ChooseEpilogue(const ConvParams& params, const CenteredWeights& weights) {
  if (const Status status = CheckOffered(params); !status.ok()) return status;
  const bool is_raw = std::holds_alternative<std::monostate>(params.rescaling);
  const Pipeline pipeline = is_raw ? Pipeline::kInteger : params.arithmetic.pipeline;
  Epilogue epilogue = {.arithmetic = params.arithmetic.requantize,
                       .dtype = params.output_dtype,
                       .range = params.output_range.value_or(RangeOf(params.output_dtype)),
                       .zero_point = params.output_zero_point,
                       .bias = SumBiases(params, pipeline)};
  if (is_raw) {
    UseRawSums(params, epilogue);
    return epilogue;
  }
  if (QuantizesRealSum(params.arithmetic)) {
    UseDequantizedSum(params, epilogue);
    return epilogue;
  }

  const Result<std::vector<Multiplier>> multipliers = DeriveMultipliers(params);
  if (!multipliers.ok()) return multipliers.status();
  if (pipeline == Pipeline::kFusedFloatBias) {
    UseFusedFloatBias(params, *multipliers, epilogue);
  } else if (pipeline == Pipeline::kInteger && HasFloatBias(params)) {
    UseExactFloatBias(params, *multipliers, epilogue);
  } else if (params.precision == WeightedArithmetic::Precision::kFloat64) {
    const Status status =
        UseFloat64(*multipliers, BoundSums(params, weights, epilogue.bias), epilogue);
    if (!status.ok()) return status;
  } else {
    const std::vector<IntRange> sums = BoundSums(params, weights, epilogue.bias);
    const bool is_fast =
        TryFixedPoint(*multipliers, sums, epilogue) || TryFloat32(*multipliers, sums, epilogue);
    if (!is_fast) UseGeneral(*multipliers, epilogue);
  }
  return epilogue;
}

}  // namespace qverify::kernels::internal::conv
