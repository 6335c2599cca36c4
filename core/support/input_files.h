// The files that this process depends on, so that none of its outputs replaces one. Each reader
// notes what it opens, since a case, a profile or a model may name further files.
#pragma once

#include <filesystem>
#include <optional>

namespace qverify {

// Both may be called from several threads.
void NoteInputFile(const std::filesystem::path& path);

// The input that `path` leads to, however either is spelt or linked.
std::optional<std::filesystem::path> InputFileAt(const std::filesystem::path& path);

}  // namespace qverify
