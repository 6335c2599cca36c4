#include "properties/identify/separators.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "properties/gate/draw_trial.h"
#include "properties/gate/parallel.h"
#include "properties/generators/shrink.h"
#include "properties/generators/traits.h"
#include "properties/identify/box.h"
#include "properties/identify/contrast.h"
#include "properties/identify/variants.h"
#include "properties/judge/judge.h"

namespace qverify::identify {
namespace {

constexpr size_t kDrawsLikeTheModel = 256;
constexpr size_t kDraws = 1536;
constexpr size_t kDrawsAtOnce = 64;
constexpr size_t kShrinkCalls = 600;

using Pair = std::pair<ProfilePtr, ProfilePtr>;

// The user is to run it, so both must define all of it.
bool Separates(Predictions& predictions, const Pair& pair) {
  return predictions.Between(*pair.first, *pair.second).contradicts &&
         IsWhollyDefined(*predictions.Of(*pair.first)) &&
         IsWhollyDefined(*predictions.Of(*pair.second));
}

// The types and the granularity of a case.
Condition TypesOf(const Case& model) {
  Condition types;
  for (const auto& [trait, value] : Describe(model)) {
    if (trait == "input" || trait == "output" || trait == "kernel" || trait == "granularity")
      types.push_back(Guard::Equal(trait, value));
  }
  return types;
}

Separator::Answer AnswerOf(const Profile& profile, const std::vector<ProfilePtr>& all,
                           Predictions& predictions) {
  Separator::Answer answer = {.outputs = predictions.Of(profile)->Values()};
  for (const ProfilePtr& other : all) {
    const Expectation* expected = predictions.Of(*other);
    if (expected != nullptr && IsWhollyDefined(*expected) && expected->Values() == answer.outputs)
      answer.profiles.push_back(other->name);
  }
  return answer;
}

Separator Shrunk(const Case& found, const Pair& pair, const std::vector<ProfilePtr>& all,
                 std::vector<Pair>& open) {
  const auto still_separates = [&](const Case& smaller) {
    Predictions predictions(smaller);
    return Separates(predictions, pair);
  };
  Predictions small(Shrink(found, still_separates, kShrinkCalls));
  std::erase_if(open, [&](const Pair& other) {
    return Separates(small, other) || Separates(small, {other.second, other.first});
  });
  return {small.input().data(), AnswerOf(*pair.first, all, small),
          AnswerOf(*pair.second, all, small)};
}

}  // namespace

std::vector<Separator> FindSeparators(const std::vector<ProfilePtr>& profiles, const Case& model,
                                      size_t jobs) {
  const Operator& op = model.op();
  std::vector<Pair> open;
  for (const ProfilePtr& first : profiles) {
    for (const ProfilePtr& second : profiles) {
      if (OwnRules(op, model.format(), *first) != OwnRules(op, model.format(), *second))
        open.emplace_back(first, second);
    }
  }
  std::vector<Separator> separators;
  for (size_t first = 0; first < kDraws && !open.empty(); first += kDrawsAtOnce) {
    const Wishes wishes = {SmallCases({model.format().cases}),
                           first < kDrawsLikeTheModel ? TypesOf(model) : Condition()};
    std::vector<std::optional<Predictions>> round(kDrawsAtOnce);
    ParallelFor(round.size(), jobs, [&](size_t i) {
      Dice dice(0, first + i);
      const ProfilePtr& aim = open[(first + i) % open.size()].first;
      const std::optional<Trial> trial = DrawTrial(op, aim, wishes, /*for_outside=*/true, dice);
      if (!trial) return;
      round[i].emplace(trial->input);
      for (const Pair& pair : open) round[i]->Of(*pair.first);
    });
    for (std::optional<Predictions>& drawn : round) {
      const auto found = std::ranges::find_if(
          open, [&](const Pair& pair) { return drawn && Separates(*drawn, pair); });
      if (found != open.end())
        separators.push_back(Shrunk(drawn->input(), Pair(*found), profiles, open));
    }
  }
  return separators;
}

}  // namespace qverify::identify
