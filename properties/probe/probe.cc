#include "properties/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "properties/gate/draw_trial.h"
#include "properties/generators/traits.h"
#include "properties/operator_properties.h"
#include "properties/probe/limits.h"

namespace qverify {
namespace {

constexpr uint64_t kSeed = 0x70726f6265;

// The probe ends early if at most kFewRefusals of the first kOpeningCases are refused.
constexpr size_t kOpeningCases = 24;
constexpr size_t kFewRefusals = 2;

constexpr size_t kSearchesForEachTrait = 30;
constexpr size_t kShortSearch = 100;
constexpr int kWideningPasses = 8;
constexpr int kSettlingRounds = 6;
constexpr int kDoubtsOfALimit = 12;
constexpr size_t kSettlingCases = 96;

// Some wishes cannot be met, such as a block size without blocks.
constexpr int kAttempts = 80;
constexpr int kMostVainWishes = 3;

// The earlier of the usual values are likelier.
void PreferUsual(const Trait& trait, Dice& dice, Condition& preferred) {
  std::erase_if(preferred, [&](const Guard& guard) { return guard.fact == trait.name; });
  if (trait.usual.empty()) return;
  const size_t first = dice.Index(trait.usual.size());
  const size_t second = dice.Index(trait.usual.size());
  preferred.push_back(Guard::Equal(trait.name, trait.usual[std::min(first, second)]));
}

// Gives the rest of a trait's family the guard `like`, as when uint8 data goes with a uint8 kernel.
void PreferAlike(const Operator& op, const Trait& trait, const Guard& like, Condition& preferred) {
  if (trait.family.empty()) return;
  for (const Trait& other : TraitsOf(op)) {
    if (other.family != trait.family || other.kind != Trait::Kind::kDrawn) continue;
    std::erase_if(preferred, [&](const Guard& guard) { return guard.fact == other.name; });
    preferred.push_back({std::string(other.name), like.allowed});
  }
}

std::string WithoutDigits(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isdigit(c) != 0 || c == ',' || c == ' '; });
  return text;
}

class Prober {
 public:
  Prober(const Operator& op, const ProfilePtr& profile, const Subset& declared,
         const std::function<TrialResult(const Trial&)>& run, const std::function<bool()>& go_on)
      : op_(op), profile_(profile), declared_(declared), run_(run), go_on_(go_on) {}

  Learned Learn(bool is_thorough) && {
    for (size_t i = 0; i < kOpeningCases; ++i) Try({declared_});
    if (answers_.refused.size() > kFewRefusals) {
      Search(is_thorough);
      for (int pass = 0; pass < kWideningPasses && !answers_.taken.empty(); ++pass) Widen(pass);
      for (int round = 0; round < kSettlingRounds && !answers_.taken.empty() && !Settle(); ++round)
        continue;
    }
    return {!answers_.taken.empty(), std::move(limits_), std::move(refusal_)};
  }

 private:
  // A refused case, from which the search goes on.
  struct Lead {
    Facts traits;
    size_t uses = 0;
  };

  // Returns whether there was a case to try.
  bool Try(const Wishes& wishes) {
    if (!go_on_()) return false;
    std::optional<Trial> trial = DrawTrial(op_, profile_, wishes, /*for_outside=*/true, dice_);
    if (!trial) return false;
    trial->where = fmt::format("probe {}", answers_.taken.size() + answers_.refused.size());
    trial->is_measured = false;
    TrialResult result = run_(*trial);
    if (result.traits.empty()) return false;
    if (result.judgement().verdict != CaseVerdict::kSkipped) {
      answers_.taken.push_back(std::move(result.traits));
      return true;
    }
    if (refusal_.empty()) refusal_ = result.judgement().reason;
    leads_[WithoutDigits(result.judgement().reason)].traits = result.traits;
    answers_.refused.push_back(std::move(result.traits));
    return true;
  }

  void Redraw(const Trait& trait, Condition& preferred) {
    PreferUsual(trait, dice_, preferred);
    if (!trait.usual.empty() && dice_.Chance(3, 4)) {
      PreferAlike(op_, trait, Guard(preferred.back()), preferred);
    }
  }

  // Looks for a first case that it takes. A program tests its conditions in turn, so a new reason
  // for a refusal is often progress, and the search goes on from the least tried one.
  void Search(bool is_thorough) {
    const std::vector<Trait>& traits = TraitsOf(op_);
    for (size_t i = 0; i < kSearchesForEachTrait * traits.size() && answers_.taken.empty(); ++i) {
      if (!is_thorough && leads_.size() == 1 && i == kShortSearch) return;
      const bool follows_lead = leads_.size() > 1 && i % 3 != 0;
      Condition preferred;
      if (follows_lead) {
        Lead& lead = std::ranges::min_element(leads_, {}, [](const auto& entry) {
                       return entry.second.uses;
                     })->second;
        ++lead.uses;
        preferred = Resembling(op_, lead.traits);
      }
      for (const Trait& trait : traits) {
        if (!follows_lead || dice_.Chance(1, 6)) Redraw(trait, preferred);
      }
      Try({declared_, std::move(preferred), kAttempts});
    }
  }

  Subset WithinLimits() const {
    Subset subset = declared_;
    subset.forbidden.insert(subset.forbidden.end(), limits_.begin(), limits_.end());
    return subset;
  }

  const Trait& TraitOf(const Guard& guard) const { return TraitNamed(op_, guard.fact); }

  // Cases that meet `beyond`. A limit that was inferred may be wrong, so any on the same trait or
  // its family is lifted; and with `drawn_only`, any on what merely follows from other traits.
  Subset Beyond(const Condition& beyond, bool drawn_only) const {
    const Trait& trait = TraitOf(beyond.front());
    Subset subset = declared_;
    std::ranges::copy(beyond, std::back_inserter(subset.required));
    std::ranges::copy_if(
        limits_, std::back_inserter(subset.forbidden), [&](const Condition& limit) {
          const Trait& limited = TraitOf(limit.front());
          const bool is_related = limited.name == trait.name ||
                                  (!trait.family.empty() && limited.family == trait.family);
          return !is_related && (!drawn_only || limited.kind == Trait::Kind::kDrawn);
        });
    return subset;
  }

  // A case like one that was taken, but for which `statement` holds.
  Wishes Stretching(const Guard& statement, int pass) {
    const Trait& trait = TraitOf(statement);
    const Facts& model = answers_.taken[dice_.Index(answers_.taken.size())];
    Wishes wishes = {Beyond({statement}, /*drawn_only=*/pass % 4 < 2), Resembling(op_, model),
                     kAttempts};
    if (pass % 2 == 1) PreferAlike(op_, trait, statement, wishes.preferred);
    // What goes with it may be unusual too, as a layout of the kernel goes with that of the data.
    for (const Trait& other : TraitsOf(op_)) {
      if (pass >= 4 && other.family != trait.family && dice_.Chance(1, 12))
        Redraw(other, wishes.preferred);
    }
    std::erase_if(wishes.preferred, [&](const Guard& guard) { return guard.fact == trait.name; });
    return wishes;
  }

  // Tries once each statement that holds for no case that was taken.
  void Widen(int pass) {
    for (const Trait& trait : TraitsOf(op_)) {
      for (const Guard& statement : Statements(trait)) {
        const auto holds = [&](const Facts& traits) { return statement.Holds(traits); };
        int& in_vain = vain_wishes_[ConditionText({statement})];
        if (in_vain >= kMostVainWishes || std::ranges::any_of(answers_.taken, holds)) continue;
        if (!Try(Stretching(statement, pass))) ++in_vain;
      }
    }
    limits_ = InferLimits(op_, answers_, /*with_pairs=*/false);
  }

  // A wrong limit would hide cases from the check, so each is tried with cases of every other kind.
  void Doubt() {
    for (const Condition& limit : std::vector(limits_)) {
      const size_t taken = answers_.taken.size();
      int& tries = doubts_[ConditionText(limit)];
      for (; tries < kDoubtsOfALimit && answers_.taken.size() == taken; ++tries) {
        // Every other one is like a case that was taken, so that nothing else gets it refused.
        const Facts& model = answers_.taken[dice_.Index(taken)];
        Condition preferred = tries % 2 == 0 ? Condition() : Resembling(op_, model);
        std::erase_if(preferred, [&](const Guard& guard) { return TraitOf(guard).is_number(); });
        Try({Beyond(limit, /*drawn_only=*/tries % 3 == 0), std::move(preferred), kAttempts});
      }
    }
  }

  // Finds what is refused only in combination. Returns whether the limits have come to rest.
  bool Settle() {
    Doubt();
    limits_ = InferLimits(op_, answers_, /*with_pairs=*/true);
    const size_t before = answers_.refused.size();
    const Wishes wishes = {WithinLimits()};
    for (size_t i = 0; i < kSettlingCases; ++i) Try(wishes);
    limits_ = InferLimits(op_, answers_, /*with_pairs=*/true);
    const auto was_doubted = [&](const Condition& limit) {
      return doubts_.contains(ConditionText(limit));
    };
    return answers_.refused.size() - before <= kSettlingCases / 12 &&
           std::ranges::all_of(limits_, was_doubted);
  }

  const Operator& op_;
  const ProfilePtr& profile_;
  const Subset& declared_;
  const std::function<TrialResult(const Trial&)>& run_;
  const std::function<bool()>& go_on_;
  Dice dice_ = Dice(kSeed, 0);
  Answers answers_;
  std::vector<Condition> limits_;
  std::map<std::string, Lead> leads_;  // By reason.
  std::map<std::string, int> vain_wishes_;
  std::map<std::string, int> doubts_;
  std::string refusal_;
};

}  // namespace

Learned Probe(const Operator& op, const ProfilePtr& profile, const Subset& declared,
              const std::function<TrialResult(const Trial&)>& run,
              const std::function<bool()>& go_on, bool is_asked_for) {
  return Prober(op, profile, declared, run, go_on)
      .Learn(is_asked_for || !PropertiesOf(op).is_seldom_offered);
}

}  // namespace qverify
