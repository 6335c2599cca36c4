#include "core/formats/internal/json.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

const std::string& ScalarText(const Json& json) { return std::get<std::string>(json.content); }

[[noreturn]] void Expected(std::string_view wanted, const Json& found) {
  std::string what = "an object";
  if (found.kind == Json::Kind::kList) {
    what = "a list";
  } else if (found.kind == Json::Kind::kString) {
    what = "the string " + Printable(Quoted(ScalarText(found)));
  } else if (found.kind != Json::Kind::kObject) {
    what = Quoted(ScalarText(found));
  }
  throw InputError(fmt::format("must be {}, not {}", wanted, what));
}

std::optional<int64_t> ParseDigits(std::string_view text) {
  int64_t value = 0;
  const char* first = std::to_address(text.begin());
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

// The exponent after a number's "e". One beyond any text's length is as good as a larger one.
int64_t ParseExponent(std::string_view text) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  if (text.starts_with('+')) text.remove_prefix(1);
  return std::clamp(ParseDigits(text).value_or(kHuge), -kHuge, kHuge);
}

// The value of a JSON number if it is an int64, found by moving the decimal point.
std::optional<int64_t> ExactInteger(std::string_view number) {
  if (const std::optional<int64_t> plain = ParseDigits(number)) return plain;
  const size_t exponent_at = std::min(number.find_first_of("eE"), number.size());
  int64_t zeros = exponent_at < number.size() ? ParseExponent(number.substr(exponent_at + 1)) : 0;
  std::string digits(number.substr(0, exponent_at));
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    zeros -= static_cast<int64_t>(digits.size() - point);
  }
  const size_t last = digits.find_last_of("123456789");
  if (last == std::string::npos) return 0;
  zeros += static_cast<int64_t>(digits.size() - last - 1);
  constexpr int64_t kMostZeros = 18;
  if (zeros < 0 || zeros > kMostZeros) return std::nullopt;
  return ParseDigits(digits.substr(0, last + 1) + std::string(static_cast<size_t>(zeros), '0'));
}

}  // namespace

bool Json::AsBool() const {
  if (kind != Kind::kBool) Expected("true or false", *this);
  return ScalarText(*this) == "true";
}

const std::string& Json::AsString() const {
  if (kind != Kind::kString) Expected("a string", *this);
  return ScalarText(*this);
}

const Json::List& Json::AsList() const {
  if (kind != Kind::kList) Expected("a list", *this);
  return std::get<List>(content);
}

const Json::Object& Json::AsObject() const {
  if (kind != Kind::kObject) Expected("an object", *this);
  return std::get<Object>(content);
}

int64_t Json::AsInt() const {
  if (kind != Kind::kNumber) Expected("an integer", *this);
  const std::optional<int64_t> value = ExactInteger(ScalarText(*this));
  if (!value) Expected("an integer of at most 64 bits", *this);
  return *value;
}

std::vector<int64_t> Json::AsInts() const {
  const List& items = AsList();
  std::vector<int64_t> values(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    try {
      values[i] = items[i].AsInt();
    } catch (const InputError& error) {
      throw InputError(fmt::format("element {} {}", i, error.what()));
    }
  }
  return values;
}

double Json::AsFloat(DType dtype) const {
  if (kind != Kind::kNumber && kind != Kind::kString) Expected("a number", *this);
  const std::optional<double> value = ParseFloat(dtype, ScalarText(*this));
  if (!value && IsSmallFloat(dtype)) Expected("a value of " + std::string(Name(dtype)), *this);
  if (!value) Expected(R"(a number, "nan", "inf", "-inf" or a hex float)", *this);
  return *value;
}

const Json* Json::Find(std::string_view key) const {
  for (const JsonMember& member : AsObject()) {
    if (member.key == key && !member.value.is_null()) return &member.value;
  }
  return nullptr;
}

std::string Json::Text() const {
  if (kind == Kind::kObject) {
    ObjectWriter object;
    for (const JsonMember& member : AsObject()) object.Add(member.key, member.value.Text());
    return std::move(object).Finish();
  }
  if (kind == Kind::kList) {
    std::vector<std::string> texts;
    for (const Json& item : AsList()) texts.push_back(item.Text());
    return ListJson(texts);
  }
  return kind == Kind::kString ? QuoteJson(ScalarText(*this)) : ScalarText(*this);
}

Json ParseJson(std::string_view text, size_t first_line) {
  ParsedJson parsed = TryParseJson(text, first_line);
  if (!parsed.fault.empty()) throw InputError(parsed.fault);
  return std::move(parsed.root);
}

void ObjectWriter::Add(std::string_view key, std::string_view json_text) {
  if (text_.size() > 1) text_ += ", ";
  text_.append(QuoteJson(key)).append(": ").append(json_text);
}

std::string ObjectWriter::Finish() && { return std::move(text_) + '}'; }

std::string ListJson(const std::vector<std::string>& json_texts) {
  std::string text = "[";
  for (const std::string& item : json_texts) {
    if (text.size() > 1) text += ", ";
    text += item;
  }
  return std::move(text) + ']';
}

}  // namespace qverify::internal
