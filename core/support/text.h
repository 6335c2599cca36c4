// Small helpers for names and messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace qverify {

std::string Lowercase(std::string_view text);
std::string Uppercase(std::string_view text);

// `text` in single quotes, cut short if it is long.
std::string Quoted(std::string_view text);

// "unknown KIND 'GIVEN'; the choices are A, B and C".
std::string UnknownChoice(std::string_view kind, std::string_view given,
                          const std::vector<std::string_view>& choices);

// The `name` member of each item.
template <class Items>
std::vector<std::string_view> NamesOf(const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

// `text` with its control characters spelled as \xNN, so that it cannot drive a terminal.
std::string Printable(std::string_view text);

// `word` as one argument of a POSIX shell command.
std::string ShellWord(std::string_view word);

}  // namespace qverify
