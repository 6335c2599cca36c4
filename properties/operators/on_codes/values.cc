// The values of an operator on codes. The data comes first, and the reference then says which
// output scale suits it.

#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/parameters.h"
#include "properties/operators/on_codes/parts.h"
#include "reference/inspect.h"

namespace qverify::generators {
namespace {

// The exact results of those output elements, in steps, before the zero point and the rounding.
std::vector<double> RealResults(const CaseData& data, const std::vector<size_t>& elements) {
  static const ProfilePtr kExact = BuiltinProfile("exact");
  std::vector<double> results;
  for (const reference::StepValues& steps : reference::WorkingsOf(Case(data), *kExact, elements)) {
    const auto found = steps.find("t");
    results.push_back(found != steps.end() && std::isfinite(found->second) ? found->second : 0);
  }
  return results;
}

std::vector<size_t> DrawElements(Dice& dice, const CaseData& data, size_t most) {
  const size_t all = ElementCount(Case(data).outputs().front().shape);
  Dice places = dice.Fork();
  std::vector<size_t> elements(std::min(all, most));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = all <= most ? i : places.Index(all);
  return elements;
}

void SetScale(CaseData& data, std::string_view name, double value) {
  SetFloats(data.inputs, name, {Representable(data.inputs.find(name)->second.dtype(), value)});
}

// Powers of two and short decimals make exact ties, and real models have long significands.
double DrawInputScale(Dice& dice, const CodesOp& op, UsualOutput usual, bool is_nonlinear) {
  // tanh levels off twice as soon as the others.
  const int bits = Bits(op.x.dtype()) + (usual == UsualOutput::kSignedUnitRange ? 1 : 0);
  const int64_t exponent =
      is_nonlinear && !dice.Chance(1, 8) ? dice.Between(0, 4) - bits : dice.Between(-12, 2);
  return DrawAnySignificand(dice) * PowerOfTwo(static_cast<int>(exponent));
}

std::vector<int64_t> DrawDataCodes(Dice& dice, const CodesOp& op, IntRange wanted,
                                   int64_t zero_point) {
  enum class Kind : uint8_t { kAny, kInTurn, kNearZero, kNearAnother, kEnds };
  using enum Kind;
  const auto kind =
      dice.Pick<Kind>({{10, kAny}, {3, kInTurn}, {3, kNearZero}, {4, kNearAnother}, {2, kEnds}});
  const IntRange all = RangeOf(op.x.dtype());
  const int64_t centre = kind == kNearZero ? zero_point : DrawWithin(dice, wanted);
  const int64_t radius = dice.OneOf({1, 3, 12, 40});
  Dice elements = dice.Fork();
  std::vector<int64_t> codes(op.x.size());
  for (int64_t i = 0; i < std::ssize(codes); ++i) {
    const IntRange range = elements.Chance(1, 12) ? all : wanted;
    if (kind == kAny) codes[i] = elements.In(range);
    if (kind == kInTurn)
      codes[i] = wanted.min + (centre - wanted.min + i) % (wanted.max - wanted.min + 1);
    if (kind == kNearZero || kind == kNearAnother)
      codes[i] = Clamped(centre + elements.Offset(radius), range);
    if (kind == kEnds) codes[i] = DrawEdge(elements, range);
  }
  return codes;
}

// The secant method moves the input's scale until one output lies on a tie.
void AimInputScale(Dice& dice, CaseData& data) {
  const std::vector<size_t> element = DrawElements(dice, data, 1);
  if (element.empty()) return;
  const auto now = [&] {
    return std::pair(data.inputs.at("input_scale").FloatAt(0), RealResults(data, element)[0]);
  };
  const double start = now().first;
  auto [scale, result] = now();
  const double tie = std::floor(result) + 0.5;
  double next = scale * (1 + 0x1p-7);
  for (int round = 0; round < 5; ++round) {
    SetScale(data, "input_scale", next);
    const auto [moved, moved_result] = now();
    if (moved_result == result) return;
    next = moved + (tie - moved_result) * (moved - scale) / (moved_result - result);
    if (!(next > start / 2 && next < start * 2)) return SetScale(data, "input_scale", start);
    scale = moved;
    result = moved_result;
  }
}

}  // namespace

void FitOutputScale(Dice& dice, double base, CaseData& data) {
  constexpr size_t kSampledOutputs = 24;
  const DType scale_type = data.inputs.at("output_scale").dtype();
  SetScale(data, "output_scale", 1);
  const std::vector<double> results = RealResults(data, DrawElements(dice, data, kSampledOutputs));
  const Case sample(data);
  const Tensor* zero_point = sample.Find("output_zero_point");
  const IntRange levels = Less(ClampedRange(kInt32Range, sample.levels()),
                               zero_point != nullptr ? zero_point->IntAt(0) : 0);
  // The side with little room is let go.
  const double least_room = Width(levels) / 16 + 1;
  double least = 0;
  for (const double result : results) {
    const auto room = static_cast<double>(result < 0 ? -levels.min : levels.max);
    least = std::max(least, std::fabs(result) / std::max(room, least_room));
  }
  if (!(base > 0 && base < 0x1p200)) base = 1;
  const double factor = dice.Chance(1, 2) ? DrawSignificand(dice, dice.OneOf({1, 1, 2, 3}))
                                          : DrawAnySignificand(dice);
  double scale = dice.Chance(1, 3) ? base / factor : base * factor;
  const int slack =
      dice.Chance(1, 16) ? static_cast<int>(dice.Between(2, 20)) : dice.OneOf({1, 1, 1, 0, 2});
  // Ratios above 2 leave little to round.
  if (least == 0 || (least < base / 2 && !dice.Chance(1, 4))) least = base / 2;
  scale *= PowerOfTwo(std::clamp(Exponent(least / scale) + slack, -200, 200));
  const double aimed = results.empty() ? 0 : std::fabs(results[dice.Index(results.size())]);
  if (aimed / scale >= 2 && dice.Chance(1, 2))
    scale = DrawNeighbour(dice, scale_type,
                          Representable(scale_type, aimed / (std::floor(aimed / scale) + 0.5)));
  SetScale(data, "output_scale", scale);
}

CaseData FillOnCodes(Dice& dice, const Case& outline, UsualOutput usual, bool is_nonlinear) {
  const CodesOp& op = *PartOf<CodesOp>(outline.operation());
  CaseData data = outline.data();
  const bool is_as_input = op.has_same_parameters();
  const bool is_unit =
      usual >= UsualOutput::kUnitRange &&
      UnitRange(op.output.dtype, usual == UsualOutput::kSignedUnitRange).IsOutputOf(op);
  const IntRange all = RangeOf(op.x.dtype());
  const IntRange wanted = is_as_input ? op.output.range : all;
  const int64_t zero_point =
      FillZeroPoints(dice, "input_zero_point", {op.x.dtype(), wanted}, 50, data.inputs)[0];
  SetScale(data, "input_scale", DrawInputScale(dice, op, usual, is_nonlinear));
  if (dice.Chance(1, 24)) FillScales(dice, "input_scale", DType::kFloat32, data.inputs);
  SetInts(data.inputs, "x", DrawDataCodes(dice, op, wanted, zero_point));
  if (is_as_input) {
    data.inputs["output_scale"] = data.inputs["input_scale"];
    if (data.inputs.contains("input_zero_point"))
      data.inputs["output_zero_point"] = data.inputs["input_zero_point"];
  } else if (!is_unit) {
    FillZeroPoints(dice, "output_zero_point", op.output, 60, data.inputs);
    FitOutputScale(dice, data.inputs["input_scale"].FloatAt(0), data);
  } else if (dice.Chance(2, 3)) {
    AimInputScale(dice, data);
  }
  return data;
}

}  // namespace qverify::generators
