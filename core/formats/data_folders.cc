#include "core/formats/data_folders.h"

#include <system_error>

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

namespace fs = std::filesystem;

// With its links followed, as far as it exists. Empty if that fails.
fs::path Followed(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool LiesIn(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !folder.empty() && !relative.empty() && *relative.begin() != "..";
}

}  // namespace

DataFolders DataFolders::Beside(const fs::path& file, const fs::path& root) {
  if (file == "-") return {.root = root};
  return {file.parent_path(), root, Followed(file).parent_path()};
}

void DataFolders::Confine(const fs::path& path) const {
  const fs::path folder = Followed(own / ".");
  const fs::path file = Followed(folder / path);
  if (LiesIn(file, folder) || LiesIn(file, Followed(root))) return;
  if (LiesIn((folder / path).lexically_normal(), folder) && LiesIn(file, linked)) return;
  throw InputError(Quoted(path.string()) + " leads outside the folder " +
                   Quoted(own.empty() ? "." : own.string()) +
                   "; to read it, give --data-root with a folder that holds it");
}

}  // namespace qverify
