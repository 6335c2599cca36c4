#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::peers {

// The peers' Python files, and those of tools/adapters/ that they import, by their names.
const std::vector<EmbeddedFile>& Scripts();

}  // namespace qverify::peers
