#include "properties/diagnosis/investigation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/diagnosis/figures.h"
#include "properties/diagnosis/regions.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/diagnosis/trigger.h"
#include "properties/generators/shrink.h"
#include "properties/generators/traits.h"
#include "properties/judge/waiver.h"

namespace qverify::diagnosis {
namespace {

constexpr size_t kSampleSize = 16;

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
  if (!account.exact) {
    return fmt::format(
        "With {}, the reference gives every wrong element of {}, though it would change others "
        "too.",
        account.hypothesis.text, cases);
  }
  std::string text = fmt::format("With {}, the reference gives every output of {}.",
                                 account.hypothesis.text, cases);
  if (!account.profiles.empty())
    text += fmt::format(" So does {}.", fmt::join(account.profiles, ", and "));
  return text;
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

  // Whatever stops it, the failure is reported with what is known by then.
  Counterexample Conclude(const Findings& findings) && {
    std::string obstacle = Attempt(limits_.seconds, [&] {
      if (start_->culprit != nullptr) ConfirmAndShrink();
      StopIfDue();
    });
    Counterexample found = AsCounterexample(start_->failure, smallest_);
    found.cause =
        SymptomOf(smallest_) + (cause_.account ? ", with " + cause_.account->hypothesis.text : "");
    found.intermittent = !unsteadiness_.empty();
    if (found.intermittent) {
      found.diagnosis.push_back(unsteadiness_);
      return found;
    }
    if (!obstacle.empty() && start_->culprit != nullptr)
      found.diagnosis.push_back(fmt::format("A smaller case may fail too: {}.", obstacle));
    obstacle = Attempt(limits_.seconds, [&] {
      if (!smallest_.judgement.mismatches.empty()) Explain(found);
      AddTrigger(findings, found);
      if (!smallest_.judgement.mismatches.empty()) AddFigures(found);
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
    // The same implementation and profile throughout, since one witness serves them all.
    std::erase_if(starts, [&](const Finding* other) {
      return other->culprit != cause.members[0]->culprit ||
             other->seen.profile != cause.members[0]->seen.profile;
    });
    std::ranges::stable_sort(starts, {}, &Finding::bytes);
    starts.resize(std::min(starts.size(), kMostStarts));
    return starts;
  }

  bool IsHang() const { return start_->failure.kind == FailureKind::kHang; }

  // Says so in `unsteadiness_` unless the case fails each time in a fresh process. `failure`
  // becomes what that process showed, as a replay would.
  bool IsSteady(Observation& failure) {
    const size_t runs = IsHang() ? 1 : kFreshRuns;
    size_t failed = 0;
    for (size_t run = 0; run < runs && !Interrupted(); ++run) {
      std::optional<Observation> again = questioner_.AskAfresh(failure.input);
      if (!again || !again->failed()) continue;
      ++failed;
      if (cause_.Shows(*again)) failure = std::move(*again);
    }
    unsteadiness_.clear();
    if (failed == runs || Interrupted()) return true;
    unsteadiness_ = fmt::format(
        "The failure is intermittent: it came back in {} of {} fresh processes. Look for state "
        "that is "
        "kept between cases, uninitialized memory, or a race.",
        failed, runs);
    return false;
  }

  void ConfirmAndShrink() {
    questioner_.Allow(limits_.calls);
    std::optional<Observation> best;
    for (const Finding* start : starts_) {
      if (best && (InputElements(best->input) <= kFewElements || !questioner_.CanAsk())) break;
      // A hang is slow to confirm, so only its smallest case is.
      Observation found = start->seen;
      if (!best && !IsHang() && !IsSteady(found)) continue;
      Observation shrunk = Shrunk(found, questioner_, shows_, path_);
      if (best && InputElements(shrunk.input) >= InputElements(best->input)) continue;
      best = std::move(shrunk);
      start_ = start;
    }
    if (!best) return;
    smallest_ = std::move(*best);
    if (!IsSteady(smallest_)) smallest_ = start_->seen;
    path_.push_back(Describe(smallest_.input));
  }

  // A profile may depart in another way under each of its rules. One case meets only one of them.
  void NameTheAxis(Counterexample& found) const {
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
    if (account) found.diagnosis.push_back(AccountText(*account, cause_.members.size()));
    found.allowance = account && account->exact ? account->hypothesis.allowance : "";
    if (found.allowance.empty()) found.allowance = StepsAllowance();
    if (found.allowance.starts_with("allow_profile")) NameTheAxis(found);
    if (account && account->exact) return;
    StopIfDue();
    const bool has_tried_pairs =
        !is_too_large && sample.front()->judgement.elements.total() <= kMostElementsForPairs;
    // A recorded failure is not shrunk, and is in the sample already.
    if (is_too_large || start_->culprit != nullptr) sample.push_back(&smallest_);
    const Whereabouts whereabouts = Locate(sample);
    std::ranges::copy(whereabouts.sentences, std::back_inserter(found.diagnosis));
    if (whereabouts.is_positional || (!account && whereabouts.sentences.empty()))
      found.picture = Picture(sample);
    if (account || !cause_.obstacle.empty()) return;
    if (!has_tried_pairs) {
      found.diagnosis.emplace_back(
          is_too_large
              ? "The case as found is too large to try other arithmetics and misreadings on."
              : "No profile, single change of arithmetic or known misreading gives these outputs.");
      return;
    }
    found.diagnosis.emplace_back(
        whereabouts.sentences.empty()
            ? "Nothing fits: no other arithmetic or known misreading gives these outputs, and they "
              "form no pattern."
            : "No other arithmetic or known misreading gives these outputs.");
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

  // A bound of more than a few steps would waive nearly anything.
  std::string StepsAllowance() const {
    constexpr double kMostSteps = 4;
    double worst = 0;
    for (const Finding* member : cause_.members) {
      worst = std::max(worst, StepsOff(member->seen));
      if (worst > kMostSteps) return "";
    }
    return fmt::format("allow_steps = {}", std::ceil(worst * 64) / 64);
  }

  void AddTrigger(const Findings& findings, Counterexample& found) {
    TriggerEvidence evidence = {findings.passes, {}, std::move(path_)};
    for (const Finding& other : findings.failures) {
      if (evidence.passes.size() >= kEnoughPasses) break;
      if (cause_.IsAbsentFrom(other.seen)) evidence.passes.push_back(other.traits);
    }
    for (const Finding* member : cause_.members) evidence.failures.push_back(member->traits);
    questioner_.Allow(limits_.calls / 2);
    Condition trigger = FindTrigger(smallest_.input.op(), std::move(evidence), questioner_, cause_);
    // One whose challenge was cut short is not stated.
    StopIfDue();
    found.trigger = std::move(trigger);
    if (!found.trigger.empty())
      found.diagnosis.push_back(
          fmt::format("It fails only when {}.", ConditionText(found.trigger)));
  }

  const Cause& cause_;
  const InvestigationLimits& limits_;
  std::vector<const Finding*> starts_;
  const Finding* start_;
  Observation smallest_;
  Questioner questioner_;
  std::function<bool(const Observation&)> shows_;
  std::vector<Facts> path_;
  std::string unsteadiness_;
};

}  // namespace

std::string SymptomOf(const Observation& failure) {
  if (!failure.judgement.mismatches.empty()) return "wrong elements";
  const FailureKind kind = KindOfFailure(failure.reply);
  if (kind == FailureKind::kWrong) return "wrong form";
  const std::string& message = failure.reply.message;
  const bool tells =
      kind == FailureKind::kError || kind == FailureKind::kCrash || kind == FailureKind::kMemory;
  return fmt::format("{} {}", Name(kind),
                     tells ? message.substr(0, message.find_first_of("0123456789:'\"([-")) : "");
}

bool Cause::Shows(const Observation& seen) const {
  if (!seen.failed() || SymptomOf(seen) != SymptomOf(members.front()->seen)) return false;
  return account ? account->hypothesis.RightElementsSpoilt(seen).has_value() : !IsRivals(seen);
}

bool Cause::IsRivals(const Observation& seen) const {
  return std::ranges::any_of(
      rivals, [&](const Hypothesis& rival) { return rival.RightElementsSpoilt(seen).has_value(); });
}

// A crash or an error may hide wrong outputs, but not the other way round.
bool Cause::IsAbsentFrom(const Observation& seen) const {
  if (!seen.failed()) return true;
  if (seen.judgement.mismatches.empty()) return false;
  return members.front()->seen.judgement.mismatches.empty() || (!Shows(seen) && IsRivals(seen));
}

std::vector<const Observation*> SampleOf(std::vector<const Finding*> findings) {
  std::erase_if(findings, [](const Finding* finding) {
    const Judgement& judgement = finding->seen.judgement;
    return judgement.mismatches.empty() || judgement.elements.total() > kMostElementsToExplain;
  });
  std::ranges::stable_sort(findings, {}, &Finding::bytes);
  // The largest quarter is slow, and tells no more.
  const size_t eligible = std::max(std::min(findings.size(), kSampleSize), findings.size() * 3 / 4);
  const size_t count = std::min(eligible, kSampleSize);
  std::vector<const Observation*> sample;
  sample.reserve(count);
  for (size_t i = 0, elements = 0; i < count; ++i) {
    const Observation& seen = findings[i * eligible / count]->seen;
    elements += seen.judgement.elements.total();
    if (elements <= kMostElementsToExplain) sample.push_back(&seen);
  }
  return sample;
}

Observation Shrunk(const Observation& found, Questioner& questioner,
                   const std::function<bool(const Observation&)>& shows, std::vector<Facts>& path) {
  Observation smallest = found;
  const auto still_fails = [&](const Case& candidate) {
    std::optional<Observation> seen = questioner.Ask(candidate);
    if (!seen || !shows(*seen)) return false;
    smallest = std::move(*seen);
    path.push_back(Describe(candidate));
    return true;
  };
  // The witness keeps the budget. A candidate that it does not pass on costs nothing there.
  if (questioner.CanAsk()) Shrink(found.input, still_fails, 4 * questioner.calls_left());
  return smallest;
}

Counterexample Investigate(const Cause& cause, const Findings& findings, const Subject& subject,
                           const InvestigationLimits& limits) {
  return Investigation(cause, subject, limits).Conclude(findings);
}

}  // namespace qverify::diagnosis
