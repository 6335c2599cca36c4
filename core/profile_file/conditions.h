// The TOML spellings that profiles and qverify.toml share.

#pragma once

#include <string_view>
#include <vector>

#include "core/guard.h"
#include "core/profile_file/toml_fields.h"

namespace qverify {

// Reads one value or a list of them: some of `words`, or if there are none, sets of integers.
// Throws InputError.
Guard ReadGuard(std::string_view fact, const std::vector<std::string_view>& words,
                const TomlField& field);

}  // namespace qverify
