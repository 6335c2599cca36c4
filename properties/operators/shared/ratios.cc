#include "properties/operators/shared/ratios.h"

#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/patterns.h"

namespace qverify::generators {
namespace {

using Multiplier = RequantizeArithmetic::Multiplier;

// How the significands of the scales relate.
enum class Style : uint8_t {
  kPowers,         // Ties are exact, and as common as they can be.
  kShort,          // Ratios such as 1/6: exact ties, which the multiplier's last bit then decides.
  kDyadic,         // The ratio is exact, but may be too long for a multiplier.
  kCancelling,     // A short ratio of long scales, on which a rounded product or reciprocal shows.
  kNearPower,      // Just under a power of two, so that the multiplier may round up to it.
  kMultiplierTie,  // On a tie of the multiplier's own rounding, so that the ratio's last bit shows.
  kQuotientTie,    // So near such a tie that only the rounding to float64 puts it there.
  kAny,
};

double DrawShort(Dice& dice) { return DrawSignificand(dice, static_cast<int>(dice.Between(1, 4))); }

// One scale is solved for, entry by entry. `partner` multiplies it, and `opposite` divides it.
struct Significands {
  double partner = 1;
  double opposite = 1;
};

Significands DrawSignificands(Dice& dice, Style style, bool has_partner) {
  Significands drawn;
  if (style == Style::kPowers) return drawn;
  if (style == Style::kQuotientTie) return {1, DrawSignificand(dice, 24)};
  if (style == Style::kNearPower) return {has_partner ? 1 + 0x1p-23 : 1, 1};
  if (has_partner)
    drawn.partner = style == Style::kShort ? DrawShort(dice) : DrawAnySignificand(dice);
  if (style == Style::kShort) drawn.opposite = DrawShort(dice);
  if (style == Style::kAny) drawn.opposite = DrawAnySignificand(dice);
  if (style == Style::kMultiplierTie) {
    // A product of 32 bits over a power of two is a tie of a 31-bit multiplier.
    if (has_partner) drawn.partner = DrawSignificand(dice, 16);
    if (dice.Chance(1, 2)) drawn.opposite = DrawSignificand(dice, 24);
  }
  if (style == Style::kCancelling) {
    drawn.opposite = DrawSignificand(dice, 24);
    if (has_partner) drawn.partner = drawn.opposite;
  }
  return drawn;
}

// For an odd b of 24 bits, the a with b / 2 < a < b and a * 2^32 = +-1 (mod b). Then a / b * 2^32
// is within 2^-23 of an odd number, which is a tie of a 31-bit multiplier.
double NumeratorNearTie(double denominator) {
  const auto b = static_cast<int64_t>(denominator * 0x1p23) | 1;
  int64_t a = 1;
  for (int halvings = 0; halvings < 32; ++halvings) a = (a % 2 == 0 ? a : a + b) / 2;
  return static_cast<double>(std::max(a, b - a)) * 0x1p-23;
}

double DrawSolvedSignificand(Dice& dice, Style style, const Significands& others) {
  switch (style) {
    case Style::kPowers:
      return 1;
    case Style::kShort:
      return DrawShort(dice);
    case Style::kCancelling:
      return DrawShort(dice) * others.opposite / others.partner;
    case Style::kNearPower:
      return 1 - PowerOfTwo(-dice.OneOf({23, 23, 24, 16, 17}));
    case Style::kMultiplierTie:
      return DrawSignificand(dice, dice.OneOf({16, 17}));
    case Style::kQuotientTie:
      return NumeratorNearTie(others.opposite);
    case Style::kDyadic:
    case Style::kAny:
      break;
  }
  return DrawAnySignificand(dice);
}

// The nearest ratio that a short multiplier must round from a tie.
double MultiplierTieNear(Multiplier multiplier, double ratio) {
  if (multiplier != Multiplier::kQ8 && multiplier != Multiplier::kQ15) return ratio;
  const double unit = PowerOfTwo(multiplier == Multiplier::kQ8 ? -8 : Exponent(ratio) - 14);
  return (Nearest(ratio / unit - 0.5) + 0.5) * unit;
}

// The exponents of the ratios that are defined, and that give more than 0 or saturation.
IntRange UsefulExponents(const RatioLimits& limits) {
  const int lowest = limits.at_least.value_or(-66);
  const int highest = std::min(limits.below.value_or(34), limits.at_most.value_or(34)) - 1;
  return {std::clamp(lowest, -120, 120), std::clamp(std::max(lowest, highest), -120, 120)};
}

// A limit of the arithmetic, or a shift at which fixed-point code changes course.
int64_t DrawEdgeExponent(Dice& dice, IntRange useful) {
  if (dice.Chance(1, 2)) return Clamped(dice.OneOf({-1, 0, -2, -31, -32, -33, 29, 30}), useful);
  const int64_t outward = dice.Chance(1, 5) ? 1 : 0;
  return dice.OneOf({useful.min - outward, useful.max + outward});
}

// The size of a scale that is not solved for. Only the ratio should matter, until it overflows.
double DrawSize(Dice& dice) {
  if (!dice.Chance(1, 24)) return PowerOfTwo(-static_cast<int>(dice.Between(0, 8)));
  return PowerOfTwo(dice.OneOf({-40, 40, -62, 62, -100, 100, -126, -127}));
}

double SetAll(Tensors& inputs, std::string_view name, double value) {
  const Tensor& tensor = inputs.find(name)->second;
  const double stored = Representable(tensor.dtype(), value);
  SetFloats(inputs, name, std::vector(tensor.size(), stored));
  return stored;
}

// Gives each entry of the output scale a value of its own, and keeps the ratios nearly as they are.
void SpreadOutputScales(Dice& dice, Tensors& inputs) {
  const DType dtype = inputs.at("output_scale").dtype();
  std::vector<double> above = inputs.at("input_scale").Floats();
  std::vector<double> below = inputs.at("output_scale").Floats();
  for (size_t i = 0; i < below.size(); ++i) {
    const double factor = dice.OneOf({1.0, 2.0, 0.5, 3.0, 0.25, 0.625});
    above[i] = Representable(inputs.at("input_scale").dtype(), above[i] * factor);
    below[i] = Representable(dtype, below[i] * factor);
  }
  SetFloats(inputs, "input_scale", above);
  SetFloats(inputs, "output_scale", below);
}

// The scale that carries the differences between entries.
std::string_view SolvedScale(const Tensors& inputs) {
  if (inputs.contains("kernel_scale")) return "kernel_scale";
  const bool only_output = inputs.at("input_scale").rank() < inputs.at("output_scale").rank();
  return only_output ? "output_scale" : "input_scale";
}

// The ratio is solved * partner / opposite, or if `inverted`, opposite / solved.
struct Equation {
  Style style = Style::kPowers;
  Significands significands;
  double partner = 1;
  double opposite = 1;
  bool inverted = false;
};

// Fills the scales that are not solved for.
Equation FillOtherScales(Dice& dice, const RatioWishes& wishes, Tensors& inputs) {
  using enum Style;
  const bool has_partner = inputs.contains("kernel_scale");
  Equation equation = {.inverted = SolvedScale(inputs) == "output_scale"};
  // Only a long total shows the last bit of a multiplier.
  const int last_bit = wishes.long_totals ? 4 : 1;
  equation.style = dice.Pick<Style>({{5, kPowers},
                                     {5, kShort},
                                     {3, kDyadic},
                                     {2, kCancelling},
                                     {last_bit, kNearPower},
                                     {3 * last_bit, kMultiplierTie},
                                     {2 * last_bit, kQuotientTie},
                                     {7, kAny}});
  equation.significands =
      DrawSignificands(dice, equation.style, has_partner && !wishes.exact_products);
  if (wishes.exact_products) equation.style = kPowers;
  // Two negative scales make a positive ratio.
  const double sign = dice.Chance(1, 40) ? -1 : 1;
  const double size = DrawSize(dice);
  equation.opposite = SetAll(inputs, equation.inverted ? "input_scale" : "output_scale",
                             sign * equation.significands.opposite * size);
  if (has_partner) {
    const double partner_size = dice.Chance(1, 2) ? size : DrawSize(dice);
    equation.partner = SetAll(inputs, "input_scale", equation.significands.partner * partner_size);
  }
  return equation;
}

// A scale that gives a ratio from 2^exponent to twice that.
double Solve(Dice& dice, const Equation& equation, Multiplier multiplier, int exponent) {
  const double significand = DrawSolvedSignificand(dice, equation.style, equation.significands);
  const double unscaled = equation.inverted ? equation.opposite / significand
                                            : significand * equation.partner / equation.opposite;
  double factor = (unscaled < 0 ? -1 : 1) * PowerOfTwo(exponent - Exponent(unscaled));
  if (equation.style == Style::kMultiplierTie) {
    factor *= MultiplierTieNear(multiplier, unscaled * factor) / (unscaled * factor);
  }
  return equation.inverted ? significand / factor : significand * factor;
}

void FillScalesOfRatios(Dice& dice, const RequantizeArithmetic& arithmetic,
                        const RatioWishes& wishes, Tensors& inputs) {
  const std::string_view solved = SolvedScale(inputs);
  const Equation equation = FillOtherScales(dice, wishes, inputs);
  const bool negative = arithmetic.multiplier == Multiplier::kRatio && dice.Chance(1, 30);
  const IntRange useful = UsefulExponents(arithmetic.ratio_limits);
  const bool on_edges = dice.Chance(1, 14);
  Dice entries = dice.Fork();
  const Tensor& outline = inputs.find(solved)->second;
  std::vector<double> scales(outline.size());
  // The reference works out a multiplier for each distinct scale, which takes long.
  constexpr size_t kMostDistinctScales = 600;
  for (size_t i = 0; i < scales.size(); ++i) {
    if (i >= kMostDistinctScales) {
      scales[i] = scales[entries.Index(kMostDistinctScales)];
      continue;
    }
    const bool on_edge = on_edges && (scales.size() == 1 || entries.Chance(1, 3));
    const int64_t exponent =
        on_edge ? DrawEdgeExponent(entries, useful) : Clamped(At(wishes.exponents, i), useful);
    const double scale =
        Solve(entries, equation, arithmetic.multiplier, static_cast<int>(exponent));
    scales[i] = Representable(outline.dtype(), negative ? -scale : scale);
    if (on_edge && !equation.inverted && entries.Chance(1, 10)) scales[i] = 0;
  }
  RepeatAtTimes(entries, scales);
  SetFloats(inputs, solved, scales);
  if (solved == "input_scale" && inputs.at("output_scale").rank() > 0)
    SpreadOutputScales(entries, inputs);
}

// Replaces the scales by multipliers and shifts, some of which no scales would give.
void UseMultipliers(Dice& dice, std::vector<double>& ratios, Tensors& inputs) {
  const Tensor solved = inputs.find(SolvedScale(inputs))->second;
  Dice entries = dice.Fork();
  std::vector<int64_t> multipliers(solved.size());
  std::vector<int64_t> shifts(solved.size());
  for (size_t i = 0; i < solved.size(); ++i) {
    const int unnormalized = entries.Chance(1, 8) ? static_cast<int>(entries.Between(1, 30)) : 0;
    const int shift = std::clamp(Exponent(ratios[i]) + 1 + unnormalized, -64, 64);
    const int64_t nearest = Saturated(std::fabs(ratios[i]) * PowerOfTwo(31 - shift));
    // 2^15 is a tie of the multiplier's top 16 bits.
    const int64_t nudge = entries.OneOf({0, 0, 0, 0, 0, 1, -1, 1 << 15, (1 << 15) - 1, 1 << 30});
    multipliers[i] = Clamped(SaturatingSum(nearest, nudge), {0, INT32_MAX});
    shifts[i] = shift;
    ratios[i] = static_cast<double>(multipliers[i]) * PowerOfTwo(shift - 31);
  }
  for (const char* name : {"input_scale", "kernel_scale", "output_scale"}) inputs.erase(name);
  inputs["multiplier"] = Tensor::OfInts(DType::kInt32, solved.shape(), multipliers);
  inputs["shift"] = Tensor::OfInts(DType::kInt32, solved.shape(), shifts);
}

// The ratio of each entry of the scales, or one for all.
std::vector<double> RatiosOf(const Tensors& inputs) {
  const std::vector<double> input = inputs.at("input_scale").Floats();
  const std::vector<double> output = inputs.at("output_scale").Floats();
  const auto found = inputs.find("kernel_scale");
  const std::vector<double> kernel =
      found != inputs.end() ? found->second.Floats() : std::vector{1.0};
  if (input.empty() || output.empty()) return {1};
  std::vector<double> ratios(std::max({input.size(), kernel.size(), output.size()}));
  for (size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] = At(input, i) * At(kernel, i) / At(output, i);
  }
  return ratios;
}

// The largest shift to the left (1) or to the right (-1) of any ratio m * 2^(shift - 31).
int64_t LargestShift(const Case& input, int direction) {
  if (const Tensor* shifts = input.Find("shift")) {
    int64_t largest = 0;
    for (const int64_t shift : shifts->Ints()) largest = std::max(largest, direction * shift);
    return largest;
  }
  if (input.Find("output_scale") == nullptr || input.Find("input_scale") == nullptr) return 0;
  int largest = 0;
  for (const double ratio : RatiosOf(input.data().inputs)) {
    if (ratio != 0) largest = std::max(largest, direction * (Exponent(ratio) + 1));
  }
  return largest;
}

}  // namespace

std::vector<double> FillRatios(Dice& dice, const RequantizeArithmetic& arithmetic,
                               const RatioWishes& wishes, Tensors& inputs) {
  const bool fixed_point =
      wishes.allow_multiplier && arithmetic.steps != RequantizeArithmetic::Steps::kFloat32;
  const bool multipliers = fixed_point && dice.Chance(arithmetic.HasQ31Form() ? 4 : 1, 24);
  FillScalesOfRatios(dice, arithmetic, wishes, inputs);
  std::vector<double> ratios = RatiosOf(inputs);
  if (multipliers) UseMultipliers(dice, ratios, inputs);
  return ratios;
}

Traits RatioTraits() {
  using enum Trait::Kind;
  const auto form = [](const Case& input) {
    return input.Find("multiplier") == nullptr ? "scales" : "multiplier";
  };
  Trait ratio_form = WordTrait("ratio_form", kValues, {"scales", "multiplier"}, {"scales"}, form);
  ratio_form.on_request = "multiplier";
  return {ratio_form,
          NumberTrait("left_shift", kValues, {0, 9}, {},
                      [](const Case& input) { return LargestShift(input, 1); }),
          NumberTrait("right_shift", kValues, {0, 33}, {},
                      [](const Case& input) { return LargestShift(input, -1); })};
}

}  // namespace qverify::generators
