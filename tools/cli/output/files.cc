#include "tools/cli/output/files.h"

#include <cerrno>
#include <iostream>
#include <system_error>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/text.h"
#include "tools/cli/output/templates.h"
#include "tools/hosts/files.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

bool Holds(const fs::path& path, const std::string& text) {
  std::error_code error;
  if (fs::file_size(path, error) != text.size()) return false;
  return hosts::ReadFile(path) == text;
}

// A device, a pipe, or a descriptor such as /dev/stderr cannot be replaced by another file.
bool IsStream(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = path.parent_path();
  return fs::is_other(path, ignored) || folder == "/dev" || folder == "/dev/fd";
}

bool has_lost_output = false;

}  // namespace

void ReportLostOutput(std::string_view what) {
  has_lost_output = true;
  std::cerr << "qverify: " << Printable(what) << "\n";
}

bool HasLostOutput() { return has_lost_output; }

void Show(std::ostream& stream, std::string_view text) {
  if (stream << text << std::flush) return;
  const int error = errno;
  stream.clear();
  if (error != EPIPE)
    ReportLostOutput("cannot write the text: " + std::generic_category().message(error));
}

fs::path PlaceOf(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links)
    path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

void RefuseToReplaceInput(const fs::path& path) {
  if (const std::optional<fs::path> input = InputFileAt(path))
    throw InputError(Quoted(input->string()) + " is an input, and would be overwritten");
}

void WriteOutput(const fs::path& path, std::string_view text) {
  if (path == "-") {
    if (std::cout << text << std::flush) return;
    const std::string why = std::generic_category().message(errno);
    std::cout.clear();
    throw InputError("cannot write to standard output", why);
  }
  RefuseToReplaceInput(path);
  IsStream(path) ? hosts::WriteFile(path, text) : hosts::ReplaceFile(PlaceOf(path), text);
}

void RefuseToOverwrite(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(path, ignored))) {
    throw InputError(path.string(),
                     "exists already; choose another place, or give --force to overwrite it");
  }
}

void WriteFiles(const Files& files, bool force) {
  for (const auto& [path, text] : files) {
    RefuseToReplaceInput(path);
    if (!force && !Holds(path, text)) RefuseToOverwrite(path);
  }
  for (const auto& [path, text] : files) WriteOutput(path, text);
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
