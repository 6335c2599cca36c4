#include <fmt/format.h>

#include <algorithm>

#include "core/operator.h"
#include "properties/judge/judge.h"
#include "properties/laws/laws.h"
#include "reference/reference.h"

namespace qverify::laws {
namespace {

std::string FirstMismatch(const Judgement& judgement, const Expectation& expectation,
                          const Reply& reply) {
  if (judgement.mismatches.empty()) return judgement.reason;
  const Mismatch& first = judgement.mismatches.front();
  const auto wanted = std::ranges::find(expectation.outputs, first.output, &ExpectedTensor::name);
  return fmt::format("{}; {}[{}] is {}, but should be {}", judgement.reason, first.output,
                     first.index, reply.outputs.at(first.output).TextAt(first.index),
                     wanted->value.TextAt(first.index));
}

}  // namespace

Ruling FastEqualsPlain(const Case& input, const Profile& profile) {
  constexpr int64_t kMostTerms = 50000;
  constexpr size_t kMostOutputs = 5000;
  const auto multiply_adds = input.op().multiply_adds;
  const bool has_fast_form =
      multiply_adds == nullptr ? input.is_elementwise() : multiply_adds(input) <= kMostTerms;
  if (!has_fast_form || ElementCount(input.outputs().front().shape) > kMostOutputs)
    return Ruling::Silent();
  const auto fast = reference::Expect(input, profile);
  const auto plain = reference::ExpectByDefinition(input, profile);
  if (fast.index() != plain.index()) return Ruling::Broken("only one of them takes the case");
  if (!std::holds_alternative<Expectation>(fast)) return Ruling::Silent();
  const auto& defined = std::get<Expectation>(plain);
  if (std::get<Expectation>(fast) == defined) return Ruling::Held();
  const Reply reply = Reply::Outputs(std::get<Expectation>(fast).Values());
  return Ruling::Broken("the fast reference departs from the definition: " +
                        FirstMismatch(Judge(defined, reply), defined, reply));
}

Ruling KernelsEqualReference(const Case& input, const Profile& profile,
                             std::span<const std::unique_ptr<Implementation>> targets) {
  const auto expected = reference::Expect(input, profile);
  const auto* expectation = std::get_if<Expectation>(&expected);
  Ruling outcome = Ruling::Silent();
  for (const auto& target : targets) {
    // Even where nothing is expected, the kernel must come back, and the sanitizers stay quiet.
    const Reply reply = target->Run(input, profile);
    if (expectation == nullptr || !ChecksSomething(*expectation)) continue;
    if (reply.kind == Reply::Kind::kUnsupported) {
      if (MayDecline(input, profile)) continue;
      return Ruling::Broken(fmt::format("{} declined: {}", target->name(), reply.message));
    }
    const Judgement judgement = Judge(*expectation, reply);
    if (judgement.verdict != CaseVerdict::kPassed) {
      return Ruling::Broken(target->name() + ": " + FirstMismatch(judgement, *expectation, reply));
    }
    if (judgement.defect_seen) {
      return Ruling::Broken(target->name() + " has the defect " + expectation->defect);
    }
    outcome = Ruling::Held();
  }
  return outcome;
}

}  // namespace qverify::laws
