// The part of json.h that needs nlohmann/json.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/formats/internal/json.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

using Kind = Json::Kind;

// For example "column 7" on the first line of `text`, and "line 12, column 7" further down.
std::string Position(std::string_view text, size_t offset, size_t first_line) {
  const std::string_view before = text.substr(0, offset);
  const size_t line_end = before.rfind('\n');
  if (line_end == std::string_view::npos) return fmt::format("column {}", offset + 1);
  const auto lines = static_cast<size_t>(std::ranges::count(before, '\n'));
  return fmt::format("line {}, column {}", first_line + lines, offset - line_end);
}

// The library's reason, without its prefixes and its copy of a token that may be megabytes long.
std::string Reason(const nlohmann::json::exception& error, std::string_view rest) {
  constexpr int kNumberOverflow = 406;
  if (error.id == kNumberOverflow) return R"(a number is beyond float64; write "inf" or "-inf")";
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
    return R"(write NaN and Infinity as the strings "nan", "inf" and "-inf")";
  }
  std::string_view reason = error.what();
  reason = reason.substr(0, reason.find("; last read"));
  const size_t dash = reason.find(" - ");
  return Printable(dash == std::string_view::npos ? reason : reason.substr(dash + 3));
}

// Goes on after a fault that leaves the syntax intact, so that a request's id is still found.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  TreeBuilder(std::string_view text, size_t first_line) : text_(text), first_line_(first_line) {}

  bool null() override { return Add({Kind::kNull, "null"}); }
  bool boolean(bool value) override { return Add({Kind::kBool, value ? "true" : "false"}); }
  bool string(string_t& value) override { return Add({Kind::kString, std::move(value)}); }
  bool binary(binary_t& /*value*/) override { return false; }

  // Only numbers with a minus sign come here, so a zero was written "-0".
  bool number_integer(number_integer_t value) override {
    return Add({Kind::kNumber, value == 0 ? "-0" : std::to_string(value)});
  }
  bool number_unsigned(number_unsigned_t value) override {
    return Add({Kind::kNumber, std::to_string(value)});
  }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return Add({Kind::kNumber, text});
  }

  bool start_array(size_t /*size*/) override { return Open({Kind::kList, Json::List()}); }
  bool start_object(size_t /*size*/) override { return Open({Kind::kObject, Json::Object()}); }
  bool end_array() override { return Close(); }
  bool end_object() override { return Close(); }

  bool key(string_t& key) override {
    if (skipped_depth_ == 0) open_.back().key = std::move(key);
    return true;
  }

  bool parse_error(size_t bytes_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const size_t offset = std::min(std::max<size_t>(bytes_read, 1) - 1, text_.size());
    BadSyntax(offset, Reason(error, text_.substr(offset)));
    return false;
  }

  void BadSyntax(size_t offset, std::string_view reason) {
    Fault(fmt::format("bad JSON at {}: {}", Position(text_, offset, first_line_), reason));
  }

  ParsedJson Finish() && {
    if (!open_.empty()) result_.root = std::move(open_.front().value);
    return std::move(result_);
  }

 private:
  void Fault(std::string message) {
    if (result_.fault.empty()) result_.fault = std::move(message);
  }

  bool Add(Json value) {
    if (skipped_depth_ > 0) return true;
    if (++values_ > kMaxJsonValues) {
      Fault(fmt::format("holds over {} JSON values; use base64, npy or raw", kMaxJsonValues));
      return false;
    }
    if (open_.empty()) {
      result_.root = std::move(value);
    } else if (auto* list = std::get_if<Json::List>(&open_.back().value.content)) {
      list->push_back(std::move(value));
    } else {
      auto& members = std::get<Json::Object>(open_.back().value.content);
      members.push_back({std::move(open_.back().key), std::move(value)});
    }
    return true;
  }

  bool Open(Json container) {
    if (open_.size() < kMaxJsonDepth) {
      open_.push_back({"", std::move(container)});
    } else if (skipped_depth_++ == 0) {
      Fault(fmt::format("is nested more than {} deep", kMaxJsonDepth));
    }
    return true;
  }

  bool Close() {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
      return true;
    }
    Json container = std::move(open_.back().value);
    open_.pop_back();
    if (container.kind == Kind::kObject) CheckKeys(container.AsObject());
    return Add(std::move(container));
  }

  void CheckKeys(const Json::Object& members) {
    std::vector<std::string_view> keys;
    keys.reserve(members.size());
    for (const JsonMember& member : members) keys.emplace_back(member.key);
    std::ranges::sort(keys);
    const auto twice = std::ranges::adjacent_find(keys);
    if (twice == keys.end()) return;
    Fault(Printable(fmt::format("{}the key {} appears twice", Path(), Quoted(*twice))));
  }

  // For example "inputs.x: ".
  std::string Path() const {
    std::string path;
    for (const JsonMember& level : open_) {
      if (level.value.kind == Kind::kObject) path += (path.empty() ? "" : ".") + level.key;
    }
    return path.empty() ? path : path + ": ";
  }

  std::string_view text_;
  size_t first_line_;
  // The containers that are being filled, each with the key of the member that comes next.
  std::vector<JsonMember> open_;
  size_t skipped_depth_ = 0;
  size_t values_ = 0;
  ParsedJson result_;
};

}  // namespace

ParsedJson TryParseJson(std::string_view text, size_t first_line) {
  TreeBuilder builder(text, first_line);
  // The library takes a zero byte for the end of the text, and would ignore what follows.
  const size_t zero_byte = text.find('\0');
  if (zero_byte != std::string_view::npos) builder.BadSyntax(zero_byte, "a zero byte");
  nlohmann::json::sax_parse(text, &builder);
  return std::move(builder).Finish();
}

std::string QuoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace qverify::internal
