// Writing a command's outputs, without destroying the user's files or losing one in silence.
#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <string_view>

namespace qverify::cli {

using Files = std::map<std::filesystem::path, std::string>;

// Says on standard error that an output was lost. The command goes on, but will not exit with 0.
void ReportLostOutput(std::string_view what);
bool HasLostOutput();

// Writes text for people. A reader that has gone, as after `| head`, wanted no more of it.
void Show(std::ostream& stream, std::string_view text);

// Where `path` leads, even through a link to a file that does not exist yet.
std::filesystem::path PlaceOf(std::filesystem::path path);

// The rest throw InputError.

void RefuseToOverwrite(const std::filesystem::path& path);
void RefuseToReplaceInput(const std::filesystem::path& path);

// Whole or not at all, and never over an input. "-" is standard output.
void WriteOutput(const std::filesystem::path& path, std::string_view text);

// It writes nothing if one of them is an input, or unless `force`, exists with other contents.
void WriteFiles(const Files& files, bool force);

// The templates of a set, such as "c", as files in `folder`.
Files TemplatesOf(const std::string& set, const std::filesystem::path& folder);

}  // namespace qverify::cli
