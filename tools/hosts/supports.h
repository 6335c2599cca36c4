#pragma once

#include <string>
#include <string_view>

#include "core/implementation.h"

namespace qverify::hosts {

// Reads a TOML document whose one key is "supports". `origin` appears in messages. Throws
// InputError.
Supports ParseSupports(std::string_view toml, const std::string& origin);

}  // namespace qverify::hosts
