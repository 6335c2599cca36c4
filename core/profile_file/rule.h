#pragma once

#include "core/operator.h"
#include "core/profile.h"
#include "core/profile_file/toml_fields.h"

namespace qverify {

// Reads one [[operator]] table of a profile file. Throws InputError.
Rule ReadRule(const Operator& op, const TomlField& table);

}  // namespace qverify
