// The programs that put real frameworks behind `--impl adapter:NAME`. Their sources are compiled
// in, and each is installed into a folder of its own. All of these throw InputError.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::adapters {

std::vector<std::string_view> Names();
// All that can follow "adapter:", such as "litert" and "litert-xnnpack".
std::vector<std::string> NamesWithVariants();

std::filesystem::path FolderOf(std::string_view name);
bool IsInstalled(std::string_view name);

// These take a name, or one with a variant, as in "litert-xnnpack".

// Fetches nothing if it is installed already. `python` makes the environment, or is the one that
// the adapter runs in, if no package has its framework.
void Install(std::string_view adapter, const std::optional<std::string>& python);

// The command that starts it.
std::vector<std::string> CommandOf(std::string_view adapter);

}  // namespace qverify::adapters
