#ifndef QVERIFY_FUZZ_SEED_FILES_H_
#define QVERIFY_FUZZ_SEED_FILES_H_

#include <vector>

#include "core/embedded_file.h"

namespace qverify::fuzz {

// Named TARGET/FILE. Those under "beside/" are files that a seed refers to.
const std::vector<EmbeddedFile>& SeedFiles();

}  // namespace qverify::fuzz

#endif  // QVERIFY_FUZZ_SEED_FILES_H_
