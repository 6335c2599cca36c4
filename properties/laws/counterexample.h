#pragma once

#include <functional>
#include <string>

#include "core/case.h"
#include "core/profile.h"
#include "properties/laws/laws.h"

namespace qverify::laws {

// Lines that give the arithmetic that the profile chooses, and then the case as JSON.
std::string Describe(const Case& input, const Profile& profile);

// Shrinks a case on which `check` is broken. Says how it is broken, and describes it.
std::string Counterexample(const Case& failing, const Profile& profile,
                           const std::function<Ruling(const Case&)>& check);

}  // namespace qverify::laws
