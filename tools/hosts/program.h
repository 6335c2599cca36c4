// Implementations that run in a child process: cmd: and lib:.

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/implementation.h"

namespace qverify::hosts {

inline constexpr double kDefaultTimeout = 10;

struct HostSettings {
  std::string name;                     // As --impl spells it.
  std::filesystem::path folder;         // Where it runs. Empty for the working folder.
  std::optional<double> timeout;        // Seconds for one case.
  std::optional<double> start_timeout;  // By default three times that, and at least 10.
};

// Splits as a POSIX shell would, and expands nothing. Throws InputError.
std::vector<std::string> SplitCommand(std::string_view text);

// Both start it at once, and throw InputError if it cannot start.
std::unique_ptr<Implementation> HostProgram(std::vector<std::string> command,
                                            HostSettings settings);
std::unique_ptr<Implementation> HostLibrary(const std::string& path, HostSettings settings);

}  // namespace qverify::hosts
