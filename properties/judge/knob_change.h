#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/expectation.h"
#include "core/profile.h"

namespace qverify {

// For example rounding = "away".
struct KnobChange {
  std::string knob;
  std::string value;
};

// Returns whether the result is sound. The arithmetic must have those knobs.
bool Apply(const std::vector<KnobChange>& changes, Arithmetic& arithmetic);

// Whether the profile has a rule for the case, whose arithmetic can take it.
bool TakesCase(const Profile& profile, const Case& input);

// What the reference allows under `profile`. Absent if that cannot take the case.
std::optional<Expectation> TryExpect(const Case& input, const Profile& profile);

// The same, with some knobs of the chosen arithmetic changed and any known defect undone. Absent
// too if the changes make no sense together. The operator must have those knobs.
std::optional<Expectation> TryExpect(const Case& input, const Profile& profile,
                                     const std::vector<KnobChange>& changes);

}  // namespace qverify
