#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::peers {

// The Python files of this folder, by their names.
const std::vector<EmbeddedFile>& Scripts();

}  // namespace qverify::peers
