#ifndef QVERIFY_TOOLS_PEERS_SCRIPTS_H_
#define QVERIFY_TOOLS_PEERS_SCRIPTS_H_

#include <vector>

#include "core/embedded_file.h"

namespace qverify::peers {

// The Python files of this folder, by their names.
const std::vector<EmbeddedFile>& Scripts();

}  // namespace qverify::peers

#endif  // QVERIFY_TOOLS_PEERS_SCRIPTS_H_
