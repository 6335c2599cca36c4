// Whole files, in and out. Everything here throws InputError, naming the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace qverify::hosts {

std::string ReadFile(const std::filesystem::path& path);

// Makes any folder that is missing.
void WriteFile(const std::filesystem::path& path, std::string_view text);

// The same through a second file, so that a kill, a power cut or a full disk leaves either the old
// contents or the new.
void ReplaceFile(const std::filesystem::path& path, std::string_view text);

// Sixteen digits that are the same on every machine, to name a file by or to notice a change.
std::string HexDigest(std::string_view contents);

// Its entries in order, without those that ReplaceFile() left unfinished. None if it is missing.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder);

}  // namespace qverify::hosts
