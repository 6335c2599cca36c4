#include "core/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>

namespace qverify {
namespace {

// The bytes of the control character with which `text` starts, or 0. Besides ASCII's these are
// U+0080 to U+009F, which some terminals obey; U+2028 to U+202E and U+2066 to U+2069, which
// break or reorder a line; and U+FFFE and U+FFFF, which XML forbids.
size_t ControlLength(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return 1;
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) return 2;
  if (byte(0) == 0xE2 && byte(1) == 0x80 && byte(2) >= 0xA8 && byte(2) <= 0xAE) return 3;
  if (byte(0) == 0xE2 && byte(1) == 0x81 && byte(2) >= 0xA6 && byte(2) <= 0xA9) return 3;
  return text.starts_with("\uFFFE") || text.starts_with("\uFFFF") ? 3 : 0;
}

}  // namespace

std::string Lowercase(std::string_view text) {
  std::string result(text);
  std::ranges::transform(text, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::string Uppercase(std::string_view text) {
  std::string result(text);
  std::ranges::transform(text, result.begin(), [](unsigned char c) { return std::toupper(c); });
  return result;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 60;
  return fmt::format("'{}{}'", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::string UnknownChoice(std::string_view kind, std::string_view given,
                          const std::vector<std::string_view>& choices) {
  std::string message = fmt::format("unknown {} {}; ", kind, Quoted(given));
  if (choices.empty()) return message + "there are none to choose from";
  message += choices.size() == 1 ? "the only choice is " : "the choices are ";
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) message += i + 1 == choices.size() ? " and " : ", ";
    message += choices[i];
  }
  return message;
}

std::string Printable(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t length = ControlLength(text.substr(i));
    if (length == 0) result += text[i];
    for (const char c : text.substr(i, length))
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    if (length > 0) i += length - 1;
  }
  return result;
}

std::string ShellWord(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace qverify
