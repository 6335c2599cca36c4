#include "tools/cli/files.h"

#include <iterator>
#include <system_error>

#include "core/input_error.h"
#include "tools/cli/templates.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

bool Holds(const fs::path& path, const std::string& text) {
  std::error_code error;
  if (fs::file_size(path, error) != text.size()) return false;
  return hosts::ReadFile(path) == text;
}

}  // namespace

void RefuseToOverwrite(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(path, ignored))) {
    throw InputError(path.string(),
                     "exists already; choose another place, or give --force to overwrite it");
  }
}

void WriteFiles(const Files& files, bool force) {
  for (const auto& [path, text] : files) {
    if (!force && !Holds(path, text)) RefuseToOverwrite(path);
  }
  for (const auto& [path, text] : files) hosts::WriteFile(path, text);
}

Files TemplatesOf(const std::string& set, const fs::path& folder) {
  Files files;
  for (const EmbeddedFile& file : Templates()) {
    const fs::path name = file.name;
    if (name.parent_path() == set) files.emplace(folder / name.filename(), file.text);
  }
  return files;
}

}  // namespace qverify::cli
