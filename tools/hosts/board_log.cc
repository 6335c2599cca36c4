#include "tools/hosts/board_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "core/formats/wire.h"
#include "core/input_error.h"
#include "reports/plural.h"

namespace qverify::hosts {

namespace {

// What the runner prints before the id of its first case.
constexpr std::string_view kStart = "qverify: starting at ";

}  // namespace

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
  if (!starts_.empty()) due_from_.reset();
  if (by_id_.empty() && without_id_.empty() && starts_.empty())
    throw InputError(path.string(), "holds no reply: no line of it starts with {");
}

// A serial console may put a time or a prompt in front, and a colour code behind.
void BoardLog::AddLine(std::string_view line, size_t number) {
  if (line.empty()) return;
  lines_.emplace_back(line);
  if (const size_t at = line.find(kStart); at != std::string::npos) {
    const std::string_view id = line.substr(at + kStart.size());
    starts_.emplace(id.substr(0, id.rfind('"') + 1), lines_.size());
  }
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
    without_id_.push_back({std::move(line), lines_.size() - 1});
    return;
  }
  const auto [found, is_new] = by_id_.emplace(id, Entry{line, lines_.size() - 1});
  if (!is_new && found->second.reply != line) {
    throw InputError(
        where,
        fmt::format("is a second, different reply to the case {}; keep one run in a log", id));
  }
}

Reply BoardLog::Crash(size_t first_line, std::string_view how) const {
  constexpr size_t kMostLines = 12;
  constexpr size_t kLongestLine = 200;
  // Up to the next run, or the next reply.
  size_t end = first_line;
  while (end < lines_.size() && lines_[end].find(kStart) == std::string::npos &&
         (end == first_line || lines_[end].find(R"({"id")") == std::string::npos))
    ++end;
  Reply crash = {
      Reply::Kind::kCrash,
      {},
      fmt::format(
          "the log {} this case; to run those after it, build the runner with -DQV_FIRST_CASE={}",
          how, asked_)};
  // The reply before it shows how far the board came.
  const size_t begin =
      std::max(first_line - std::min<size_t>(first_line, 1), end - std::min(end, kMostLines));
  for (size_t line = begin; line < end; ++line)
    crash.log += lines_[line].substr(0, kLongestLine) + "\n";
  return crash;
}

std::optional<Reply> BoardLog::ReplyTo(const std::string& id,
                                       const std::vector<OutputSpec>& wanted) {
  ++asked_;
  if (const auto start = starts_.find(id); start != starts_.end()) {
    due_from_ = start->second;
    has_started_ = true;
  }
  const Entry* entry = nullptr;
  if (const auto found = by_id_.find(id); found != by_id_.end()) entry = &found->second;
  if (by_id_.empty() && starts_.empty() && found_ < without_id_.size())
    entry = &without_id_[found_];
  const std::optional<size_t> due_from = std::exchange(due_from_, std::nullopt);
  if (entry == nullptr)
    return due_from ? std::optional(Crash(*due_from, "has no reply to")) : std::nullopt;
  ++found_;
  if (std::ranges::count(entry->reply, '{') > std::ranges::count(entry->reply, '}') &&
      entry->reply.find(R"("outputs")") != std::string::npos)
    return Crash(entry->line, "breaks off within the reply to");
  due_from_ = entry->line + 1;
  return ParseReply(entry->reply, id, wanted, folders_);
}

void BoardLog::CheckBelongs() const {
  if (found_ == 0 && !has_started_)
    throw InputError(path_.string(),
                     "answers none of these cases; is it the log of another suite?");
  if (by_id_.empty() && starts_.empty() && found_ < without_id_.size()) {
    throw InputError(path_.string(),
                     fmt::format("has {} replies without an id, for {}", without_id_.size(),
                                 reports::Plural(found_, "case")));
  }
}

}  // namespace qverify::hosts
