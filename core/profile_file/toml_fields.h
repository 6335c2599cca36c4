// Typed access to a TOML document, with messages that give the file, the line and the key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/profile_file/safe_toml.h"

namespace qverify {

// A value, and the dotted key under which it was found.
class TomlField {
 public:
  TomlField(const toml::node& node, std::string key) : node_(&node), key_(std::move(key)) {}

  const toml::node& node() const { return *node_; }
  // The file and line.
  std::string where() const;

  [[noreturn]] void Fail(std::string_view problem) const;

  // Each of these fails if the value has another type.
  std::string Text() const;
  int64_t Int() const;
  // The position among `choices` of a string or a boolean.
  size_t OneOf(const std::vector<std::string_view>& choices) const;
  // Fails unless this is a table whose keys are all among `keys`.
  void AllowKeys(const std::vector<std::string_view>& keys) const;
  std::optional<TomlField> Find(std::string_view key) const;
  // The elements of an array, or else the value alone.
  std::vector<TomlField> Items() const;

 private:
  const toml::table& Table() const;

  const toml::node* node_;
  std::string key_;
};

// `what` says what the file should be, such as "profile". Throws InputError.
std::string TomlFileText(const std::string& path, std::string_view what);

// Throws InputError.
toml::table ParseToml(std::string_view text, const std::string& path);

}  // namespace qverify
