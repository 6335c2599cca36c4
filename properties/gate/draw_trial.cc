#include "properties/gate/draw_trial.h"

#include <utility>

#include "core/input_error.h"
#include "properties/generators/mend.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"
#include "reference/bounds/bounds.h"

namespace qverify {
namespace {

constexpr int kMostDraws = 12;
constexpr int kMostMendings = 2;

std::optional<Trial> Defined(Case input, const ProfilePtr& profile, const Subset& subset,
                             int most_mendings) {
  for (int mendings = 0;; ++mendings) {
    std::optional<Expectation> expectation = TryExpect(input, *profile);
    if (!expectation || !ChecksSomething(*expectation)) return std::nullopt;
    if (MayBeAsked(*expectation)) {
      return Trial{
          .input = std::move(input), .profile = profile, .expectation = std::move(expectation)};
    }
    if (mendings == most_mendings) return std::nullopt;
    std::optional<Case> mended = Mended(input, *expectation);
    if (!mended || !subset.Contains(Describe(*mended))) return std::nullopt;
    input = std::move(*mended);
  }
}

}  // namespace

std::optional<Trial> DrawTrial(const Operator& op, const ProfilePtr& profile, const Wishes& wishes,
                               bool for_outside, Dice& dice) {
  for (int draw = 0; draw < kMostDraws; ++draw) {
    try {
      std::optional<Case> input = Generate(op, *profile, wishes, dice);
      if (!input) return std::nullopt;
      if (!for_outside) return Trial{std::move(*input), profile};
      if (auto trial = Defined(std::move(*input), profile, wishes.subset, kMostMendings))
        return trial;
    } catch (const InputError&) {
      continue;  // A case of our own making that is past a limit is no fault of the user's.
    }
  }
  return std::nullopt;
}

std::optional<Trial> TrialOf(std::optional<Case> input, const ProfilePtr& profile,
                             const Subset& subset, bool for_outside, bool may_mend) {
  if (!input || profile->Choose(*input) == nullptr || !subset.Contains(Describe(*input)))
    return std::nullopt;
  if (!for_outside) return Trial{*std::move(input), profile};
  return Defined(*std::move(input), profile, subset, may_mend ? kMostMendings : 0);
}

Trial AtItsBounds(const Trial& trial, const Subset& subset, bool for_outside, Dice& dice) {
  std::optional<Case> input =
      reference::WithWitnesses(trial.input, *trial.profile, dice.UpTo(UINT32_MAX));
  return TrialOf(std::move(input), trial.profile, subset, for_outside).value_or(trial);
}

}  // namespace qverify
