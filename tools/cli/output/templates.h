#pragma once

#include <string_view>
#include <vector>

#include "core/support/embedded_file.h"

namespace qverify::cli {

// The files that init and record hand out, each named by its set: "c/kernel.c", "board/runner.c".
const std::vector<EmbeddedFile>& Templates();

}  // namespace qverify::cli
