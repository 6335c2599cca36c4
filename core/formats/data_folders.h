#pragma once

#include <filesystem>

namespace qverify {

// Where the `raw` and `npy` files of a case may lie. A case may come from a stranger, and a report
// shows its tensors, so it must not reach the other files of this machine.
struct DataFolders {
  // For a case or a log in `file`. "-" is standard input, whose folder is the working one.
  static DataFolders Beside(const std::filesystem::path& file, const std::filesystem::path& root);

  // Throws InputError if `path`, or a link on its way, leads elsewhere.
  void Confine(const std::filesystem::path& path) const;

  std::filesystem::path own;   // Paths are relative to this. Empty for the working folder.
  std::filesystem::path root;  // That of --data-root, if any.
  // Where the file really is, if it is a link. A download cache links both a file and its data
  // into one other folder.
  std::filesystem::path linked;
};

}  // namespace qverify
