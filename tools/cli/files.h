// Writing a command's files, without destroying the user's.

#ifndef QVERIFY_TOOLS_CLI_FILES_H_
#define QVERIFY_TOOLS_CLI_FILES_H_

#include <filesystem>
#include <map>
#include <string>

namespace qverify::cli {

using Files = std::map<std::filesystem::path, std::string>;

// All of these throw InputError.

void RefuseToOverwrite(const std::filesystem::path& path);

// Unless `force`, it writes nothing if one of them exists with other contents.
void WriteFiles(const Files& files, bool force);

// The templates of a set, such as "c", as files in `folder`.
Files TemplatesOf(const std::string& set, const std::filesystem::path& folder);

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_FILES_H_
