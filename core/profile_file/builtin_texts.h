#ifndef QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_
#define QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_

#include <vector>

#include "core/embedded_file.h"

namespace qverify {

// The files of core/profiles/, in order of their names, which have no extension.
const std::vector<EmbeddedFile>& BuiltinProfileTexts();

}  // namespace qverify

#endif  // QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_
