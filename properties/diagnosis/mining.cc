#include "properties/diagnosis/mining.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <bit>
#include <map>
#include <optional>
#include "properties/generators/traits.h"

namespace qverify::diagnosis {
namespace {

// Of some hundred guards, none should hold for all the failures by chance.
constexpr double kLeastSurpriseOfGuard = 10;

// A guard that rules out only a few odd passes is true, but tells nothing.
constexpr double kLeastExcluded = 6;
constexpr double kLeastShare = 0.1;

// A long list is more likely to be incomplete than to be a cause.
constexpr size_t kMostWords = 2;

// The few cases that then pass do so by luck, such as outputs that are all clamped.
constexpr double kRateThatNeedsNoMoreGuards = 0.8;

constexpr size_t kMostAlternatives = 3;
constexpr size_t kFewestPassesToExplain = 20;
constexpr size_t kFewestFailuresOfAnAlternative = 3;
constexpr double kLeastFailureRateOfAnAlternative = 0.4;

using Cases = std::vector<const Facts*>;

template <class Test>
Cases Where(Cases cases, const Test& test) {
  std::erase_if(cases, [&](const Facts* traits) { return !test(*traits); });
  return cases;
}

// A part of the evidence.
struct View {
  static View Of(const TriggerEvidence& evidence) {
    const auto addresses = [](const std::vector<Facts>& all) {
      Cases cases(all.size());
      std::ranges::transform(all, cases.begin(), [](const Facts& traits) { return &traits; });
      return cases;
    };
    return {addresses(evidence.passes), addresses(evidence.failures), addresses(evidence.shrunk)};
  }

  View Meeting(const Condition& condition) const {
    return Part([&](const Facts& traits) { return Holds(condition, traits); });
  }

  View Outside(const Alternatives& alternatives) const {
    return Part([&](const Facts& traits) { return !AnyHolds(alternatives, traits); });
  }

  double FailureRate() const {
    return static_cast<double>(failures.size()) /
           static_cast<double>(failures.size() + passes.size());
  }

  template <class Test>
  View Part(const Test& test) const {
    return {Where(passes, test), Where(failures, test), Where(shrunk, test)};
  }

  Cases passes;
  Cases failures;
  Cases shrunk;
};

// How many of some cases have each value of one trait. A guard is then tested once for a value.
class Tally {
 public:
  Tally(const Cases& cases, std::string_view trait) {
    for (const Facts* traits : cases) ++counts_[traits->at(trait)];
  }

  size_t Meeting(const Guard& guard) const {
    size_t meeting = 0;
    for (const auto& [value, count] : counts_) meeting += guard.Allows(value) ? count : 0;
    return meeting;
  }

 private:
  std::map<Fact, size_t> counts_;
};

// No case can be drawn to have a given multiple of what follows from its values, so a claim about
// that could not be challenged.
std::vector<Guard> TestableStatements(const Trait& trait) {
  std::vector<Guard> statements = Statements(trait);
  if (trait.kind != Trait::Kind::kValues || !trait.is_number()) return statements;
  std::erase_if(statements, [](const Guard& guard) {
    const IntSet& set = std::get<Guard::Numbers>(guard.allowed).front();
    return set.multiple_of != 1 || set.not_multiple_of != 0;
  });
  return statements;
}

// The guards on a trait that allow all those values.
std::vector<Guard> GuardsFor(const Trait& trait, const std::set<Fact>& values) {
  const std::string name(trait.name);
  if (!trait.is_number()) {
    Guard::Words words;
    for (const std::string_view word : trait.words) {
      if (values.contains(word)) words.emplace_back(word);
    }
    return words.size() > kMostWords ? std::vector<Guard>() : std::vector<Guard>{{name, words}};
  }
  // Large cases are too slow to find the very edge, so the claim stops at the power of two below
  // it.
  constexpr int64_t kLargestExactBound = 1100;
  int64_t least = std::get<int64_t>(*values.begin());
  if (least > kLargestExactBound)
    least = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(least)));
  std::vector<Guard> guards = {{name, Guard::Numbers{{.min = least}}}};
  if (values.size() == 1) guards.push_back(Guard::Equal(name, *values.begin()));
  for (Guard& statement : TestableStatements(trait)) {
    const auto allows = [&](const Fact& value) { return statement.Allows(value); };
    if (std::ranges::all_of(values, allows)) guards.push_back(std::move(statement));
  }
  return guards;
}

// -log of the chance that the failures, scattered at random among the cases, all meet a guard that
// `meeting` of the passes meet.
double Surprise(size_t meeting, size_t passes, size_t failures) {
  const auto excluded = static_cast<double>(passes - meeting);
  if (excluded < std::max(kLeastExcluded, kLeastShare * static_cast<double>(passes))) return 0;
  double surprise = 0;
  for (size_t drawn = 1; drawn <= failures; ++drawn)
    surprise +=
        std::log(static_cast<double>(passes + drawn) / static_cast<double>(meeting + drawn));
  return surprise;
}

// What is drawn directly reads better than what follows from it.
double WeightOf(const Trait& trait) { return trait.kind == Trait::Kind::kDrawn ? 1 : 0.97; }

class Miner {
 public:
  Miner(const Operator& op, const TriggerEvidence& evidence) {
    for (const Trait& trait : TraitsOf(op)) {
      if (!evidence.discredited.contains(trait.name)) traits_.push_back(&trait);
    }
  }

  Condition Necessary(const View& view) const {
    if (view.failures.empty()) return {};
    std::vector<std::vector<Guard>> candidates;
    for (const Trait* trait : traits_) {
      std::set<Fact> values;
      for (const Facts* traits : view.failures) values.insert(traits->at(trait->name));
      for (const Facts* traits : view.shrunk) values.insert(traits->at(trait->name));
      candidates.push_back(GuardsFor(*trait, values));
    }
    Condition condition;
    for (View rest = view; condition.empty() || rest.FailureRate() < kRateThatNeedsNoMoreGuards;) {
      const Guard* next = MostTelling(candidates, rest);
      if (next == nullptr) break;
      condition.push_back(*next);
      rest = rest.Meeting({*next});
    }
    return WithoutIdleGuards(std::move(condition), view);
  }

  // The statement whose cases hold the largest part of the failures, beyond their share.
  std::optional<Guard> Seed(const View& view) const {
    const double usual_rate = view.FailureRate();
    std::optional<Guard> best;
    double most = 0;
    for (const Trait* trait : traits_) {
      const Tally failures(view.failures, trait->name);
      const Tally passes(view.passes, trait->name);
      for (Guard& statement : TestableStatements(*trait)) {
        const auto failed = static_cast<double>(failures.Meeting(statement));
        if (failed == 0) continue;
        const double rate = failed / (failed + static_cast<double>(passes.Meeting(statement)));
        const double gain = WeightOf(*trait) * failed * std::log(rate / usual_rate);
        if (gain <= most) continue;
        most = gain;
        best = std::move(statement);
      }
    }
    return best;
  }

 private:
  // `candidates` has the guards of each trait. Null if none is surprising.
  const Guard* MostTelling(const std::vector<std::vector<Guard>>& candidates,
                           const View& view) const {
    const Guard* best = nullptr;
    double most = kLeastSurpriseOfGuard;
    for (size_t i = 0; i < traits_.size(); ++i) {
      const Tally passes(view.passes, traits_[i]->name);
      for (const Guard& guard : candidates[i]) {
        const double surprise =
            WeightOf(*traits_[i]) *
            Surprise(passes.Meeting(guard), view.passes.size(), view.failures.size());
        if (surprise <= most) continue;
        best = &guard;
        most = surprise;
      }
    }
    return best;
  }

  // An early guard may add nothing to the later ones.
  static Condition WithoutIdleGuards(Condition condition, const View& view) {
    for (size_t i = 0; i < condition.size();) {
      Condition others = condition;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      const Cases passes = view.Meeting(others).passes;
      const size_t meeting = Tally(passes, condition[i].fact).Meeting(condition[i]);
      if (Surprise(meeting, passes.size(), view.failures.size()) >= kLeastSurpriseOfGuard) {
        ++i;
      } else {
        condition = std::move(others);
      }
    }
    return condition;
  }

  std::vector<const Trait*> traits_;
};

bool IsSharp(const View& own) {
  return own.failures.size() >= kFewestFailuresOfAnAlternative &&
         own.FailureRate() >= kLeastFailureRateOfAnAlternative;
}

// Peels off the failures that one condition sets apart, until one sets apart all the rest.
Alternatives Cover(const Miner& miner, const View& all) {
  Alternatives cover;
  while (cover.size() < kMostAlternatives) {
    const View rest = all.Outside(cover);
    Condition last = cover.empty() ? Condition() : miner.Necessary(rest);
    if (!last.empty() && IsSharp(rest.Meeting(last))) {
      cover.push_back(std::move(last));
      return cover;
    }
    const std::optional<Guard> seed = miner.Seed(rest);
    if (!seed) break;
    View seeded = rest.Meeting({*seed});
    seeded.passes = rest.passes;
    cover.push_back(miner.Necessary(seeded));
  }
  return {};
}

}  // namespace

Condition MineCondition(const Operator& op, const TriggerEvidence& evidence,
                        const Alternatives& given) {
  const View view = View::Of(evidence).Part(
      [&](const Facts& traits) { return given.empty() || AnyHolds(given, traits); });
  if (!given.empty() && view.FailureRate() >= kRateThatNeedsNoMoreGuards) return {};
  return Miner(op, evidence).Necessary(view);
}

std::optional<Guard> LikeliestGuard(const Operator& op, const TriggerEvidence& evidence) {
  return Miner(op, evidence).Seed(View::Of(evidence));
}

Alternatives MineAlternatives(const Operator& op, const TriggerEvidence& evidence,
                              const Condition& common) {
  const Miner miner(op, evidence);
  const View all = View::Of(evidence).Meeting(common);
  // Two halves of one sharp condition are no alternatives.
  const View narrowed = all.Meeting(miner.Necessary(all));
  if (narrowed.FailureRate() >= kRateThatNeedsNoMoreGuards) return {};
  Alternatives cover = Cover(miner, all);
  // Each is found again from the failures that it alone has to cover.
  for (size_t i = 0; i < cover.size(); ++i) {
    Alternatives others = cover;
    others.erase(others.begin() + static_cast<ptrdiff_t>(i));
    const View own = all.Outside(others);
    cover[i] = miner.Necessary(own);
    if (cover[i].empty() || !IsSharp(own.Meeting(cover[i]))) return {};
  }
  const size_t excluded = narrowed.Outside(cover).passes.size();
  return 2 * excluded >= std::max(narrowed.passes.size(), kFewestPassesToExplain) ? cover
                                                                                  : Alternatives();
}

}  // namespace qverify::diagnosis
