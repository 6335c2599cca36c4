#include "properties/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/axes.h"
#include "core/operator.h"
#include "reference/reference.h"

namespace qverify {
namespace {

const ExpectedTensor& ExpectedOf(const Observation& failure, const Mismatch& mismatch) {
  const Expectation& expectation = failure.expectation;
  const auto& expected =
      failure.judgement.against_corrected ? expectation.corrected : expectation.outputs;
  return *std::ranges::find(expected, mismatch.output, &ExpectedTensor::name);
}

std::string AllowedText(const ExpectedTensor& expected, size_t index) {
  if (expected.allowed[index] == Allowed::kExact) return expected.value.TextAt(index);
  return fmt::format("from {} to {}", expected.low.TextAt(index), expected.high.TextAt(index));
}

// For integer outputs, such as ", all by +1".
std::string DifferencesText(const Observation& failure) {
  std::vector<double> differences;
  for (const Mismatch& mismatch : failure.judgement.mismatches) {
    const Tensor& expected = ExpectedOf(failure, mismatch).value;
    if (IsFloat(expected.dtype()) || expected.dtype() == DType::kInt64) return "";
    const Tensor& actual = failure.reply.outputs.at(mismatch.output);
    differences.push_back(actual.FloatAt(mismatch.index) - expected.FloatAt(mismatch.index));
  }
  const auto [least, greatest] = std::ranges::minmax(differences);
  if (least == greatest) return fmt::format(", all by {:+}", least);
  return fmt::format(", by {:+} to {:+}", least, greatest);
}

// Whether the observation passes with one axis changed, and for a reason: an arithmetic that
// merely leaves the wrong elements undefined explains nothing.
bool PassesWithAxis(const Observation& observation, const Profile& profile, size_t axis,
                    size_t value) {
  Choice choice = *profile.Choose(observation.input);
  if (choice.defect && observation.judgement.against_corrected) {
    choice = {choice.defect->arithmetic, choice.defect->body};
  }
  *AxesOf(choice.arithmetic)[axis].index = static_cast<uint8_t>(value);
  if (choice.body) *AxesOf(choice.body->arithmetic)[axis].index = static_cast<uint8_t>(value);
  if (!Conflict(choice.arithmetic).empty()) return false;
  if (choice.body && !Conflict(choice.body->arithmetic).empty()) return false;

  const Profile changed = {
      .rules = {{observation.input.data().op, {}, {choice.arithmetic, choice.body}}}};
  const auto expected = reference::Expect(observation.input, changed);
  const auto* expectation = std::get_if<Expectation>(&expected);
  if (expectation == nullptr) return false;
  const Judgement judgement = Judge(*expectation, observation.reply);
  const ElementCounts& before = observation.judgement.elements;
  return judgement.verdict == CaseVerdict::kPassed &&
         judgement.elements.undefined <= before.undefined &&
         judgement.elements.enclosed <= before.enclosed;
}

}  // namespace

std::string DescribeFailure(const Observation& failure) {
  const std::vector<Mismatch>& mismatches = failure.judgement.mismatches;
  if (mismatches.empty()) return failure.judgement.reason;
  const Mismatch& first = mismatches.front();
  const ExpectedTensor& expected = ExpectedOf(failure, first);
  const Shape& shape = expected.value.shape();
  std::string element = fmt::format("{}{} is {}, but should be {}", first.output,
                                    shape.empty() ? "" : ShapeText(Coordinates(shape, first.index)),
                                    failure.reply.outputs.at(first.output).TextAt(first.index),
                                    AllowedText(expected, first.index));
  if (failure.judgement.elements.total() == 1) return element;
  if (mismatches.size() == 1) {
    return fmt::format("{}; of {} elements, only that one differs", element,
                       failure.judgement.elements.total());
  }
  return fmt::format("{}; {}{}", element, failure.judgement.reason, DifferencesText(failure));
}

std::vector<std::string> ExplainingAxes(const std::vector<Observation>& observations,
                                        const Profile& profile) {
  Arithmetic arithmetic = observations.front().input.op().default_arithmetic;
  const std::vector<Axis> axes = AxesOf(arithmetic);
  std::vector<std::string> found;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    for (size_t value = 0; value < axes[axis].choices.size(); ++value) {
      const auto passes = [&](const Observation& observation) {
        return PassesWithAxis(observation, profile, axis, value);
      };
      if (!std::ranges::all_of(observations, passes)) continue;
      found.push_back(fmt::format("{} = {}", axes[axis].name, axes[axis].choices[value]));
    }
  }
  return found;
}

}  // namespace qverify
