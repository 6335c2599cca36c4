#pragma once

#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::reports {

const std::vector<EmbeddedFile>& StyleSheets();

}  // namespace qverify::reports
