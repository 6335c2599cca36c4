#include "properties/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/numbers/float_bits.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using Expected = std::vector<ExpectedTensor>;

Judgement Failed(std::string reason) { return {CaseVerdict::kFailed, std::move(reason)}; }
Judgement Skipped(std::string reason) { return {CaseVerdict::kSkipped, std::move(reason)}; }

std::vector<OutputSpec> SpecsOf(const Expected& expected) {
  std::vector<OutputSpec> specs;
  specs.reserve(expected.size());
  for (const ExpectedTensor& output : expected)
    specs.push_back({output.name, output.value.dtype(), output.value.shape()});
  return specs;
}

std::vector<Mismatch> Mismatches(const Expected& expected, const Tensors& outputs) {
  std::vector<Mismatch> mismatches;
  for (const ExpectedTensor& wanted : expected) {
    const Tensor& got = outputs.at(wanted.name);
    if (got == wanted.value) continue;
    for (size_t index = 0; index < got.size(); ++index) {
      if (!Allows(wanted, got, index)) mismatches.push_back({wanted.name, index});
    }
  }
  return mismatches;
}

using Count = size_t ElementCounts::*;

// The count that an element of the output with this number belongs to.
Count KindOf(const Expectation& expectation, size_t output, size_t index) {
  const ExpectedTensor& expected = expectation.outputs[output];
  const bool has_defect = !expectation.corrected.empty();
  const ExpectedTensor& corrected = has_defect ? expectation.corrected[output] : expected;
  const Allowed widest = std::max(expected.allowed[index], corrected.allowed[index]);
  if (widest == Allowed::kUndefined) return &ElementCounts::undefined;
  if (has_defect && !SameElement(expected.value, corrected.value, index))
    return &ElementCounts::either;
  return widest == Allowed::kEnclosed ? &ElementCounts::enclosed : &ElementCounts::exact;
}

ElementCounts CountElements(const Expectation& expectation) {
  ElementCounts counts;
  for (size_t output = 0; output < expectation.outputs.size(); ++output) {
    for (size_t index = 0; index < expectation.outputs[output].allowed.size(); ++index)
      ++(counts.*KindOf(expectation, output, index));
  }
  return counts;
}

}  // namespace

bool ChecksSomething(const Expectation& expectation) {
  const ElementCounts counts = CountElements(expectation);
  return counts.total() > counts.undefined;
}

bool IsWhollyDefined(const Expectation& expectation) {
  return CountElements(expectation).undefined == 0;
}

bool MayBeAsked(const Expectation& expectation) {
  return CountElements(expectation).undefined == expectation.under_nan_scales;
}

bool Allows(const AllowedElement& expected, const Tensor& got, size_t index) {
  if (expected.allowed == Allowed::kUndefined) return true;
  if (!IsFloat(got.dtype())) {
    const IntRange range = {static_cast<int64_t>(expected.low),
                            static_cast<int64_t>(expected.high)};
    return range.Contains(got.IntAt(index));
  }
  const auto value_of = [&](uint64_t bits) { return DecodeFloat(got.dtype(), bits); };
  if (expected.allowed == Allowed::kEnclosed)
    return value_of(expected.low) <= got.FloatAt(index) &&
           got.FloatAt(index) <= value_of(expected.high);
  return expected.value == got.BitsAt(index) ||
         (std::isnan(value_of(expected.value)) && std::isnan(got.FloatAt(index)));
}

bool Allows(const ExpectedTensor& expected, const Tensor& got, size_t index) {
  const auto word_of = [&](const Tensor& tensor) {
    return IsFloat(tensor.dtype()) ? tensor.BitsAt(index)
                                   : static_cast<uint64_t>(tensor.IntAt(index));
  };
  const Allowed allowed = expected.allowed[index];
  const uint64_t value = word_of(expected.value);
  if (allowed != Allowed::kEnclosed) return Allows({allowed, value, value, value}, got, index);
  return Allows({allowed, value, word_of(expected.low), word_of(expected.high)}, got, index);
}

std::optional<std::string> FormFault(const std::vector<OutputSpec>& wanted,
                                     const Tensors& outputs) {
  for (const OutputSpec& spec : wanted) {
    const auto found = outputs.find(spec.name);
    if (found == outputs.end()) return fmt::format("output {} is missing", spec.name);
    const Tensor& got = found->second;
    if (got.dtype() == spec.dtype && got.shape() == spec.shape) continue;
    return fmt::format("output {} is {} {}, but should be {} {}", spec.name, Name(got.dtype()),
                       ShapeText(got.shape()), Name(spec.dtype), ShapeText(spec.shape));
  }
  for (const auto& output : outputs) {
    if (std::ranges::count(wanted, output.first, &OutputSpec::name) > 0) continue;
    return fmt::format("there is an output {}, which this case does not have",
                       Quoted(output.first));
  }
  return std::nullopt;
}

Judgement NothingToCheck(const Expectation& expectation) {
  const ElementCounts counts = CountElements(expectation);
  Judgement judgement =
      Skipped(counts.total() == 0 ? "the outputs are empty"
                                  : "undefined: " + expectation.undefined_because);
  judgement.elements = counts;
  return judgement;
}

Judgement Judge(const Expectation& expectation, const Tensors& outputs) {
  if (const auto fault = FormFault(SpecsOf(expectation.outputs), outputs)) return Failed(*fault);
  Judgement judgement = {CaseVerdict::kPassed, "", CountElements(expectation)};
  const ElementCounts& counts = judgement.elements;
  if (counts.total() == counts.undefined) return NothingToCheck(expectation);

  judgement.mismatches = Mismatches(expectation.outputs, outputs);
  if (!expectation.corrected.empty()) {
    std::vector<Mismatch> from_corrected = Mismatches(expectation.corrected, outputs);
    judgement.defect_seen = judgement.mismatches.empty() && !from_corrected.empty();
    // A failure is described against whichever of the two is nearer.
    judgement.against_corrected = from_corrected.size() <= judgement.mismatches.size();
    if (judgement.against_corrected) judgement.mismatches = std::move(from_corrected);
  }
  if (!judgement.mismatches.empty()) {
    judgement.verdict = CaseVerdict::kFailed;
    judgement.reason =
        fmt::format("{} of {} elements differ", judgement.mismatches.size(), counts.total());
  }
  return judgement;
}

Judgement Waived(const Expectation& expectation, const Judgement& failure) {
  const Expected& outputs = expectation.outputs;
  ElementCounts counts = failure.elements;
  for (const Mismatch& wrong : failure.mismatches) {
    const auto output = std::ranges::find(outputs, wrong.output, &ExpectedTensor::name);
    --(counts.*KindOf(expectation, output - outputs.begin(), wrong.index));
    ++counts.waived;
  }
  return {CaseVerdict::kPassed, "", counts};
}

Judgement Judge(const Expectation& expectation, const Reply& reply) {
  if (reply.kind == Reply::Kind::kUnsupported) return Skipped("declined: " + reply.message);
  if (reply.kind == Reply::Kind::kError) return Failed("error: " + reply.message);
  if (reply.kind == Reply::Kind::kCrash) return Failed("crash: " + reply.message);
  if (reply.kind == Reply::Kind::kHang) return Failed("hang: " + reply.message);
  if (reply.kind == Reply::Kind::kMalformed) return Failed("malformed reply: " + reply.message);
  if (reply.kind == Reply::Kind::kMemory) return Failed("memory fault: " + reply.message);
  if (reply.kind == Reply::Kind::kInconsistent) return Failed(reply.message);
  return Judge(expectation, reply.outputs);
}

}  // namespace qverify
