#pragma once

#include <filesystem>
#include <string_view>

namespace qverify::internal {

// A file's bytes, which take memory only where they are read.
class MappedFile {
 public:
  // Throws InputError, without the file's name.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace qverify::internal
