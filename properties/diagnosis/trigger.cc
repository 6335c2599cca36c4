#include "properties/diagnosis/trigger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "properties/generators/traits.h"

namespace qverify::diagnosis {
namespace {

// A rare fault leaves too few failures to mine, so more are looked for first.
constexpr size_t kEnoughToMine = 40;
constexpr size_t kMostVariations = 150;

constexpr size_t kChallengesOfAGuard = 64;
constexpr size_t kUsualCallsOfAChallenge = 256;
constexpr int64_t kMostBytesOfAChallenge = 1 << 19;
constexpr size_t kPassesNextToABound = 6;
constexpr size_t kCallsOfAShrinking = 120;

// A bound that keeps giving way is no edge of the fault, but only where failures grow rare.
constexpr int kMostRefutationsOfATrait = 3;
constexpr int kMostTriesOfAlternatives = 6;

Condition Without(Condition condition, size_t index) {
  condition.erase(condition.begin() + static_cast<ptrdiff_t>(index));
  return condition;
}

Guard SmallEnough() { return {"bytes", Guard::Numbers{{.max = kMostBytesOfAChallenge}}}; }

// The numbers just short of a lower bound. Absent if the guard has none worth the name.
std::optional<Guard> JustBelow(const Guard& guard) {
  const auto* sets = std::get_if<Guard::Numbers>(&guard.allowed);
  if (sets == nullptr || sets->front().min == 0) return std::nullopt;
  const int64_t bound = sets->front().min;
  return Guard{guard.fact, Guard::Numbers{{bound - std::max<int64_t>(bound / 8, 1), bound - 1}}};
}

class Inquiry {
 public:
  Inquiry(TriggerEvidence evidence, const Observation& smallest, Questioner& questioner,
          const Cause& cause)
      : op_(smallest.input.op()),
        evidence_(std::move(evidence)),
        smallest_(smallest.input),
        questioner_(questioner),
        cause_(cause) {}

  TriggerFinding Conclude() && {
    for (size_t i = 0;
         i < kMostVariations && evidence_.failures.size() < kEnoughToMine && questioner_.CanAsk();
         ++i)
      Try(questioner_.DrawLike(AnyFailure(), {}));
    VaryOutliers();
    Trigger trigger = {{}, SurvivingAlternatives()};
    trigger.common = NecessaryCondition(trigger.alternatives);
    if (!IsMetByAll(trigger.alternatives)) trigger.alternatives.clear();
    return Stated(std::move(trigger));
  }

 private:
  const Facts& AnyFailure() { return evidence_.failures[dice_.Index(evidence_.failures.size())]; }

  // Returns whether the case showed the fault.
  bool Try(std::optional<Trial> trial) {
    std::optional<Observation> seen = questioner_.Ask(std::move(trial));
    if (!seen) return false;
    if (!cause_.MayShow(*seen)) {
      if (cause_.IsAbsentFrom(*seen)) evidence_.passes.push_back(Describe(seen->input));
      return false;
    }
    evidence_.failures.push_back(Describe(seen->input));
    latest_ = std::move(seen);
    return true;
  }

  // A few failures of a second fault would spoil the condition of the first, and be too few for one
  // of their own.
  void VaryOutliers() {
    constexpr size_t kMostOutliers = 6;
    constexpr size_t kVariations = 24;
    const std::optional<Guard> usual = LikeliestGuard(op_, evidence_);
    Group outliers = cause_.members;
    std::erase_if(outliers,
                  [&](const Finding* member) { return !usual || usual->Holds(member->traits); });
    for (size_t i = 0; i < kVariations && !outliers.empty() && outliers.size() <= kMostOutliers &&
                       questioner_.CanAsk();
         ++i)
      Try(questioner_.DrawNear(outliers[i % outliers.size()]->seen.input, {}));
  }

  // Shrinking goes toward small numbers and defaults, and so refutes the bounds that chance has
  // set.
  void ShrinkFrom(const Observation& failure) {
    const size_t spare =
        questioner_.calls_left() - std::min(questioner_.calls_left(), kCallsOfAShrinking);
    questioner_.Allow(questioner_.calls_left() - spare);
    Shrunk(
        failure, questioner_, [&](const Observation& seen) { return cause_.MayShow(seen); },
        evidence_.shrunk);
    questioner_.Allow(questioner_.calls_left() + spare);
  }

  // The failure that is nearest to breaking a lower bound, of those that were not shrunk yet.
  void ShrinkToward(const Guard& guard, const Alternatives& others) {
    const Finding* nearest = nullptr;
    for (const Finding* member : cause_.members) {
      if (shrunk_.contains(member) || CostOf(member->seen.input) > 1 ||
          AnyHolds(others, member->traits))
        continue;
      if (nearest == nullptr || member->traits.at(guard.fact) < nearest->traits.at(guard.fact))
        nearest = member;
    }
    if (nearest == nullptr) return;
    shrunk_.insert(nearest);
    ShrinkFrom(nearest->seen);
  }

  std::optional<Trial> DrawChallenge(size_t number, const Subset& subset) {
    const Case& member = cause_.members[dice_.Index(cause_.members.size())]->seen.input;
    switch (number % 5) {
      case 0:
        return questioner_.DrawLike(Describe(smallest_), subset);
      case 1:
        return questioner_.DrawLike(AnyFailure(), subset);
      case 2:
        return questioner_.DrawNear(CostOf(member) > 1 || dice_.Chance(1, 3) ? smallest_ : member,
                                    subset);
      default:
        return questioner_.DrawAny(subset);
    }
  }

  // The condition that would be given without that trait. Where only it holds, the two are told
  // apart.
  Condition RivalOf(const Guard& guard) {
    evidence_.discredited.insert(guard.fact);
    Condition rival = MineCondition(op_, evidence_);
    evidence_.discredited.erase(guard.fact);
    return rival;
  }

  // Tries the last of the numbers below a bound, which a draw from all of them seldom hits.
  bool FailsNextTo(Guard below, const Condition& others, const Alternatives& alternatives) {
    auto& numbers = std::get<Guard::Numbers>(below.allowed).front();
    numbers.min = numbers.max;
    Subset subset = {others, alternatives};
    subset.required.insert(subset.required.end(), {below, SmallEnough()});
    const size_t passes = evidence_.passes.size();
    for (size_t number = 0; number < kChallengesOfAGuard && questioner_.CanAsk() &&
                            evidence_.passes.size() - passes < kPassesNextToABound;
         ++number) {
      if (Try(DrawChallenge(number, subset))) return true;
    }
    return false;
  }

  // Searches for a failure that breaks the guard, and meets no other alternative. `others` are the
  // guards beside it, under which a failure is likeliest, though it may need none of them.
  // Returns whether enough such cases could be made, and asked.
  bool Challenge(const Guard& guard, const Condition& others, const Alternatives& alternatives) {
    const size_t passes = evidence_.passes.size();
    const size_t calls = questioner_.calls_left();
    const auto has_enough = [&] {
      return evidence_.passes.size() - passes >= kChallengesOfAGuard / 4;
    };
    const std::optional<Guard> near = JustBelow(guard);
    const Condition rival = RivalOf(guard);
    for (size_t number = 0; number < kChallengesOfAGuard && questioner_.CanAsk(); ++number) {
      // Large cases must leave calls for the other guards.
      if (has_enough() && calls - questioner_.calls_left() > kUsualCallsOfAChallenge) break;
      Subset subset = {dice_.Chance(2, 3) ? others : Condition(), alternatives};
      if (number % 4 == 3) subset.required = rival;
      subset.forbidden.push_back({guard});
      subset.required.push_back(SmallEnough());
      if (near && dice_.Chance(1, 3)) subset.required.push_back(*near);
      if (!Try(DrawChallenge(number, subset))) continue;
      ShrinkFrom(*std::exchange(latest_, std::nullopt));
      return true;
    }
    if (near && FailsNextTo(*near, others, alternatives)) return true;
    if (near) ShrinkToward(guard, alternatives);
    return questioner_.CanAsk() && has_enough();
  }

  bool IsMetByAll(const Alternatives& alternatives) const {
    const auto meets = [&](const Facts& traits) { return AnyHolds(alternatives, traits); };
    return std::ranges::all_of(evidence_.failures, meets) &&
           std::ranges::all_of(evidence_.shrunk, meets);
  }

  // Each guard is a claim of its own, so those that have stood can be kept whatever the others do.
  Condition Unrefuted(Condition condition) const {
    std::erase_if(condition, [&](const Guard& guard) {
      return std::ranges::count(survivors_, guard) == 0 || !IsMetByAll({{guard}});
    });
    return condition;
  }

  // These come first, or else whatever they happen to have in common would pass for the condition.
  Alternatives SurvivingAlternatives() {
    const size_t reserve = questioner_.calls_left() / 3;
    for (int tries = 0; tries < kMostTriesOfAlternatives && questioner_.calls_left() > reserve;
         ++tries) {
      Trigger trigger = {{}, MineAlternatives(op_, evidence_, {})};
      if (trigger.alternatives.empty()) {
        trigger.common = MineCondition(op_, evidence_);
        if (!trigger.common.empty())
          trigger.alternatives = MineAlternatives(op_, evidence_, trigger.common);
      }
      if (trigger.alternatives.empty() || Survives(trigger)) return trigger.alternatives;
    }
    return {};
  }

  // What the failures need besides one of the alternatives, if there are any.
  Condition NecessaryCondition(const Alternatives& alternatives) {
    while (true) {
      const Condition condition = MineCondition(op_, evidence_, alternatives);
      const auto open = std::ranges::find_if(condition, [&](const Guard& guard) {
        return std::ranges::count(survivors_, guard) == 0;
      });
      if (open == condition.end() || !questioner_.CanAsk()) return Unrefuted(condition);
      const bool was_tried = Challenge(*open, Without(condition, open - condition.begin()), {});
      const bool is_refuted = !IsMetByAll({{*open}});
      if (was_tried && !is_refuted) {
        survivors_.push_back(*open);
      } else if (!is_refuted || ++refutations_[open->fact] == kMostRefutationsOfATrait) {
        evidence_.discredited.insert(open->fact);
      }
    }
  }

  bool Survives(const Trigger& trigger) {
    for (size_t i = 0; i < trigger.alternatives.size(); ++i) {
      Alternatives others = trigger.alternatives;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      const Condition& own = trigger.alternatives[i];
      for (size_t place = 0; place < own.size(); ++place) {
        Condition beside = Without(own, place);
        AppendAll(trigger.common, beside);
        if (!Challenge(own[place], beside, others) || !IsMetByAll(trigger.alternatives))
          return false;
      }
    }
    return true;
  }

  TriggerFinding Stated(Trigger trigger) const {
    if (trigger.empty()) return {};
    const Alternatives expanded = trigger.Expanded();
    const auto without = std::ranges::count_if(
        evidence_.passes, [&](const Facts& traits) { return !AnyHolds(expanded, traits); });
    trigger.common = OneGuardPerFact(trigger.common);
    for (Condition& alternative : trigger.alternatives) alternative = OneGuardPerFact(alternative);
    std::vector<std::string> sentences = {fmt::format(
        "All {} failures had this condition: {}; none of {} cases without it failed in this way.",
        evidence_.failures.size(), trigger.Text(), without)};
    std::vector<std::string> meanings;
    for (const Trait& trait : TraitsOf(op_)) {
      const auto names_it = [&](const Condition& condition) {
        return std::ranges::count(condition, trait.name, &Guard::fact) > 0;
      };
      if (!trait.meaning.empty() && std::ranges::any_of(expanded, names_it))
        meanings.push_back(fmt::format("{} is {}", trait.name, trait.meaning));
    }
    if (!meanings.empty()) sentences.push_back(fmt::format("Here {}.", fmt::join(meanings, "; ")));
    const Condition shared = MineCondition(op_, evidence_);
    const auto within_common = std::ranges::count_if(
        evidence_.passes, [&](const Facts& traits) { return Holds(shared, traits); });
    return {std::move(trigger), std::move(sentences),
            within_common > std::ssize(evidence_.failures)};
  }

  const Operator& op_;
  TriggerEvidence evidence_;
  Case smallest_;
  Questioner& questioner_;
  const Cause& cause_;
  std::optional<Observation> latest_;  // The last failure that Try() met.
  Condition survivors_;                // The guards that a whole challenge has left standing.
  std::map<std::string, int> refutations_;
  std::set<const Finding*> shrunk_;
  Dice dice_ = Dice(0, 1);
};

}  // namespace

TriggerFinding FindTrigger(TriggerEvidence evidence, const Observation& smallest,
                           Questioner& questioner, const Cause& cause) {
  if (evidence.passes.empty() || !questioner.CanAsk()) return {};
  return Inquiry(std::move(evidence), smallest, questioner, cause).Conclude();
}

}  // namespace qverify::diagnosis
