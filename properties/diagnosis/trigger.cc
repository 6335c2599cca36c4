#include "properties/diagnosis/trigger.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "properties/generators/traits.h"

namespace qverify::diagnosis {
namespace {

// Of some hundred guards, none should hold for all the failures by chance.
constexpr double kLeastSurpriseOfGuard = 10;

// A guard that rules out only a few odd passes is true, but tells nothing.
constexpr double kLeastExcluded = 6;
constexpr double kLeastShare = 0.1;

constexpr size_t kVariations = 150;
constexpr size_t kChallenges = 30;
constexpr int kMostRounds = 12;

struct Candidate {
  Guard guard;
  double weight;  // What is drawn directly reads better than what follows from it.
};

std::vector<Guard> GuardsFor(const Trait& trait, const std::set<Fact>& values) {
  if (!trait.is_number()) {
    Guard::Words words;
    for (const std::string_view word : trait.words) {
      if (values.contains(word)) words.emplace_back(word);
    }
    // A long list is more likely to be incomplete than to be a cause.
    if (words.size() > 4) return {};
    return {{std::string(trait.name), words}};
  }
  std::vector<Guard> guards = {
      {std::string(trait.name), Guard::Numbers{{.min = std::get<int64_t>(*values.begin())}}}};
  for (Guard& statement : Statements(trait)) {
    const auto allows = [&](const Fact& value) { return statement.Allows(value); };
    if (std::ranges::all_of(values, allows)) guards.push_back(std::move(statement));
  }
  return guards;
}

// The guards that hold for every failure.
std::vector<Candidate> Candidates(const Operator& op, const TriggerEvidence& evidence) {
  std::vector<Candidate> candidates;
  for (const Trait& trait : TraitsOf(op)) {
    std::set<Fact> values;
    for (const Facts& traits : evidence.failures) values.insert(traits.at(trait.name));
    for (const Facts& traits : evidence.shrunk) values.insert(traits.at(trait.name));
    for (Guard& guard : GuardsFor(trait, values)) {
      candidates.push_back({std::move(guard), trait.kind == Trait::Kind::kDrawn ? 1 : 0.9});
    }
  }
  return candidates;
}

std::vector<const Facts*> PassesWhere(const Condition& condition, const TriggerEvidence& evidence) {
  std::vector<const Facts*> passes;
  for (const Facts& traits : evidence.passes) {
    if (Holds(condition, traits)) passes.push_back(&traits);
  }
  return passes;
}

// -log of the chance that the failures, scattered at random among the cases, all meet the guard.
double Surprise(const Guard& guard, const std::vector<const Facts*>& passes, size_t failures) {
  const auto meeting =
      std::ranges::count_if(passes, [&](const Facts* traits) { return guard.Holds(*traits); });
  const auto excluded = static_cast<double>(std::ssize(passes) - meeting);
  if (excluded < std::max(kLeastExcluded, kLeastShare * static_cast<double>(passes.size())))
    return 0;
  double surprise = 0;
  for (size_t drawn = 1; drawn <= failures; ++drawn) {
    surprise +=
        std::log(static_cast<double>(passes.size() + drawn) / static_cast<double>(meeting + drawn));
  }
  return surprise;
}

Condition Without(Condition condition, size_t index) {
  condition.erase(condition.begin() + static_cast<ptrdiff_t>(index));
  return condition;
}

Condition Mine(const Operator& op, const TriggerEvidence& evidence) {
  const std::vector<Candidate> candidates = Candidates(op, evidence);
  const size_t failures = evidence.failures.size();
  Condition trigger;
  while (true) {
    const std::vector<const Facts*> passes = PassesWhere(trigger, evidence);
    const Candidate* best = nullptr;
    double most = kLeastSurpriseOfGuard;
    for (const Candidate& candidate : candidates) {
      const double surprise = candidate.weight * Surprise(candidate.guard, passes, failures);
      if (surprise <= most) continue;
      best = &candidate;
      most = surprise;
    }
    if (best == nullptr) break;
    trigger.push_back(best->guard);
  }
  // An early guard may add nothing to the later ones.
  for (size_t i = 0; i < trigger.size();) {
    if (Surprise(trigger[i], PassesWhere(Without(trigger, i), evidence), failures) >=
        kLeastSurpriseOfGuard) {
      ++i;
    } else {
      trigger = Without(trigger, i);
    }
  }
  return trigger;
}

class Inquiry {
 public:
  Inquiry(TriggerEvidence& evidence, Questioner& questioner, const Cause& cause)
      : evidence_(evidence), questioner_(questioner), cause_(cause) {}

  // Asks about cases in `subset` that are like failures, the smallest one most of all, until
  // `enough` have shown the fault.
  void Vary(const Subset& subset, size_t count, size_t enough) {
    size_t shown = 0;
    for (size_t i = 0; i < count && shown < enough && questioner_.CanAsk(); ++i) {
      const bool of_smallest = i % 2 == 0 && !evidence_.shrunk.empty();
      const Facts& model = of_smallest ? evidence_.shrunk.back()
                                       : evidence_.failures[dice_.Index(evidence_.failures.size())];
      const std::optional<Observation> seen = questioner_.AskLike(model, subset);
      if (!seen) continue;
      if (cause_.IsAbsentFrom(*seen)) {
        evidence_.passes.push_back(Describe(seen->input));
      } else if (cause_.Shows(*seen)) {
        evidence_.failures.push_back(Describe(seen->input));
        ++shown;
      }
    }
  }

  void Challenge(const Condition& trigger) {
    for (size_t i = 0; i < trigger.size(); ++i) {
      Vary({Without(trigger, i), {{trigger[i]}}}, kChallenges, 2);
    }
  }

 private:
  TriggerEvidence& evidence_;
  Questioner& questioner_;
  const Cause& cause_;
  Dice dice_ = Dice(0, 1);
};

}  // namespace

Condition FindTrigger(const Operator& op, TriggerEvidence evidence, Questioner& questioner,
                      const Cause& cause) {
  constexpr size_t kEnoughFailures = 25;
  if (evidence.passes.empty()) return {};
  Inquiry inquiry(evidence, questioner, cause);
  inquiry.Vary({}, kVariations, kEnoughFailures);
  Condition trigger = Mine(op, evidence);
  for (int round = 0; round < kMostRounds && questioner.CanAsk(); ++round) {
    inquiry.Challenge(trigger);
    Condition revised = Mine(op, evidence);
    if (revised == trigger) break;
    trigger = std::move(revised);
  }
  return OneGuardPerFact(trigger);
}

}  // namespace qverify::diagnosis
