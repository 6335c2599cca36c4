#include "properties/generators/random_profile.h"

#include <algorithm>
#include <string>
#include <vector>
#include "core/knobs.h"

namespace qverify {
namespace {

void Draw(Dice& dice, const Knob& knob) {
  int64_t total = 0;
  for (const Setting& setting : knob.settings) total += setting.odds;
  int64_t rest = dice.Between(0, total - 1);
  const auto drawn = std::ranges::find_if(
      knob.settings, [&](const Setting& setting) { return (rest -= setting.odds) < 0; });
  *knob.index = static_cast<uint8_t>(drawn - knob.settings.begin());
}

void Draw(Dice& dice, RatioLimits& drawn) {
  if (dice.Chance(1, 6)) drawn.at_least = -static_cast<int>(dice.Between(8, 40));
  if (dice.Chance(1, 8)) drawn.below = static_cast<int>(dice.Between(0, 30));
  if (dice.Chance(1, 8)) drawn.at_most = static_cast<int>(dice.Between(0, 30));
}

}  // namespace

// A knob keeps what was drawn for it if the later ones can be set to suit. So a setting that needs
// several others is as likely as any.
Arithmetic RandomArithmetic(const Operator& op, Dice& dice) {
  constexpr int kMostAttempts = 200;
  const size_t format = op.formats.size() > 1 ? dice.Index(op.formats.size()) : 0;
  Arithmetic arithmetic = op.formats[format].default_arithmetic;
  const std::vector<Knob> knobs = KnobsOf(arithmetic);
  Dice spare(0, 0);
  for (auto knob = knobs.begin(); knob != knobs.end(); ++knob) {
    const Arithmetic sound = arithmetic;
    Draw(dice, *knob);
    for (int attempt = 0; attempt < kMostAttempts && !ConflictIn(arithmetic).empty(); ++attempt) {
      for (const Knob& later : std::span(knob + 1, knobs.end())) Draw(spare, later);
    }
    if (!ConflictIn(arithmetic).empty()) arithmetic = sound;
  }
  Arithmetic limited = arithmetic;
  if (RatioLimits* limits = RatioLimitsOf(limited)) Draw(dice, *limits);
  return ConflictIn(limited).empty() ? limited : arithmetic;
}

Profile RandomProfile(const Operator& op, Dice& dice) {
  const Rule rule = {.op = std::string(op.name), .choice = {RandomArithmetic(op, dice)}};
  return {.name = "random", .rules = {rule}};
}

Profile BuiltinOrRandomProfile(const Operator& op, Dice& dice) {
  if (dice.Chance(1, 2)) return RandomProfile(op, dice);
  std::vector<ProfilePtr> able = BuiltinProfiles();
  std::erase_if(able,
                [&](const ProfilePtr& profile) { return profile->RulesFor(op.name).empty(); });
  if (able.empty()) return RandomProfile(op, dice);
  return *able[dice.Index(able.size())];
}

}  // namespace qverify
