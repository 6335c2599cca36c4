#include "properties/judge/observation.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace qverify {
namespace {

std::string WantedText(const ExpectedTensor& expected, size_t index) {
  if (expected.allowed[index] == Allowed::kExact) return expected.value.TextAt(index);
  return fmt::format("from {} to {}", expected.low.TextAt(index), expected.high.TextAt(index));
}

// For integer outputs, such as ", all by +1".
std::string DifferencesText(const Observation& failure) {
  std::vector<double> differences;
  for (const Mismatch& mismatch : failure.judgement.mismatches) {
    const Tensor& expected = failure.Expected(mismatch.output).value;
    if (IsFloat(expected.dtype()) || expected.dtype() == DType::kInt64) return "";
    const Tensor& actual = failure.reply.outputs.at(mismatch.output);
    differences.push_back(actual.FloatAt(mismatch.index) - expected.FloatAt(mismatch.index));
  }
  const auto [least, greatest] = std::ranges::minmax(differences);
  if (least == greatest) return fmt::format(", all by {:+}", least);
  return fmt::format(", by {:+} to {:+}", least, greatest);
}

}  // namespace

const ExpectedTensor& Observation::Expected(const std::string& output) const {
  return *std::ranges::find(expected(), output, &ExpectedTensor::name);
}

FailureKind KindOfFailure(const Reply& reply) {
  using Kind = Reply::Kind;
  if (reply.kind == Kind::kError) return FailureKind::kError;
  if (reply.kind == Kind::kCrash) return FailureKind::kCrash;
  if (reply.kind == Kind::kHang) return FailureKind::kHang;
  if (reply.kind == Kind::kMalformed) return FailureKind::kMalformed;
  if (reply.kind == Kind::kInconsistent) return FailureKind::kInconsistent;
  return reply.kind == Kind::kMemory ? FailureKind::kMemory : FailureKind::kWrong;
}

std::string DescribeFailure(const Observation& failure) {
  const std::vector<Mismatch>& mismatches = failure.judgement.mismatches;
  if (mismatches.empty()) return failure.judgement.reason;
  // A block's wrong scale comes before the codes that follow from it.
  const std::string& output =
      (failure.input.scales_blocks() ? mismatches.back() : mismatches.front()).output;
  const Mismatch& first = *std::ranges::find(mismatches, output, &Mismatch::output);
  const ExpectedTensor& expected = failure.Expected(first.output);
  const Shape& shape = expected.value.shape();
  std::string element = fmt::format("{}{} is {}, but should be {}", first.output,
                                    shape.empty() ? "" : ShapeText(Coordinates(shape, first.index)),
                                    failure.reply.outputs.at(first.output).TextAt(first.index),
                                    WantedText(expected, first.index));
  if (failure.judgement.elements.total() == 1) return element;
  if (mismatches.size() == 1) {
    return fmt::format("{}; of {} elements, only that one differs", element,
                       failure.judgement.elements.total());
  }
  return fmt::format("{}; {}{}", element, failure.judgement.reason, DifferencesText(failure));
}

Counterexample AsCounterexample(const Failure& failure, const Observation& seen) {
  Counterexample found = {.failure = failure,
                          .input = seen.input.data(),
                          .actual = seen.reply.outputs,
                          .diagnosis = {DescribeFailure(seen) + "."},
                          .log = seen.reply.log};
  for (const ExpectedTensor& output : seen.expected())
    found.expected.emplace(output.name, output.value);
  return found;
}

size_t CostOf(const Reply& reply) {
  const FailureKind kind = KindOfFailure(reply);
  if (kind == FailureKind::kHang) return 100;
  if (kind == FailureKind::kMemory) return 2;
  return kind == FailureKind::kWrong || kind == FailureKind::kError ? 1 : 20;
}

size_t CostOf(const Case& input) {
  constexpr size_t kElementsOfACall = 16384;
  size_t elements = ElementCount(input.outputs().front().shape);
  for (const auto& entry : input.data().inputs) elements = std::max(elements, entry.second.size());
  return std::max<size_t>(elements / kElementsOfACall, 1);
}

}  // namespace qverify
