#ifndef QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_
#define QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_

#include <string_view>
#include <vector>

namespace qverify {

struct ProfileText {
  std::string_view name;
  std::string_view toml;
};

// The files of core/profiles/, in order of their names. EmbedProfiles.cmake writes the definition.
const std::vector<ProfileText>& BuiltinProfileTexts();

}  // namespace qverify

#endif  // QVERIFY_CORE_PROFILE_FILE_BUILTIN_TEXTS_H_
