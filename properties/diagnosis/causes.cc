#include "properties/diagnosis/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include <deque>
#include "properties/diagnosis/accounts.h"
#include "properties/diagnosis/investigation.h"
#include "properties/diagnosis/time_limit.h"

namespace qverify {
namespace {

using diagnosis::Cause;
using diagnosis::Group;
using diagnosis::Questioner;

constexpr size_t kMostCauses = 6;

// In the order in which each symptom first showed.
std::vector<Group> BySymptom(const std::vector<Finding>& failures) {
  std::vector<Group> groups;
  for (const Finding& finding : failures) {
    const auto symptom = [](const Group& group) { return diagnosis::SymptomOf(group[0]->seen); };
    const auto found = std::ranges::find(groups, diagnosis::SymptomOf(finding.seen), symptom);
    (found == groups.end() ? groups.emplace_back() : *found).push_back(&finding);
  }
  return groups;
}

// Hypotheses would only fit such failures by chance.
bool NeedsEarlierCalls(Group group, const Subject& subject) {
  constexpr size_t kTries = 3;
  if (group.front()->earlier.empty()) return false;
  std::ranges::stable_sort(group, {}, &Finding::bytes);
  const size_t tries = std::min(group.size(), kTries);
  for (size_t i = 0; i < tries; ++i) {
    const Finding& finding = *group[i * group.size() / tries];
    const std::optional<Observation> alone =
        Questioner(finding, subject).AskAfresh(finding.seen.input);
    if (!alone || alone->failed()) return false;
  }
  return true;
}

// Failures that come and go cannot be told apart.
bool AreOne(const Counterexample& a, const Counterexample& b) {
  if (a.failure.kind != b.failure.kind) return false;
  if (!a.earlier_calls.empty() && !b.earlier_calls.empty()) return a.cause == b.cause;
  return (a.intermittent && b.intermittent) || a.input == b.input;
}

}  // namespace

std::vector<Counterexample> FindCauses(const Findings& findings, const Subject& subject,
                                       const InvestigationLimits& limits) {
  std::deque<Finding> variations;
  std::vector<Cause> causes;
  for (const Group& group : BySymptom(findings.failures)) {
    std::vector<Cause> own = {{group}};
    if (!group.front()->seen.judgement.mismatches.empty() && !limits.only_shrinks) {
      const std::string obstacle = diagnosis::Attempt(limits.seconds, [&] {
        if (!NeedsEarlierCalls(group, subject))
          own = diagnosis::ByHypothesis(group, findings, subject, limits, variations);
      });
      own.front().obstacle = obstacle;
    }
    AppendAll(own, causes);
  }
  std::vector<Counterexample> found;
  for (const Cause& cause : causes) {
    if (found.size() >= kMostCauses) break;
    for (Counterexample& next : diagnosis::Investigate(cause, findings, subject, limits)) {
      const auto is_same = [&](const Counterexample& earlier) { return AreOne(earlier, next); };
      if (std::ranges::none_of(found, is_same)) found.push_back(std::move(next));
    }
  }
  return found;
}

Counterexample InvalidCounterexample(Failure failure, const CaseData& invalid,
                                     const std::string& spoilt, const Reply& reply) {
  const bool answered = reply.kind == Reply::Kind::kOutputs;
  failure.kind = answered ? FailureKind::kAcceptedInvalid : KindOfFailure(reply);
  failure.reason = fmt::format(
      "{} an invalid case: {}",
      answered ? "it gave outputs for" : fmt::format("{} on", Name(failure.kind)), spoilt);
  Counterexample found = {
      .failure = std::move(failure), .input = invalid, .invalid = true, .log = reply.log};
  found.diagnosis = {fmt::format(
      "The case is invalid ({}), so it must be answered with error or unsupported.", spoilt)};
  if (!answered) found.diagnosis.push_back(Judge({}, reply).reason + ".");
  return found;
}

}  // namespace qverify
