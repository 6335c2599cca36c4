#include "properties/diagnosis/questioner.h"

#include <algorithm>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/gate/draw_trial.h"
#include "properties/generators/siblings.h"
#include "properties/generators/size_plan.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {

namespace {

constexpr int kAttempts = 80;

}  // namespace

Questioner::Questioner(const Finding& origin, const Subject& subject)
    : subject_(subject),
      culprit_(origin.culprit),
      op_(origin.seen.input.op()),
      profile_(origin.seen.profile),
      declared_(subject.SubsetOf(op_)),
      defined_only_(subject.is_outside() && MayBeAsked(origin.seen.expectation)) {
  if (!declared_.Contains(origin.traits)) declared_ = {};
}

bool Questioner::CanAsk() const { return culprit_ != nullptr && calls_left_ > 0 && !MustStop(); }

Subset Questioner::Within(const Subset& subset) const {
  Subset both = declared_;
  AppendAll(subset.required, both.required);
  AppendAll(subset.forbidden, both.forbidden);
  return both;
}

std::optional<Trial> Questioner::DrawLike(const Facts& model, const Subset& subset) {
  Wishes wishes = {Within(subset), Resembling(op_, model), kAttempts};
  // From a near twin to a distant relative.
  const int percent_varied = dice_.OneOf({5, 15, 40});
  std::erase_if(wishes.preferred, [&](const Guard&) { return dice_.Chance(percent_varied, 100); });
  return DrawTrial(op_, profile_, wishes, defined_only_, dice_);
}

std::optional<Trial> Questioner::DrawAny(const Subset& subset) {
  constexpr int64_t kLargestCheapSize = 1100;
  const std::vector<SizeToCover>& plan = SizePlanOf(op_);
  const SizeToCover& size = plan[dice_.Index(plan.size())];
  const bool is_planned = size.sizes.max <= kLargestCheapSize && dice_.Chance(1, 2);
  const Wishes wishes =
      is_planned ? size.WishesWithin(Within(subset), dice_) : Wishes{Within(subset), {}, kAttempts};
  return DrawTrial(op_, profile_, wishes, defined_only_, dice_);
}

std::optional<Trial> Questioner::DrawNear(const Case& base, const Subset& subset) {
  constexpr int kWalks = 8;
  constexpr int kStepsOfAWalk = 3;
  const std::vector<Change> changes = AllChangesOf(op_);
  for (int walk = 0; walk < kWalks; ++walk) {
    Case near = base;
    for (int step = 0; step < kStepsOfAWalk; ++step) {
      near = Sibling(near, changes[dice_.Index(changes.size())], declared_, dice_).value_or(near);
      if (near.data() == base.data()) continue;
      if (std::optional<Trial> trial = TrialOf(near, profile_, Within(subset), defined_only_))
        return trial;
    }
  }
  return std::nullopt;
}

std::optional<Observation> Questioner::Observe(Trial trial) {
  Reply reply = qverify::Ask(*culprit_, trial);
  calls_left_ -=
      std::min(calls_left_, std::max(CostOf(reply), CostOf(trial.input)) + trial.earlier.size());
  if (Interrupted()) return std::nullopt;
  trial.is_measured = false;
  std::optional<Observation> seen = JudgeTrial(trial, {std::move(reply)}, subject_).observation;
  return seen && seen->judgement.excused.empty() ? std::move(seen) : std::nullopt;
}

std::optional<Observation> Questioner::Ask(std::optional<Trial> trial) {
  return trial && CanAsk() ? Observe(*std::move(trial)) : std::nullopt;
}

std::optional<Observation> Questioner::Ask(const Case& input, const Calls& earlier) {
  if (!CanAsk() || !declared_.Contains(Describe(input))) return std::nullopt;
  std::optional<Expectation> expectation = TryExpect(input, *profile_);
  if (!expectation || !ChecksSomething(*expectation)) return std::nullopt;
  if (defined_only_ && !MayBeAsked(*expectation)) return std::nullopt;
  return Observe({.input = input,
                  .profile = profile_,
                  .expectation = std::move(expectation),
                  .earlier = earlier});
}

std::optional<Observation> Questioner::AskAfresh(const Case& input, const Calls& earlier) {
  const size_t calls_left = calls_left_;
  culprit_->Restart();
  std::optional<Observation> seen =
      Observe({.input = input, .profile = profile_, .earlier = earlier});
  calls_left_ = calls_left;
  return seen;
}

}  // namespace qverify::diagnosis
