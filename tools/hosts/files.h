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

// A new folder inside `parent`, which is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Sixteen digits that are the same on every machine, to name a file by or to notice a change.
std::string HexDigest(std::string_view contents);

// Its entries in order, without those that ReplaceFile() left unfinished. None if it is missing.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder);

}  // namespace qverify::hosts
