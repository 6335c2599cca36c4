#include "properties/counterexample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "properties/generators/shrink.h"
#include "properties/trial.h"
#include "reference/reference.h"

namespace qverify {
namespace {

constexpr size_t kShrinkCalls = 2000;
// Each changed axis costs a run of the reference, which is too slow for a whole layer of a model.
constexpr size_t kMostElementsToExplain = 100000;

// The smallest case on which the implementation fails in the same way.
Observation Shrunk(const Observation& found, const Profile& profile,
                   const Implementation& implementation) {
  Observation smallest = found;
  const auto still_fails = [&](const Case& candidate) {
    Reply reply = Ask(implementation, candidate, profile);
    if (reply.kind != found.reply.kind) return false;
    auto expected = reference::Expect(candidate, profile);
    auto* expectation = std::get_if<Expectation>(&expected);
    if (expectation == nullptr || !ChecksSomething(*expectation)) return false;
    Judgement judgement = Judge(*expectation, reply);
    if (judgement.verdict != CaseVerdict::kFailed) return false;
    smallest = {candidate, std::move(reply), std::move(*expectation), std::move(judgement)};
    return true;
  };
  Shrink(found.input, still_fails, kShrinkCalls);
  return smallest;
}

}  // namespace

Counterexample MakeCounterexample(Failure failure, const Observation& found, const Profile& profile,
                                  const Implementation* implementation) {
  const Observation smallest = implementation ? Shrunk(found, profile, *implementation) : found;
  std::vector<std::string> diagnosis = {DescribeFailure(smallest) + "."};

  const bool has_mismatches = !found.judgement.mismatches.empty();
  if (has_mismatches && found.judgement.elements.total() <= kMostElementsToExplain) {
    const std::vector<std::string> axes = ExplainingAxes({smallest, found}, profile);
    diagnosis.push_back(
        axes.empty()
            ? "No single change of arithmetic reproduces these outputs."
            : fmt::format("With {}, the reference gives all {} outputs of the case as found.",
                          fmt::join(axes, " or "), found.judgement.elements.total()));
  }
  Expectation expectation = smallest.expectation;
  if (smallest.judgement.against_corrected) expectation.outputs = expectation.corrected;
  return {std::move(failure), smallest.input, expectation.Values(), smallest.reply.outputs,
          std::move(diagnosis)};
}

}  // namespace qverify
