#include "tools/hosts/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <system_error>

#include "core/case.h"
#include "core/input_error.h"
#include "tools/hosts/process.h"

namespace qverify::hosts {
namespace {

constexpr std::string_view kUnfinished = ".unfinished";

[[noreturn]] void FailOn(const std::filesystem::path& path, const std::string& action) {
  throw InputError(path.string(),
                   "cannot " + action + ": " + std::generic_category().message(errno));
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) throw InputError(path.string(), "is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) FailOn(path, "read");
  return {std::istreambuf_iterator<char>(file), {}};
}

void WriteFile(const std::filesystem::path& path, std::string_view text) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error)
    throw InputError(path.parent_path().string(), "cannot create this folder: " + error.message());
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) FailOn(path, "write");
}

void ReplaceFile(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path next = fmt::format("{}.{}{}", path.string(), getpid(), kUnfinished);
  try {
    WriteFile(next, text);
    std::error_code is_new;
    const std::filesystem::perms mode = std::filesystem::status(path, is_new).permissions();
    if (!is_new) std::filesystem::permissions(next, mode, is_new);
    Descriptor written;
    written.Reset(open(next.c_str(), O_RDONLY | O_CLOEXEC));
    if (fsync(written.get()) != 0 || rename(next.c_str(), path.c_str()) != 0) FailOn(path, "write");
  } catch (const InputError&) {
    unlink(next.c_str());
    throw;
  }
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / "qverify-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) FailOn(parent, "make a folder here");
  path_ = std::filesystem::absolute(name);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string HexDigest(std::string_view contents) {
  return fmt::format("{:016x}", Digest({std::string(contents)}));
}

std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code is_missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, is_missing)) {
    if (entry.path().extension() != kUnfinished) entries.push_back(entry.path());
  }
  if (is_missing && std::filesystem::is_directory(folder))
    throw InputError(folder.string(), "cannot read this folder: " + is_missing.message());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace qverify::hosts
