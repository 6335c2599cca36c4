#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::fuzz {

// Named TARGET/FILE. Those under "beside/" are files that a seed refers to.
const std::vector<EmbeddedFile>& SeedFiles();

}  // namespace qverify::fuzz
