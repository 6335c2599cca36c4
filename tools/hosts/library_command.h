#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace qverify::hosts {

// The command that serves a plug-in, in a process that has the runtime of any sanitizer that the
// plug-in was built with. Throws InputError if that runtime is nowhere to be found.
std::vector<std::string> LibraryCommand(const std::filesystem::path& library);

}  // namespace qverify::hosts
