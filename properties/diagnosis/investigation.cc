#include "properties/diagnosis/investigation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <set>
#include "core/support/interrupt.h"
#include "properties/diagnosis/figures.h"
#include "properties/diagnosis/regions.h"
#include "properties/diagnosis/stale_state.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/diagnosis/trigger.h"
#include "properties/generators/traits.h"
#include "properties/judge/waiver.h"

namespace qverify::diagnosis {
namespace {

// A pattern of places must hold for this many failures, if there are as many.
constexpr size_t kFailuresToLocate = 80;

// With fewer, the failures that have other causes serve as passes too.
constexpr size_t kEnoughPasses = 500;

constexpr size_t kFreshRuns = 4;
constexpr size_t kMostStarts = 3;

// A case that can be worked by hand. Past this, the shrinking starts again from another failure.
constexpr size_t kFewElements = 24;

size_t InputElements(const Case& input) {
  size_t elements = 0;
  for (const auto& entry : input.data().inputs) elements += entry.second.size();
  return elements;
}

std::string AccountText(const Account& account, size_t members) {
  const std::string cases =
      members == 1 ? "the case as found" : fmt::format("{} failing cases", members);
  std::string text = account.exact ? fmt::format("With {}, the reference gives every output of {}.",
                                                 account.hypothesis.text, cases)
                                   : fmt::format(
                                         "With {}, the reference gives every wrong element of {}, "
                                         "though it would change others too.",
                                         account.hypothesis.text, cases);
  std::vector<std::string> profiles;
  std::vector<std::string> others;
  for (const Hypothesis& rival : account.rivals)
    (rival.is_profile() ? profiles : others).push_back(rival.text);
  if (account.exact && !profiles.empty())
    text += fmt::format(" So does {}.", fmt::join(profiles, ", and "));
  // After a challenge, a rival is the same thing in other words.
  if (!account.is_challenged && !others.empty())
    text += fmt::format(" No further case could be tried, to tell that from: {}.",
                        fmt::join(others, "; "));
  return text;
}

// Alternatives that say the same of the height and of the width are one fault.
bool AreMirrorImages(const Operator& op, const Alternatives& alternatives) {
  std::set<std::set<std::string_view>> kinds;
  for (const Condition& alternative : alternatives) {
    std::set<std::string_view> families;
    for (const Guard& guard : alternative) {
      const Trait& trait = TraitNamed(op, guard.fact);
      families.insert(trait.family.empty() ? trait.name : trait.family);
    }
    kinds.insert(families);
  }
  return kinds.size() <= 1;
}

class Investigation {
 public:
  Investigation(const Cause& cause, const Subject& subject, const InvestigationLimits& limits)
      : cause_(cause),
        limits_(limits),
        starts_(Starts(cause)),
        start_(starts_.front()),
        smallest_(start_->seen),
        questioner_(*start_, subject),
        shows_([&cause](const Observation& seen) { return cause.Shows(seen); }) {}

  // Whatever stops it, the failure is reported with what is known by then. A `trigger` that is
  // empty is searched for.
  Counterexample Conclude(const Findings& findings, TriggerFinding& trigger) && {
    std::string obstacle = Attempt(limits_.seconds, [&] {
      if (start_->culprit != nullptr) ConfirmAndShrink();
      StopIfDue();
    });
    if (obstacle.empty() && has_run_out_)
      obstacle = fmt::format("the budget of {} calls ran out (--shrink-calls)", limits_.calls);
    Counterexample found = AsCounterexample(start_->failure, smallest_);
    found.cause = SymptomOf(smallest_);
    found.intermittent = !unsteadiness_.empty();
    if (found.intermittent) {
      found.diagnosis.push_back(unsteadiness_);
      return found;
    }
    if (!obstacle.empty() && start_->culprit != nullptr)
      found.diagnosis.push_back(fmt::format("A smaller case may fail too: {}.", obstacle));
    if (sequence_) AddSequence(found);
    if (sequence_ || limits_.only_shrinks) return found;
    if (cause_.account) found.cause += ", with " + cause_.account->hypothesis.text;
    obstacle = Attempt(limits_.seconds, [&] {
      if (!smallest_.judgement.mismatches.empty()) Explain(found);
      if (trigger.trigger.empty()) trigger = SearchForTrigger(findings);
      found.trigger = trigger.trigger;
      AppendAll(trigger.sentences, found.diagnosis);
      if (!smallest_.judgement.mismatches.empty()) AddFigures(found);
      StopIfDue();
    });
    if (obstacle.empty()) obstacle = cause_.obstacle;
    if (!obstacle.empty())
      found.diagnosis.push_back(fmt::format("The search for a cause is unfinished: {}.", obstacle));
    return found;
  }

 private:
  // Only the first hang has had the whole of the timeout.
  static std::vector<const Finding*> Starts(const Cause& cause) {
    std::vector<const Finding*> starts = cause.members;
    if (starts.front()->failure.kind == FailureKind::kHang || starts.front()->culprit == nullptr)
      return {starts.front()};
    // The same implementation and profile throughout, since one questioner serves them all.
    std::erase_if(starts, [&](const Finding* other) {
      return other->culprit != cause.members[0]->culprit ||
             other->seen.profile != cause.members[0]->seen.profile;
    });
    std::ranges::stable_sort(starts, {}, &Finding::bytes);
    starts.resize(std::min(starts.size(), kMostStarts));
    return starts;
  }

  bool IsHang() const { return start_->failure.kind == FailureKind::kHang; }

  size_t FreshRuns() const { return IsHang() ? 1 : kFreshRuns; }

  // In how many fresh processes the case fails. `failure` becomes what they showed, as a replay
  // would.
  size_t TimesFailing(Observation& failure, const Calls& earlier = {}) {
    size_t failed = 0;
    for (size_t run = 0; run < FreshRuns() && !Interrupted(); ++run) {
      std::optional<Observation> again = questioner_.AskAfresh(failure.input, earlier);
      if (!again || !again->failed()) continue;
      ++failed;
      if (cause_.Shows(*again)) failure = std::move(*again);
    }
    return Interrupted() ? FreshRuns() : failed;
  }

  // Says so in `unsteadiness_` unless the case fails each time.
  bool IsSteady(Observation& failure) {
    const size_t failed = TimesFailing(failure);
    unsteadiness_.clear();
    if (failed == FreshRuns()) return true;
    unsteadiness_ = fmt::format(
        "The failure is intermittent: it came back in {} of {} fresh processes. Look for state "
        "that is kept between cases, uninitialized memory, or a race.",
        failed, FreshRuns());
    return false;
  }

  // Whether a sequence was found that fails each time, and whose last case never does alone.
  bool TrySequence(const Finding& start) {
    std::optional<FailingSequence> sequence = FindSequence(start, questioner_);
    if (!sequence) return false;
    has_run_out_ = questioner_.calls_left() == 0;
    Observation alone = sequence->last;
    if (TimesFailing(alone) > 0 || TimesFailing(sequence->last, sequence->earlier) < FreshRuns())
      return false;
    start_ = &start;
    smallest_ = sequence->last;
    sequence_ = std::move(sequence);
    unsteadiness_.clear();
    return true;
  }

  void AddSequence(Counterexample& found) const {
    for (const auto& call : sequence_->earlier)
      found.earlier_calls.push_back({call->input.data(), call->profile->Spelling()});
    found.cause += ", " + sequence_->StaleText();
    AppendAll(sequence_->Sentences(), found.diagnosis);
  }

  void ConfirmAndShrink() {
    questioner_.Allow(limits_.calls);
    std::optional<Observation> best;
    for (const Finding* start : starts_) {
      if (best && (InputElements(best->input) <= kFewElements || !questioner_.CanAsk())) break;
      // A hang is slow to confirm, so only its smallest case is.
      Observation found = start->seen;
      if (!best && !IsHang() && !IsSteady(found)) {
        if (TrySequence(*start)) return;
        continue;
      }
      Observation shrunk = Shrunk(found, questioner_, shows_, path_);
      if (!best) has_run_out_ = questioner_.calls_left() == 0;
      if (best && InputElements(shrunk.input) >= InputElements(best->input)) continue;
      best = std::move(shrunk);
      start_ = start;
    }
    if (!best) return;
    smallest_ = std::move(*best);
    if (!IsSteady(smallest_)) {
      smallest_ = start_->seen;
      // Shrinking may have strayed to a case that fails only after those before it.
      if (!IsSteady(smallest_)) TrySequence(*start_);
    }
    path_.push_back(Describe(smallest_.input));
  }

  // A profile may depart in another way under each of its rules. One case meets only one of them.
  void NameTheKnob(Counterexample& found) const {
    for (const Hypothesis& change : KnobHypotheses(smallest_.input.op())) {
      if (change.RightElementsSpoilt(smallest_) != 0) continue;
      found.diagnosis.push_back(fmt::format("On this case, that comes to {}.", change.text));
      return;
    }
  }

  void Explain(Counterexample& found) const {
    std::vector<const Observation*> sample = SampleOf(cause_.members);
    const bool is_too_large = sample.empty();
    const std::optional<Account>& account = cause_.account;
    if (account)
      found.diagnosis.push_back(
          AccountText(*account, cause_.members.size() - (account->exact ? account->inexact : 0)));
    found.allowance = Allowance();
    if (account && account->exact && account->hypothesis.is_profile()) NameTheKnob(found);
    if (account && account->exact) return;
    StopIfDue();
    const bool has_tried_pairs =
        !is_too_large && sample.front()->judgement.elements.total() <= kMostElementsForPairs;
    // A recorded failure is not shrunk, and is in the sample already.
    sample = SampleOf(cause_.members, kFailuresToLocate);
    if (is_too_large || start_->culprit != nullptr) sample.push_back(&smallest_);
    const Whereabouts whereabouts = Locate(sample);
    AppendAll(whereabouts.sentences, found.diagnosis);
    if (whereabouts.is_positional || (!account && whereabouts.sentences.empty()))
      found.picture = Picture(sample);
    if (account || !cause_.obstacle.empty()) return;
    if (!has_tried_pairs) {
      found.diagnosis.emplace_back(
          is_too_large
              ? "The case as found is too large to try other arithmetics and misreadings on."
              : "qverify tried each profile, each single change of arithmetic and the usual "
                "mistakes that it knows, and the failures bear out none of them.");
      return;
    }
    found.diagnosis.emplace_back(
        "qverify tried the other arithmetics and the usual mistakes that it knows, and the "
        "failures "
        "bear out none of them.");
  }

  void AddFigures(Counterexample& found) {
    const auto wrong_elements = [](const Finding* member) {
      return member->seen.judgement.mismatches.size();
    };
    found.map = MapOf(std::ranges::max(cause_.members, {}, wrong_elements)->seen);
    questioner_.Allow(2 * kStairsToEachSide + 1);
    found.stairs =
        StairsOf(found, [&](const Case& moved) -> std::optional<std::pair<Tensors, Tensors>> {
          const std::optional<Observation> seen = questioner_.Ask(moved);
          if (!seen || !IsWhollyDefined(seen->expectation)) return std::nullopt;
          // Where a known defect allows two outputs, the one that it gave is as good as the other.
          return std::pair(seen->failed() ? seen->expectation.Values() : seen->reply.outputs,
                           seen->reply.outputs);
        });
  }

  // The line of a waiver under which every failure of this cause would pass, if there is one. A
  // bound of more than a few steps would waive nearly anything.
  std::string Allowance() const {
    constexpr double kMostSteps = 4;
    const std::optional<Account>& account = cause_.account;
    const auto is_given = [&](const Finding* other) {
      return other->seen.judgement.elements.total() > kMostElementsForPairs ||
             account->hypothesis.RightElementsSpoilt(other->seen) == 0;
    };
    if (account && account->exact && account->inexact == 0 &&
        !account->hypothesis.allowance.empty() && std::ranges::all_of(cause_.stragglers, is_given))
      return account->hypothesis.allowance;
    double worst = 0;
    for (const Group* group : {&cause_.members, &cause_.stragglers}) {
      for (const Finding* finding : *group) {
        worst = std::max(worst, StepsOff(finding->seen));
        if (worst > kMostSteps) return "";
      }
    }
    return fmt::format("allow_steps = {}", std::ceil(worst * 64) / 64);
  }

  TriggerFinding SearchForTrigger(const Findings& findings) {
    TriggerEvidence evidence = {findings.passes, {}, std::move(path_)};
    for (const Finding* member : cause_.members) evidence.failures.push_back(member->traits);
    for (const Finding* straggler : cause_.stragglers)
      evidence.failures.push_back(straggler->traits);
    std::set<const Finding*> members(cause_.members.begin(), cause_.members.end());
    members.insert(cause_.stragglers.begin(), cause_.stragglers.end());
    for (const Finding& other : findings.failures) {
      if (members.contains(&other)) continue;
      if (cause_.MayShow(other.seen)) {
        evidence.failures.push_back(other.traits);
      } else if (evidence.passes.size() < kEnoughPasses && cause_.IsAbsentFrom(other.seen)) {
        evidence.passes.push_back(other.traits);
      }
    }
    questioner_.Allow(limits_.calls);
    return FindTrigger(std::move(evidence), smallest_, questioner_, cause_);
  }

  const Cause& cause_;
  const InvestigationLimits& limits_;
  std::vector<const Finding*> starts_;
  const Finding* start_;
  Observation smallest_;
  Questioner questioner_;
  Shows shows_;
  std::vector<Facts> path_;
  std::string unsteadiness_;
  std::optional<FailingSequence> sequence_;
  bool has_run_out_ = false;  // Of calls for the shrinking.
};

}  // namespace

std::vector<Counterexample> Investigate(const Cause& cause, const Findings& findings,
                                        const Subject& subject, const InvestigationLimits& limits) {
  TriggerFinding trigger;
  Counterexample whole = Investigation(cause, subject, limits).Conclude(findings, trigger);
  const Alternatives alternatives = trigger.trigger.alternatives;
  if (cause.account || !trigger.may_be_several ||
      AreMirrorImages(cause.members.front()->seen.input.op(), alternatives))
    return {std::move(whole)};

  std::vector<Counterexample> found;
  for (const Condition& alternative : alternatives) {
    Cause part = cause;
    part.within = {alternative, alternatives};
    std::erase(part.within.forbidden, alternative);
    std::erase_if(part.members,
                  [&](const Finding* member) { return !part.within.Contains(member->traits); });
    if (part.members.empty()) return {std::move(whole)};
    Counterexample& own =
        found.emplace_back(Investigation(part, subject, limits).Conclude(findings, trigger));
    own.diagnosis.push_back(
        fmt::format("The alternatives may be separate faults. This case is for the one where {}.",
                    ConditionText(alternative)));
  }
  return found;
}

}  // namespace qverify::diagnosis
