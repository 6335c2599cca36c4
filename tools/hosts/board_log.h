#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/formats/data_folders.h"
#include "core/implementation.h"

namespace qverify::hosts {

// What a board printed for a recorded suite: replies of the wire protocol, among anything else.
class BoardLog {
 public:
  // Throws InputError if it cannot be read, has no reply, or has two different ones for a case.
  explicit BoardLog(const std::filesystem::path& path, const std::filesystem::path& data_root = {});

  // The reply with that id, or if the replies have none, the next. It is to be asked about each
  // case of the suite in order. Where a run stops short, the first case without a reply is a crash,
  // and those after it, which were not run, have none.
  std::optional<Reply> ReplyTo(const std::string& id, const std::vector<OutputSpec>& wanted);

  // Throws InputError if it cannot belong to the cases that were asked about.
  void CheckBelongs() const;

 private:
  void AddLine(std::string_view line, size_t number);
  void Add(std::string line, const std::string& where);
  Reply Crash(size_t first_line, std::string_view how) const;

  std::filesystem::path path_;
  DataFolders folders_;
  struct Entry {
    std::string reply;
    size_t line = 0;  // In `lines_`.
  };

  std::vector<std::string> lines_;  // All that are not blank.
  std::map<std::string, Entry> by_id_;
  std::vector<Entry> without_id_;
  std::map<std::string, size_t>
      starts_;  // The line at which the runner started, by its first case.
  // The line after which the next case's reply is due. Absent once a run has stopped.
  std::optional<size_t> due_from_ = 0;
  size_t asked_ = 0;
  bool has_started_ = false;  // At one of the cases that were asked about.
  size_t found_ = 0;
};

}  // namespace qverify::hosts
