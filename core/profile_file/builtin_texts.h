#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify {

// The files of core/profiles/, in order of their names, which have no extension.
const std::vector<EmbeddedFile>& BuiltinProfileTexts();

}  // namespace qverify
