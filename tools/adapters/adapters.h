// The programs that put real frameworks behind `--impl adapter:NAME`. Their sources are compiled
// in, and each is installed into a folder of its own. All of these throw InputError.

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::adapters {

std::vector<std::string_view> Names();

std::filesystem::path FolderOf(std::string_view name);
bool IsInstalled(std::string_view name);

// These take a name, or one with a variant, as in "litert-xnnpack".

// Fetches nothing if it is installed already. `python` makes the environment.
void Install(std::string_view adapter, const std::string& python);

// The command that starts it.
std::vector<std::string> CommandOf(std::string_view adapter);

}  // namespace qverify::adapters
