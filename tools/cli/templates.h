#ifndef QVERIFY_TOOLS_CLI_TEMPLATES_H_
#define QVERIFY_TOOLS_CLI_TEMPLATES_H_

#include <string_view>
#include <vector>

#include "core/embedded_file.h"

namespace qverify::cli {

// The files that init and record hand out, each named by its set: "c/kernel.c", "board/runner.c".
const std::vector<EmbeddedFile>& Templates();

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_TEMPLATES_H_
