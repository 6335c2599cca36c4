#include "properties/observation.h"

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
  return reply.kind == Kind::kMemory ? FailureKind::kMemory : FailureKind::kWrong;
}

std::string DescribeFailure(const Observation& failure) {
  const std::vector<Mismatch>& mismatches = failure.judgement.mismatches;
  if (mismatches.empty()) return failure.judgement.reason;
  const Mismatch& first = mismatches.front();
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

size_t CostOf(const Reply& reply) {
  const FailureKind kind = KindOfFailure(reply);
  if (kind == FailureKind::kHang) return 100;
  if (kind == FailureKind::kMemory) return 4;
  return kind == FailureKind::kCrash || kind == FailureKind::kMalformed ? 20 : 1;
}

}  // namespace qverify
