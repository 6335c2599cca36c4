#include "properties/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/text.h"

namespace qverify {
namespace {

using Expected = std::vector<ExpectedTensor>;

Judgement Failed(std::string reason) { return {CaseVerdict::kFailed, std::move(reason)}; }
Judgement Skipped(std::string reason) { return {CaseVerdict::kSkipped, std::move(reason)}; }

// Whatever is wrong with the names, types or shapes of the outputs.
std::optional<std::string> FormFault(const Expected& expected, const Tensors& outputs) {
  for (const ExpectedTensor& wanted : expected) {
    const auto found = outputs.find(wanted.name);
    if (found == outputs.end()) return fmt::format("output {} is missing", wanted.name);
    const Tensor& got = found->second;
    if (got.dtype() == wanted.value.dtype() && got.shape() == wanted.value.shape()) continue;
    return fmt::format("output {} is {} {}, but should be {} {}", wanted.name, Name(got.dtype()),
                       ShapeText(got.shape()), Name(wanted.value.dtype()),
                       ShapeText(wanted.value.shape()));
  }
  for (const auto& output : outputs) {
    if (std::ranges::count(expected, output.first, &ExpectedTensor::name) > 0) continue;
    return fmt::format("there is an output {}, which this case does not have",
                       Quoted(output.first));
  }
  return std::nullopt;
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

// `corrected` is `expected` itself where there is no defect.
void CountElements(const ExpectedTensor& expected, const ExpectedTensor& corrected,
                   ElementCounts& counts) {
  const bool may_differ = &expected != &corrected;
  for (size_t index = 0; index < expected.allowed.size(); ++index) {
    const Allowed widest = std::max(expected.allowed[index], corrected.allowed[index]);
    if (widest == Allowed::kUndefined) {
      ++counts.undefined;
    } else if (may_differ && !SameElement(expected.value, corrected.value, index)) {
      ++counts.either;
    } else {
      ++(widest == Allowed::kEnclosed ? counts.enclosed : counts.exact);
    }
  }
}

ElementCounts CountElements(const Expectation& expectation) {
  const Expected& corrected =
      expectation.corrected.empty() ? expectation.outputs : expectation.corrected;
  ElementCounts counts;
  for (size_t i = 0; i < corrected.size(); ++i) {
    CountElements(expectation.outputs[i], corrected[i], counts);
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

bool Allows(const ExpectedTensor& expected, const Tensor& got, size_t index) {
  if (expected.allowed[index] == Allowed::kUndefined) return true;
  if (expected.allowed[index] == Allowed::kExact) return SameElement(expected.value, got, index);
  const double value = got.FloatAt(index);
  return expected.low.FloatAt(index) <= value && value <= expected.high.FloatAt(index);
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
  if (const auto fault = FormFault(expectation.outputs, outputs)) return Failed(*fault);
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

Judgement Judge(const Expectation& expectation, const Reply& reply) {
  if (reply.kind == Reply::Kind::kUnsupported) return Skipped("declined: " + reply.message);
  if (reply.kind == Reply::Kind::kError) return Failed("error: " + reply.message);
  if (reply.kind == Reply::Kind::kCrash) return Failed("crash: " + reply.message);
  if (reply.kind == Reply::Kind::kHang) return Failed("hang: " + reply.message);
  if (reply.kind == Reply::Kind::kMalformed) return Failed("malformed reply: " + reply.message);
  if (reply.kind == Reply::Kind::kMemory) return Failed("memory fault: " + reply.message);
  return Judge(expectation, reply.outputs);
}

}  // namespace qverify
