#include "properties/judge/waiver.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/numbers/float_bits.h"
#include "reference/inspect.h"

namespace qverify {
namespace {

double IntDistance(int64_t a, int64_t b) {
  return static_cast<double>(static_cast<uint64_t>(std::max(a, b)) -
                             static_cast<uint64_t>(std::min(a, b)));
}

// On a grid, each of the two values is itself rounded, which must not count as part of a step.
double RealDistance(DType dtype, double want, double got, std::optional<double> step) {
  const double largest = std::max(std::fabs(want), std::fabs(got));
  if (!std::isfinite(want) || !std::isfinite(got)) return std::numeric_limits<double>::infinity();
  if (IsSmallFloat(dtype)) {
    const auto rank = [dtype](double value) {
      return std::copysign(static_cast<double>(EncodeFloat(dtype, std::fabs(value))), value);
    };
    return std::fabs(rank(got) - rank(want));
  }
  if (!step || !(*step > 0)) {
    // Above the largest float is infinity, so its step is the one below it.
    const double size = std::fabs(want);
    const double above = Neighbour(dtype, size, 1);
    return std::fabs(got - want) /
           (std::isfinite(above) ? above - size : size - Neighbour(dtype, size, -1));
  }
  const double steps = std::fabs(got - want) / *step;
  const double last_place = (largest - Neighbour(dtype, largest, -1)) / *step;
  const double whole = std::round(steps);
  return whole >= 1 && std::fabs(steps - whole) <= last_place ? whole : steps;
}

// An arithmetic that leaves a wrong element undefined does not vouch for it.
bool PassesUnder(const std::optional<Expectation>& other, const Observation& failure) {
  if (!other) return false;
  const Judgement judgement = Judge(*other, failure.reply.outputs);
  if (judgement.verdict != CaseVerdict::kPassed) return false;
  return std::ranges::none_of(failure.judgement.mismatches, [&](const Mismatch& wrong) {
    const auto output = std::ranges::find(other->outputs, wrong.output, &ExpectedTensor::name);
    return output->allowed[wrong.index] == Allowed::kUndefined;
  });
}

}  // namespace

bool Waiver::Excuses(const Reply& failure) const {
  return is_for_known_bug() &&
         std::ranges::count(std::get<KnownBug>(allowed), KindOfFailure(failure)) > 0;
}

bool Waiver::Allows(const Observation& failure) const {
  if (is_for_known_bug()) return Excuses(failure.reply);
  if (failure.judgement.mismatches.empty()) return false;
  if (const auto* steps = std::get_if<Steps>(&allowed)) return StepsOff(failure) <= steps->most;
  if (const auto* profile = std::get_if<ProfilePtr>(&allowed)) {
    return PassesUnder(TryExpect(failure.input, **profile), failure);
  }
  const auto& changes = std::get<std::vector<KnobChange>>(allowed);
  return PassesUnder(TryExpect(failure.input, *failure.profile, changes), failure);
}

double StepsOff(const Observation& failure) {
  const ExpectedTensor& first = failure.expected().front();
  std::vector<reference::ElementView> views;
  if (IsFloat(first.value.dtype()))
    views = reference::Inspect(failure.input, *failure.profile, first.value);
  double worst = 0;
  for (const auto& [output, index] : failure.judgement.mismatches) {
    const ExpectedTensor& expected = failure.Expected(output);
    const Tensor& got = failure.reply.outputs.at(output);
    if (!IsFloat(got.dtype())) {
      const bool is_low = got.IntAt(index) < expected.low.IntAt(index);
      worst = std::max(worst, IntDistance((is_low ? expected.low : expected.high).IntAt(index),
                                          got.IntAt(index)));
      continue;
    }
    const bool is_low = got.FloatAt(index) < expected.low.FloatAt(index);
    const double nearest = (is_low ? expected.low : expected.high).FloatAt(index);
    const std::optional<double> step = output == first.name ? views[index].step : std::nullopt;
    worst = std::max(worst, RealDistance(got.dtype(), nearest, got.FloatAt(index), step));
  }
  return worst;
}

}  // namespace qverify
