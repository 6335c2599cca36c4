// The values of an operator with weights. The operands come first; the scales are then fitted to
// their sums, and the bias moves one sum of each channel onto a tie.
#include <algorithm>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/patterns.h"
#include "properties/operators/shared/ratios.h"
#include "properties/operators/shared/scaled_inputs.h"
#include "properties/operators/weighted/parts.h"
#include "reference/fast/accumulators.h"

namespace qverify::generators {
namespace {

using Pipeline = ConvArithmetic::Pipeline;

enum class Spread : uint8_t {
  kWhole,     // The type's whole range.
  kSmall,     // Next to the zero point: small sums, large ratios and many ties.
  kEnds,      // Only the ends of the range, so that products are extreme.
  kFarthest,  // Nearly all at the end farthest from the zero point, so that sums are too.
};

int64_t DrawCode(Dice& dice, Spread spread, IntRange codes, int64_t zero_point) {
  if (spread == Spread::kSmall) return Clamped(zero_point + dice.Offset(3), codes);
  if (spread == Spread::kWhole || dice.Chance(1, 8)) return dice.In(codes);
  if (spread == Spread::kEnds) return dice.OneOf({codes.min, codes.max});
  return codes.max - zero_point >= zero_point - codes.min ? codes.max : codes.min;
}

// Keeps the outline's fact of whether any of them is not zero.
std::vector<int64_t> FillKernelZeroPoints(Dice& dice, const WeightedOp& op, Tensors& inputs) {
  if (op.kernel_zero_point.IntAt(0) == 0) return {0};
  const Codes codes = {op.w.dtype(), RangeOf(op.w.dtype())};
  std::vector<int64_t> values = FillZeroPoints(dice, "kernel_zero_point", codes, 50, inputs);
  if (std::ranges::all_of(values, [](int64_t value) { return value == 0; })) values.back() = 1;
  SetInts(inputs, "kernel_zero_point", values);
  return values;
}

// Sums of 16-bit operands soon leave int32. Returns how far from its zero point a weight may lie.
int64_t WeightRadius(const WeightedOp& op, Spread spread, int64_t sum_limit) {
  // Terms of both signs mostly cancel.
  const int64_t adding_up = spread == Spread::kFarthest ? op.terms : 1 + op.terms / 8;
  return std::max<int64_t>((sum_limit >> Bits(op.x.dtype())) / adding_up, 1);
}

void FillOperands(Dice& dice, const Operation& operation, const ConvArithmetic& arithmetic,
                  int64_t sum_limit, Spread spread, Tensors& inputs) {
  const WeightedOp& op = *PartOf<WeightedOp>(operation);
  const IntRange x_codes = RangeOf(op.x.dtype());
  const int64_t x_zero =
      FillZeroPoints(dice, "input_zero_point", {op.x.dtype(), x_codes}, 35, inputs).front();
  const std::vector<int64_t> w_zeros = FillKernelZeroPoints(dice, op, inputs);
  const bool past_limits = dice.Chance(1, 12);
  const bool int16 = arithmetic.difference == ConvArithmetic::Difference::kInt16 && !past_limits;
  const IntRange differences = int16 ? RangeOf(DType::kInt16) : kInt32Range;
  const int64_t radius = past_limits ? INT32_MAX : WeightRadius(op, spread, sum_limit);
  const IntRange w_differences = ClampedRange({-radius, radius}, differences);

  Dice elements = dice.Fork();
  std::vector<int64_t> x(op.x.size());
  const IntRange x_range = ClampedRange(Less(differences, -x_zero), x_codes);
  for (int64_t& code : x) code = DrawCode(elements, spread, x_range, x_zero);
  std::vector<int64_t> w;
  w.reserve(op.w.size());
  const std::vector<size_t> channels = WeightChannels(operation);
  for (const size_t channel : channels) {
    const int64_t zero = At(w_zeros, channel);
    const IntRange range = ClampedRange(Less(w_differences, -zero), RangeOf(op.w.dtype()));
    w.push_back(DrawCode(elements, spread, range, zero));
  }
  const std::vector<bool> x_blanks = DrawBlanks(
      dice,
      ParameterEntries(op.x.shape(), {Granularity::kAxis, std::min<size_t>(op.x.rank() - 1, 1)}));
  const std::vector<bool> w_blanks = DrawBlanks(dice, channels);
  // A short cut for a stored 0 is wrong unless the zero point is 0 too.
  const bool stored_zero = dice.Chance(1, 3) && Bits(op.x.dtype()) + Bits(op.w.dtype()) <= 16;
  for (size_t i = 0; i < x.size(); ++i) {
    if (x_blanks[i]) x[i] = stored_zero ? 0 : x_zero;
  }
  for (size_t i = 0; i < w.size(); ++i) {
    if (w_blanks[i]) w[i] = stored_zero ? 0 : At(w_zeros, channels[i]);
  }
  SetInts(inputs, "x", x);
  SetInts(inputs, "w", w);
}

// The sums of one output channel, without bias.
struct Sums {
  IntRange range = {INT64_MAX, INT64_MIN};
  int64_t pivot = 0;  // One of them, at which the bias aims.
};

std::vector<Sums> SumsOf(Dice& dice, const Case& conv) {
  const WeightedOp& op = *PartOf<WeightedOp>(conv.operation());
  const std::vector<int64_t> accumulators = reference::Accumulators(conv.operation());
  const std::vector<size_t> channels = OutputChannels(conv);
  std::vector<Sums> sums(static_cast<size_t>(op.output_channels));
  std::vector<int> seen(sums.size());
  Dice elements = dice.Fork();
  for (size_t i = 0; i < accumulators.size(); ++i) {
    Sums& own = sums[channels[i]];
    own.range = {std::min(own.range.min, accumulators[i]),
                 std::max(own.range.max, accumulators[i])};
    // Each sum of the channel is equally likely to be the last that is taken.
    if (elements.Chance(1, ++seen[channels[i]])) own.pivot = accumulators[i];
  }
  return sums;
}

// The totals of the pivot and a bias for which all of the channel's totals lie in `totals`. If the
// sums are too far apart for that, those that keep them about central.
IntRange PivotWindow(const Sums& sums, IntRange totals) {
  const int64_t low = SaturatingSum(totals.min, sums.pivot - sums.range.min);
  const int64_t high = SaturatingSum(totals.max, sums.pivot - sums.range.max);
  return ClampedRange({std::min(low, high), std::max(low, high)}, totals);
}

void SetIntegerBias(std::vector<int64_t> biases, Tensors& inputs) {
  const Tensor& outline = inputs.at("bias");
  biases.resize(outline.size());
  for (int64_t& bias : biases) bias = Clamped(bias, RangeOf(outline.dtype()));
  SetInts(inputs, "bias", biases);
}

// Raw sums mostly stay within qmin and qmax, and at times just reach or pass one of them.
void FillRawBias(Dice& dice, const WeightedOp& op, const std::vector<Sums>& sums, Tensors& inputs) {
  const bool on_edges = dice.Chance(1, 6);
  Dice entries = dice.Fork();
  std::vector<int64_t> biases;
  for (const Sums& own : sums) {
    const IntRange window = PivotWindow(own, op.output.range);
    int64_t total = DrawWithin(entries, window);
    if (on_edges) {
      const int64_t end = entries.OneOf({window.min, window.max});
      total = SaturatingSum(end, entries.Offset(1));
    }
    biases.push_back(SaturatingSum(total, -own.pivot));
  }
  SetIntegerBias(biases, inputs);
}

// Cuts into the raw sums that there are, since bounds drawn blindly miss them or swallow them all.
void FitRawClamp(Dice& dice, const WeightedOp& op, const std::vector<Sums>& sums, CaseData& data) {
  const IntRange type = RangeOf(op.output.dtype);
  if (op.output.range == type) return;
  IntRange all = sums.front().range;
  for (const Sums& own : sums)
    all = {std::min(all.min, own.range.min), std::max(all.max, own.range.max)};
  const int64_t quarter = (all.max - all.min) / 4;
  if (op.output.range.min != type.min)
    data.attrs["qmin"] = Clamped(all.min + dice.Between(0, quarter), type);
  if (op.output.range.max != type.max)
    data.attrs["qmax"] = Clamped(all.max - dice.Between(0, quarter), type);
}

// Ratios that spread the sums over the levels. With `bias_bits`, they leave room for a bias of
// that length instead: all sums of a channel then crowd around one tie of a large accumulator.
std::vector<int> DrawExponents(Dice& dice, const WeightedOp& op, const std::vector<Sums>& sums,
                               int bias_bits) {
  const bool per_channel = std::get<ScaleRatio>(op.rescaling->ratio).kernel.rank() > 0;
  // With a long bias, a few levels are enough, and so the longest shifts are reached.
  const bool longest_shifts = bias_bits > 0 && dice.Chance(1, 3);
  const int slack =
      longest_shifts ? static_cast<int>(dice.Between(3, 8)) : dice.OneOf({0, 0, 0, 0, 1, 1, 2, -1});
  // A ratio of 1 or more leaves little to round.
  const int highest = dice.Chance(1, 6) ? 8 : -1;
  Dice entries = dice.Fork();
  std::vector<int> exponents;
  for (const Sums& own : sums) {
    const auto peak = static_cast<double>(std::max({-own.range.min, own.range.max, int64_t{1}}));
    const double room = (Width(op.output.range) + 1) / 2;
    const int fitting = Exponent(room / std::max(peak, PowerOfTwo(bias_bits))) - slack;
    exponents.push_back(std::min(fitting, highest) - (per_channel && entries.Chance(1, 3) ? 1 : 0));
  }
  if (per_channel) return exponents;
  return {*std::ranges::min_element(exponents)};
}

// A real bias near `whole` units: that itself, a tie of its own rounding, or what makes the pivot's
// total an exact tie.
double DrawBiasUnits(Dice& dice, int64_t whole, int64_t pivot, double ratio) {
  const auto units = static_cast<double>(whole);
  if (ratio == 0 || dice.Chance(1, 2)) return units + dice.OneOf({0.0, 0.5, -0.5, 0.25});
  const double total = units + static_cast<double>(pivot);
  return (Nearest(total * ratio - 0.5) + 0.5) / ratio - static_cast<double>(pivot);
}

void SetFloatBias(Dice& dice, const std::vector<int64_t>& biases, const std::vector<Sums>& sums,
                  const std::vector<double>& ratios, Tensors& inputs) {
  const double input_scale = inputs.at("input_scale").FloatAt(0);
  const std::vector<double> kernel_scales = inputs.at("kernel_scale").Floats();
  std::vector<double> reals(inputs.at("bias").size());
  for (size_t i = 0; i < reals.size(); ++i) {
    const double units = DrawBiasUnits(dice, biases[i], sums[i].pivot, At(ratios, i));
    const double real =
        DrawNeighbour(dice, DType::kFloat32, units * input_scale * At(kernel_scales, i));
    reals[i] = Representable(DType::kFloat32, real);
  }
  SetFloats(inputs, "bias", reals);
}

void FillRequantization(Dice& dice, const WeightedOp& op, const ConvArithmetic& arithmetic,
                        const std::vector<Sums>& sums, int bias_bits, Tensors& inputs) {
  const bool float_bias = op.bias && IsFloat(op.bias->dtype());
  const bool any_order =
      arithmetic.pipeline == Pipeline::kFloat && arithmetic.order == ConvArithmetic::Order::kAny;
  const int64_t zero_point =
      FillZeroPoints(dice, "output_zero_point", op.output, op.bias ? 30 : 75, inputs).front();
  RatioWishes wishes = {DrawExponents(dice, op, sums, bias_bits)};
  wishes.allow_multiplier = arithmetic.pipeline == Pipeline::kInteger && !float_bias;
  wishes.long_totals = bias_bits >= 31;
  wishes.exact_products = any_order && !dice.Chance(1, 4);
  const std::vector<double> ratios = FillRatios(dice, arithmetic.requantize, wishes, inputs);
  if (!op.bias) return;

  Dice entries = dice.Fork();
  std::vector<int64_t> biases;
  for (size_t i = 0; i < sums.size(); ++i) {
    const double ratio = At(ratios, i);
    IntRange defined = DefinedInputs(arithmetic.requantize, ratio);
    if (op.bias->dtype() != DType::kInt64) defined = ClampedRange(defined, kInt32Range);
    const IntRange unclamped = InputsReaching(Less(op.output.range, zero_point), ratio, defined);
    const IntRange window = PivotWindow(sums[i], unclamped);
    // At an end of the window, the channel's extreme total is the last that is defined or
    // unclamped.
    const int64_t total = entries.Chance(1, 10)
                              ? entries.OneOf({window.min, window.max})
                              : DrawTie(entries, arithmetic.requantize, ratio, window);
    biases.push_back(SaturatingSum(total, -sums[i].pivot));
  }
  if (float_bias) {
    SetFloatBias(entries, biases, sums, ratios, inputs);
  } else {
    SetIntegerBias(biases, inputs);
  }
}

// The largest sum that is defined.
int64_t SumLimit(const WeightedOp& op, const ConvArithmetic& arithmetic) {
  if (!op.rescaling) return RangeOf(op.output.dtype).max;
  if (arithmetic.pipeline != Pipeline::kInteger) return INT32_MAX;
  return DefinedInputs(arithmetic.requantize, 0.25).max;
}

}  // namespace

CaseData FillWeighted(Dice& dice, const Case& outline, const Arithmetic& any_arithmetic) {
  using enum Spread;
  const WeightedOp& op = *PartOf<WeightedOp>(outline.operation());
  const WeightedArithmetic arithmetic = WeightedArithmeticOf(any_arithmetic);
  const int64_t sum_limit = SumLimit(op, arithmetic);
  int bias_bits = 0;
  if (op.rescaling && op.bias && dice.Chance(1, 5)) {
    const bool wide = op.bias->dtype() == DType::kInt64 && sum_limit > INT32_MAX;
    // Only the longest totals show a multiplier's last bit.
    const int longest = wide ? 47 : 31;
    bias_bits = dice.Chance(1, 2) ? static_cast<int>(dice.Between(22, longest)) : longest;
  }
  const int small = op.rescaling ? (bias_bits > 0 ? 40 : 6) : 1;
  const bool is_deep = op.terms > 1000;
  const auto spread =
      dice.Pick<Spread>({{10, kWhole}, {small, kSmall}, {3, kEnds}, {is_deep ? 20 : 2, kFarthest}});

  CaseData data = outline.data();
  FillOperands(dice, outline.operation(), arithmetic, sum_limit, spread, data.inputs);
  const std::vector<Sums> sums = SumsOf(dice, Case(data));
  if (op.rescaling) {
    FillRequantization(dice, op, arithmetic, sums, bias_bits, data.inputs);
  } else if (op.bias) {
    FillRawBias(dice, op, sums, data.inputs);
  } else {
    FitRawClamp(dice, op, sums, data);
  }
  return data;
}

}  // namespace qverify::generators
