#pragma once

#include <string>
#include <vector>

#include "core/formats/wire.h"

namespace qverify::hosts {

// The text of cases.c, which defines what tools/plugin/cases.h declares. The cases must be valid,
// and each id a JSON string that C spells in the same way.
std::string CasesAsC(const std::vector<Question>& questions);

}  // namespace qverify::hosts
