#ifndef QVERIFY_TOOLS_ADAPTERS_SOURCES_H_
#define QVERIFY_TOOLS_ADAPTERS_SOURCES_H_

#include <vector>

#include "core/embedded_file.h"

namespace qverify::adapters {

// The adapters' files, by their path in this folder, and the Python package's under "qverify/".
const std::vector<EmbeddedFile>& Sources();

}  // namespace qverify::adapters

#endif  // QVERIFY_TOOLS_ADAPTERS_SOURCES_H_
