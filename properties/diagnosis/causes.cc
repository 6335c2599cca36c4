#include "properties/diagnosis/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "properties/diagnosis/investigation.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/generators/traits.h"

namespace qverify {
namespace {

using diagnosis::Cause;
using diagnosis::Questioner;
using Group = std::vector<const Finding*>;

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

// A rare fault leaves too few failures to choose among hypotheses, so this looks for more like
// them.
std::vector<Finding> MoreLike(const Group& group, const Subject& subject,
                              const InvestigationLimits& limits) {
  constexpr size_t kEnough = 12;
  const Finding& first = *group.front();
  const size_t tries = limits.calls / 8;
  Questioner questioner(first, subject);
  questioner.Allow(tries);
  std::vector<Finding> more;
  for (size_t i = 0; i < tries && group.size() + more.size() < kEnough && questioner.CanAsk();
       ++i) {
    std::optional<Observation> seen = questioner.AskLike(group[i % group.size()]->traits, {});
    if (!seen || seen->judgement.mismatches.empty()) continue;
    Failure failure = first.failure;
    failure.where = "a variation of " + group[i % group.size()]->failure.where;
    failure.name = group[i % group.size()]->failure.name;
    failure.reason = DescribeFailure(*seen);
    Facts traits = Describe(seen->input);
    more.push_back({std::move(failure), std::move(*seen), std::move(traits), first.culprit});
  }
  return more;
}

// A case may show two known faults at once, or one in a way that its hypothesis misses. Its
// smallest form then shows one of them plainly.
bool ReducesToKnown(Group rest, const std::vector<Cause>& known, const Subject& subject,
                    const InvestigationLimits& limits) {
  constexpr size_t kTries = 3;
  if (known.empty()) return false;
  // The fewer elements are wrong, the likelier it is that they have one cause.
  std::ranges::stable_sort(
      rest, {}, [](const Finding* finding) { return finding->seen.judgement.mismatches.size(); });
  const size_t tries = std::min(rest.size(), kTries);
  for (size_t i = 0; i < tries; ++i) {
    const Finding& finding = *rest[i];
    Questioner questioner(finding, subject);
    questioner.Allow(limits.calls / 4);
    const auto is_known = [&](const Observation& seen) {
      return std::ranges::any_of(known, [&](const Cause& cause) { return cause.Shows(seen); });
    };
    std::vector<Facts> path;
    const Cause alone = {{&finding}};
    const auto fails = [&](const Observation& seen) { return alone.Shows(seen); };
    if (!is_known(diagnosis::Shrunk(finding.seen, questioner, fails, path))) return false;
  }
  return true;
}

// Peels off the failures that the best hypothesis accounts for, again and again.
std::vector<Cause> ByHypothesis(Group rest, const Subject& subject,
                                const InvestigationLimits& limits) {
  std::vector<Cause> causes;
  while (!rest.empty() && causes.size() < kMostCauses &&
         !ReducesToKnown(rest, causes, subject, limits)) {
    Cause cause = {{rest.front()}, diagnosis::BestAccount(diagnosis::SampleOf(rest))};
    for (const Cause& earlier : causes) cause.rivals.push_back(earlier.account->hypothesis);
    const auto others = std::ranges::stable_partition(
        rest, [&](const Finding* finding) { return cause.Shows(finding->seen); });
    cause.members.assign(rest.begin(), others.begin());
    rest.erase(rest.begin(), others.begin());
    if (cause.account) {
      std::erase_if(rest, [&](const Finding* finding) {
        return cause.account->hypothesis.Permits(finding->seen);
      });
    } else {
      rest.clear();  // The earlier causes account for whatever this one does not show.
    }
    causes.push_back(std::move(cause));
  }
  return causes;
}

struct Conclusion {
  const Cause* cause;
  Counterexample found;

  bool is_exact() const { return cause->account && cause->account->exact; }

  bool IsTriggeredBy(const Conclusion& other) const {
    return !found.trigger.empty() && Holds(found.trigger, Describe(Case(other.found.input)));
  }
};

// Failures that come and go cannot be told apart. And hypotheses may each catch a part of one
// fault, whose trigger then gives it away.
bool AreOne(const Conclusion& a, const Conclusion& b) {
  if (a.found.failure.kind != b.found.failure.kind) return false;
  if ((a.found.intermittent && b.found.intermittent) || a.found.input == b.found.input) return true;
  return !(a.is_exact() && b.is_exact()) && a.IsTriggeredBy(b) && b.IsTriggeredBy(a);
}

}  // namespace

std::vector<Counterexample> FindCauses(const Findings& findings, const Subject& subject,
                                       const InvestigationLimits& limits) {
  std::vector<Finding> variations;
  std::vector<Cause> causes;
  for (Group& group : BySymptom(findings.failures)) {
    if (group.front()->seen.judgement.mismatches.empty()) {
      causes.push_back({group});
      continue;
    }
    std::string obstacle = diagnosis::Attempt(limits.seconds, [&] {
      variations = MoreLike(group, subject, limits);
      for (const Finding& variation : variations) group.push_back(&variation);
      std::ranges::move(ByHypothesis(group, subject, limits), std::back_inserter(causes));
    });
    if (!obstacle.empty()) causes.push_back({.members = group, .obstacle = std::move(obstacle)});
  }
  std::vector<Conclusion> conclusions;
  for (const Cause& cause : causes) {
    if (conclusions.size() == kMostCauses) break;
    Conclusion next = {&cause, diagnosis::Investigate(cause, findings, subject, limits)};
    const auto same = std::ranges::find_if(
        conclusions, [&](const Conclusion& earlier) { return AreOne(earlier, next); });
    if (same == conclusions.end()) {
      conclusions.push_back(std::move(next));
    } else if (cause.members.size() > same->cause->members.size()) {
      *same = std::move(next);
    }
  }
  std::vector<Counterexample> found;
  found.reserve(conclusions.size());
  for (Conclusion& conclusion : conclusions) found.push_back(std::move(conclusion.found));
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
