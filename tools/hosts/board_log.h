#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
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

  // The reply with that id, or if the replies have none, the next. One that is missing is a crash.
  Reply ReplyTo(const std::string& id, const std::vector<OutputSpec>& wanted);

  // Throws InputError if it cannot belong to the cases that were asked about.
  void CheckBelongs() const;

 private:
  void AddLine(std::string_view line, size_t number);
  void Add(std::string line, const std::string& where);

  std::filesystem::path path_;
  DataFolders folders_;
  std::map<std::string, std::string> by_id_;
  std::vector<std::string> without_id_;
  size_t found_ = 0;
};

}  // namespace qverify::hosts
