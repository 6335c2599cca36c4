#include "properties/generators/intermediates.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/judge/knob_change.h"
#include "reference/inspect.h"

namespace qverify {
namespace {

using namespace generators;
using reference::StepValues;

constexpr size_t kMostElementsAimed = 24;

// An input of which each chosen entry moves one element of the output, and no other chosen one.
// Every step is then nearly a linear function of that entry.
struct Lever {
  std::string_view input;
  std::vector<size_t> entries;
  std::vector<size_t> elements;  // One for each entry.
};

std::optional<Lever> DrawLever(const Case& input, Dice& dice) {
  const Shape& output = input.outputs().front().shape;
  const std::optional<size_t> channel_axis = input.channel_axis();
  Lever lever = {channel_axis ? input.op().NameOf(Role::kBias) : input.op().data_name()};
  const Tensor* tensor = input.Find(lever.input);
  if (tensor == nullptr || tensor->size() == 0 || (!channel_axis && tensor->shape() != output))
    return std::nullopt;
  const std::vector<size_t> channels = ParameterEntries(
      output, {channel_axis && tensor->rank() > 0 ? Granularity::kAxis : Granularity::kTensor,
               channel_axis.value_or(0)});
  for (size_t draw = 0; draw < kMostElementsAimed; ++draw) {
    const size_t element = dice.Index(channels.size());
    const size_t entry = channel_axis ? channels[element] : element;
    if (std::ranges::count(lever.entries, entry) > 0) continue;
    lever.entries.push_back(entry);
    lever.elements.push_back(element);
  }
  return lever;
}

// The values of the lever's entries, and the working that each gives.
struct Position {
  Case input;
  std::vector<double> values;
  std::vector<StepValues> workings;
};

std::optional<Position> Move(CaseData data, const Profile& profile, const Lever& lever,
                             std::vector<double> values) {
  Tensor& tensor = data.inputs.find(lever.input)->second;
  const DType dtype = tensor.dtype();
  std::vector<uint64_t> patterns(tensor.size());
  for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = tensor.BitsAt(i);
  for (size_t i = 0; i < values.size(); ++i) {
    patterns[lever.entries[i]] =
        IsFloat(dtype) ? EncodeFloat(dtype, Representable(dtype, values[i]))
                       : static_cast<uint64_t>(Clamped(Saturated(values[i]), RangeOf(dtype)));
  }
  tensor = Tensor::OfBits(dtype, tensor.shape(), patterns);
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.FloatAt(lever.entries[i]);
  std::optional<Case> input = Case::IfValid(std::move(data));
  if (!input || !TakesCase(profile, *input)) return std::nullopt;
  std::vector<StepValues> workings = reference::WorkingsOf(*input, profile, lever.elements);
  return Position{*std::move(input), std::move(values), std::move(workings)};
}

// How far a step of entry `i` lies higher in `to` than in `from`. 0 unless that is finite.
double Rise(const Position& from, const Position& to, size_t i, std::string_view step) {
  if (!from.workings[i].contains(step) || !to.workings[i].contains(step)) return 0;
  const double rise = to.workings[i].at(step) - from.workings[i].at(step);
  return std::isfinite(rise) ? rise : 0;
}

// Two positions far apart, from which the slope of each step follows.
std::optional<std::pair<Position, Position>> Span(const CaseData& data, const Profile& profile,
                                                  const Lever& lever) {
  const DType dtype = data.inputs.find(lever.input)->second.dtype();
  const double far = IsFloat(dtype) ? 1024 : 0x1p30;
  std::optional<Position> low = Move(data, profile, lever, std::vector(lever.entries.size(), 0.0));
  std::optional<Position> high = Move(data, profile, lever, std::vector(lever.entries.size(), far));
  if (!low || !high) return std::nullopt;
  return std::pair(*std::move(low), *std::move(high));
}

// With the usual small ratios, no code gives a level near the edge. This raises the data's scale
// by the power of two that lets one do so.
void BringWithinReach(double edge, double reach, CaseData& data) {
  const Operator& op = OperatorNamed(data.op);
  const auto scale = data.inputs.find(op.NameOf(Role::kScale, op.data_name()));
  if (scale == data.inputs.end() || reach == 0 || reach >= edge) return;
  const double factor = PowerOfTwo(std::min(Exponent(edge / reach) + 2, 60));
  std::vector<double> scales = scale->second.Floats();
  for (double& value : scales) value = Representable(scale->second.dtype(), value * factor);
  SetFloats(data.inputs, scale->first, scales);
}

struct Target {
  std::string_view step;
  double value = 0;
  double slope = 0;  // 0 if no step depends on the entry.
};

// On the edge, or as far to either side as a zero point could carry it.
Target DrawTarget(Dice& dice, double edge, const Position& low, const Position& high, size_t i) {
  std::vector<Target> steps;
  for (const auto& step : low.workings[i]) {
    const double rise = Rise(low, high, i, step.first);
    if (rise != 0) steps.push_back({step.first, 0, rise / (high.values[i] - low.values[i])});
  }
  if (steps.empty()) return {};
  Target target = steps[dice.Index(steps.size())];
  const auto offset = static_cast<double>(dice.Offset(dice.Chance(1, 2) ? 1 : 100));
  target.value = dice.OneOf({edge, -edge}) + offset;
  return target;
}

}  // namespace

std::optional<Case> WithStepsAtEdges(const Case& input, const Profile& profile, Dice& dice) {
  const std::optional<Lever> lever = DrawLever(input, dice);
  if (!lever) return std::nullopt;
  const double edge = PowerOfTwo(dice.OneOf({7, 8, 15, 15, 15, 16, 24, 24, 31, 31, 31, 32}));
  CaseData data = input.data();
  auto span = Span(data, profile, *lever);
  if (span && !IsFloat(input.Find(lever->input)->dtype()) && dice.Chance(2, 3)) {
    BringWithinReach(edge, std::fabs(Rise(span->first, span->second, 0, "level")), data);
    span = Span(data, profile, *lever);
  }
  if (!span) return std::nullopt;

  std::vector<Target> targets(lever->entries.size());
  for (size_t i = 0; i < targets.size(); ++i)
    targets[i] = DrawTarget(dice, edge, span->first, span->second, i);
  // Newton's method. The second round makes up for the rounding in the slopes.
  std::optional<Position> position = std::move(span->first);
  for (int round = 0; round < 2 && position; ++round) {
    std::vector<double> values = position->values;
    for (size_t i = 0; i < targets.size(); ++i) {
      const auto now = position->workings[i].find(targets[i].step);
      if (now == position->workings[i].end() || !std::isfinite(now->second)) continue;
      values[i] += (targets[i].value - now->second) / targets[i].slope;
    }
    position = Move(data, profile, *lever, std::move(values));
  }
  return position ? std::optional(std::move(position->input)) : std::nullopt;
}

}  // namespace qverify
