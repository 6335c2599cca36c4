#include "core/support/input_files.h"

#include <mutex>
#include <set>
#include <system_error>

namespace qverify {
namespace {

std::mutex input_files_mutex;
std::set<std::filesystem::path> input_files;

}  // namespace

void NoteInputFile(const std::filesystem::path& path) {
  const std::scoped_lock lock(input_files_mutex);
  input_files.insert(path);
}

std::optional<std::filesystem::path> InputFileAt(const std::filesystem::path& path) {
  std::error_code ignored;
  // Writing to a terminal or a pipe replaces nothing.
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const std::scoped_lock lock(input_files_mutex);
  for (const std::filesystem::path& input : input_files) {
    if (std::filesystem::equivalent(path, input, ignored)) return input;
  }
  return std::nullopt;
}

}  // namespace qverify
