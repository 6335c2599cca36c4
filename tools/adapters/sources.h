#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::adapters {

// The adapters' files, by their path in this folder, and the Python package's under "qverify/".
const std::vector<EmbeddedFile>& Sources();

}  // namespace qverify::adapters
