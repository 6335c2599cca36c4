#pragma once

#include <string>
#include <vector>

#include "core/profile.h"

namespace qverify {

// The lines of a profile file that make up a rule, without its [[heading]].
std::vector<std::string> RuleLines(const Rule& rule);

// A profile file with these rules. It reads back as the same rules.
std::string ProfileToml(const std::vector<Rule>& rules);

}  // namespace qverify
