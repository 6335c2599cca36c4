#include "properties/judge/knob_change.h"

#include <algorithm>
#include <utility>

#include "core/knobs.h"
#include "reference/oracle.h"
#include "reference/reference.h"

namespace qverify {

bool Apply(const std::vector<KnobChange>& changes, Arithmetic& arithmetic) {
  const std::vector<Knob> knobs = KnobsOf(arithmetic);
  for (const KnobChange& change : changes) {
    const auto knob = std::ranges::find(knobs, change.knob, &Knob::name);
    if (knob == knobs.end()) return false;
    const auto setting = std::ranges::find(knob->settings, change.value, &Setting::name);
    if (setting == knob->settings.end()) return false;
    *knob->index = static_cast<uint8_t>(setting - knob->settings.begin());
  }
  return ConflictIn(arithmetic).empty();
}

bool TakesCase(const Profile& profile, const Case& input) {
  const Choice* choice = profile.Choose(input);
  return choice != nullptr &&
         reference::Oracle(input, choice->arithmetic, choice->body).TakesCase();
}

std::optional<Expectation> TryExpect(const Case& input, const Profile& profile) {
  auto expected = reference::Expect(input, profile);
  auto* expectation = std::get_if<Expectation>(&expected);
  if (expectation == nullptr) return std::nullopt;
  return std::move(*expectation);
}

std::optional<Expectation> TryExpect(const Case& input, const Profile& profile,
                                     const std::vector<KnobChange>& changes) {
  const Choice* chosen = profile.Choose(input);
  if (chosen == nullptr) return std::nullopt;
  Choice choice = chosen->Corrected();
  if (!Apply(changes, choice.arithmetic)) return std::nullopt;
  if (choice.body && !Apply(changes, choice.body->arithmetic)) return std::nullopt;
  return TryExpect(input, Profile{.rules = {{input.data().op, {}, choice}}});
}

}  // namespace qverify
