#include "core/profile_file/toml_fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/text.h"

namespace qverify {
namespace {

// toml++ limits the nesting of brackets, but not that of dotted keys, and then recurses.
void RefuseDeepKeys(std::string_view text, const std::string& path) {
  constexpr size_t kMostDots = 500;
  size_t line = 1;
  size_t dots = 0;
  for (const char letter : text) {
    if (letter == '\n') ++line;
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > kMostDots)
      throw InputError(fmt::format("{}:{}", path, line), "has too many dots for one line");
  }
}

std::string Place(const toml::source_region& region) {
  return fmt::format("{}:{}", region.path ? *region.path : "", region.begin.line);
}

}  // namespace

std::string TomlField::where() const { return Place(node_->source()); }

void TomlField::Fail(std::string_view problem) const {
  const std::string place = where();
  throw InputError(key_.empty() ? place : place + ": " + key_, problem);
}

std::string TomlField::Text() const {
  if (!node_->is_string()) Fail("must be a string in quotes");
  return node_->as_string()->get();
}

int64_t TomlField::Int() const {
  if (!node_->is_integer()) Fail("must be an integer");
  return node_->as_integer()->get();
}

size_t TomlField::OneOf(const std::vector<std::string_view>& choices) const {
  if (!node_->is_string() && !node_->is_boolean()) {
    Fail(fmt::format("must be one of {}", fmt::join(choices, ", ")));
  }
  const std::string word = node_->is_string() ? Text() : fmt::format("{}", node_->value_or(false));
  const auto found = std::ranges::find(choices, Lowercase(word), Lowercase);
  if (found == choices.end()) Fail(UnknownChoice("value", word, choices));
  return static_cast<size_t>(found - choices.begin());
}

const toml::table& TomlField::Table() const {
  if (!node_->is_table()) Fail("must be a table, such as { key = value }");
  return *node_->as_table();
}

void TomlField::AllowKeys(const std::vector<std::string_view>& keys) const {
  for (const auto& [key, value] : Table()) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    TomlField(value, key_).Fail(UnknownChoice("key", key.str(), keys));
  }
}

std::optional<TomlField> TomlField::Find(std::string_view key) const {
  const toml::node* child = Table().get(key);
  if (child == nullptr) return std::nullopt;
  return TomlField(*child, key_.empty() ? std::string(key) : fmt::format("{}.{}", key_, key));
}

std::vector<TomlField> TomlField::Items() const {
  if (!node_->is_array()) return {*this};
  if (node_->as_array()->empty()) Fail("is an empty list");
  std::vector<TomlField> items;
  for (const toml::node& item : *node_->as_array()) items.emplace_back(item, key_);
  return items;
}

std::string TomlFileText(const std::string& path, std::string_view what) {
  constexpr uintmax_t kLargestFile = 1 << 20;
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(path, fmt::format("cannot read this {}: {}", what, error.message()));
  if (size > kLargestFile) {
    throw InputError(path, fmt::format("is over 1 MiB, too large for a {}", what));
  }
  NoteInputFile(path);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(path, fmt::format("cannot open this {}", what));
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

toml::table ParseToml(std::string_view text, const std::string& path) {
  RefuseDeepKeys(text, path);
  try {
    return toml::parse(text, path);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}:{}", path, error.source().begin.line), error.description());
  }
}

}  // namespace qverify
