// A counterexample as a case file, with the command that runs it again.
#pragma once

#include <filesystem>
#include <string>

#include "core/report/report.h"

namespace qverify::saved {

// A case names a profile's file relative to itself.
std::string ProfileSeenFrom(const std::filesystem::path& folder, const std::string& profile);

// `path` as an argument that no command takes for an option.
std::string AsArgument(const std::filesystem::path& path);

// Sets its file and its replay command. That is `whole_command` if there is one, or else a replay
// of the file, with `arguments` at its end.
void Locate(Counterexample& found, const std::filesystem::path& path, const std::string& arguments,
            const std::string& whole_command = "");

// Writes it under a name that comes from its content, so that it overwrites no other finding, and
// locates it there. Throws InputError.
void SaveCounterexample(Counterexample& found, const std::filesystem::path& folder,
                        const std::string& arguments, const std::string& whole_command = "");

}  // namespace qverify::saved
