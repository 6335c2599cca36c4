// A JSON tree that keeps each number's text, so that it is rounded once, to the type that it is
// for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/dtype.h"

namespace qverify::internal {

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = size_t{1} << 24;

struct JsonMember;

struct Json {
  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kList, kObject };
  using List = std::vector<Json>;
  using Object = std::vector<JsonMember>;

  bool is_null() const { return kind == Kind::kNull; }

  // Each of these throws InputError for a value of another kind.
  bool AsBool() const;
  const std::string& AsString() const;
  const List& AsList() const;
  const Object& AsObject() const;
  // Takes 3, 3.0 and 0.3e1, but nothing that would need rounding.
  int64_t AsInt() const;
  std::vector<int64_t> AsInts() const;
  // A number, or a string such as "nan" or "0x1.8p-3", rounded once to `dtype`.
  double AsFloat(DType dtype) const;

  // The member of an object, or nullptr if it is absent or null.
  const Json* Find(std::string_view key) const;

  // On one line.
  std::string Text() const;

  Kind kind = Kind::kNull;
  // A string's characters, another scalar's text, or the children.
  std::variant<std::string, List, Object> content;
};

struct JsonMember {
  std::string key;
  Json value;
};

struct ParsedJson {
  Json root;          // After a fault, as much as could be read.
  std::string fault;  // The first one, or empty.
};

// `first_line` is the line of its file on which `text` starts, for messages.
ParsedJson TryParseJson(std::string_view text, size_t first_line = 1);

// Throws the fault as an InputError.
Json ParseJson(std::string_view text, size_t first_line = 1);

// Bytes that are not UTF-8 become U+FFFD.
std::string QuoteJson(std::string_view text);

// Writes an object on one line, in the order of the calls.
class ObjectWriter {
 public:
  void Add(std::string_view key, std::string_view json_text);
  std::string Finish() &&;

 private:
  std::string text_ = "{";
};

// Writes a list of JSON texts on one line.
std::string ListJson(const std::vector<std::string>& json_texts);

}  // namespace qverify::internal
