#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace qverify {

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
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_control = byte < 0x20 || byte == 0x7F;
    result += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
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
