#include "properties/diagnosis/questioner.h"

#include <algorithm>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/gate/draw_trial.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {

Questioner::Questioner(const Finding& origin, const Subject& subject)
    : subject_(subject),
      culprit_(origin.culprit),
      op_(origin.seen.input.op()),
      profile_(origin.seen.profile),
      declared_(subject.SubsetOf(op_)),
      defined_only_(subject.is_outside() && IsWhollyDefined(origin.seen.expectation)) {
  if (!declared_.Contains(origin.traits)) declared_ = {};
}

bool Questioner::CanAsk() const { return culprit_ != nullptr && calls_left_ > 0 && !MustStop(); }

std::optional<Observation> Questioner::Observe(Trial trial) {
  Reply reply = qverify::Ask(*culprit_, trial.input, *profile_);
  calls_left_ -= std::min(calls_left_, std::max(CostOf(reply), CostOf(trial.input)));
  if (Interrupted()) return std::nullopt;
  trial.is_measured = false;
  return JudgeTrial(trial, {std::move(reply)}, subject_).observation;
}

std::optional<Observation> Questioner::Ask(const Case& input) {
  if (!CanAsk() || !declared_.Contains(Describe(input))) return std::nullopt;
  std::optional<Expectation> expectation = TryExpect(input, *profile_);
  if (!expectation || !ChecksSomething(*expectation)) return std::nullopt;
  if (defined_only_ && !IsWhollyDefined(*expectation)) return std::nullopt;
  return Observe({.input = input, .profile = profile_, .expectation = std::move(expectation)});
}

std::optional<Observation> Questioner::AskLike(const Facts& model, const Subset& subset) {
  constexpr int kAttempts = 80;
  if (!CanAsk()) return std::nullopt;
  Wishes wishes = {declared_, Resembling(op_, model), kAttempts};
  std::ranges::copy(subset.required, std::back_inserter(wishes.subset.required));
  std::ranges::copy(subset.forbidden, std::back_inserter(wishes.subset.forbidden));
  // From a near twin to a distant relative.
  const int percent_varied = dice_.OneOf({5, 15, 40});
  std::erase_if(wishes.preferred, [&](const Guard&) { return dice_.Chance(percent_varied, 100); });
  const std::optional<Trial> trial = DrawTrial(op_, profile_, wishes, defined_only_, dice_);
  return trial ? Observe(*trial) : std::nullopt;
}

std::optional<Observation> Questioner::AskAfresh(const Case& input) {
  const size_t calls_left = calls_left_;
  culprit_->Restart();
  std::optional<Observation> seen = Observe({input, profile_});
  calls_left_ = calls_left;
  return seen;
}

}  // namespace qverify::diagnosis
