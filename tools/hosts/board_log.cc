#include "tools/hosts/board_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/formats/wire.h"
#include "core/input_error.h"

namespace qverify::hosts {

BoardLog::BoardLog(const std::filesystem::path& path, const std::filesystem::path& data_root)
    : path_(path), folders_(DataFolders::Beside(path, data_root)) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw InputError(path.string(), "cannot read this log");
  size_t number = 0;
  for (std::string text; std::getline(file, text);) {
    if (text.starts_with("\xFF\xFE"))
      throw InputError(path.string(), "is UTF-16; save it as UTF-8");
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    // A serial console may end its lines with CR alone.
    std::string_view rest = text;
    do {
      const size_t length = std::min(rest.find('\r'), rest.size());
      AddLine(rest.substr(0, length), ++number);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    } while (!rest.empty());
  }
  if (by_id_.empty() && without_id_.empty())
    throw InputError(path.string(), "holds no reply: no line of it starts with {");
}

// A serial console may put a time or a prompt in front, and a colour code behind.
void BoardLog::AddLine(std::string_view line, size_t number) {
  const size_t start = line.starts_with('{') ? 0 : line.find(R"({"id")");
  if (start == std::string::npos) return;
  const size_t end = line.rfind('}');
  const size_t length =
      end == std::string::npos || end < start ? std::string::npos : end + 1 - start;
  Add(std::string(line.substr(start, length)), fmt::format("{}:{}", path_.string(), number));
}

void BoardLog::Add(std::string line, const std::string& where) {
  const std::string id = IdOf(line);
  if (id.empty()) {
    without_id_.push_back(std::move(line));
    return;
  }
  const auto [found, is_new] = by_id_.emplace(id, line);
  if (!is_new && found->second != line) {
    throw InputError(
        where,
        fmt::format("is a second, different reply to the case {}; keep one run in a log", id));
  }
}

Reply BoardLog::ReplyTo(const std::string& id, const std::vector<OutputSpec>& wanted) {
  const std::string* line = nullptr;
  if (const auto found = by_id_.find(id); found != by_id_.end()) line = &found->second;
  if (by_id_.empty() && found_ < without_id_.size()) line = &without_id_[found_];
  if (line == nullptr) return {Reply::Kind::kCrash, {}, "the log has no reply to this case"};
  ++found_;
  return ParseReply(*line, id, wanted, folders_);
}

void BoardLog::CheckBelongs() const {
  if (found_ == 0)
    throw InputError(path_.string(),
                     "answers none of these cases; is it the log of another suite?");
  if (by_id_.empty() && found_ < without_id_.size()) {
    throw InputError(path_.string(),
                     fmt::format("has {} replies without an id, but there are {} cases",
                                 without_id_.size(), found_));
  }
}

}  // namespace qverify::hosts
