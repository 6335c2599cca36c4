#include <utility>

#include "core/input_error.h"
#include "core/support/text.h"
#include "tools/hosts/program.h"

namespace qverify::hosts {
namespace {

// Takes the quoted text at the start of `rest`, whose opening quote has been read.
std::string TakeQuoted(char quote, std::string_view& rest) {
  std::string text;
  for (; !rest.empty() && rest.front() != quote; rest.remove_prefix(1)) {
    const bool escapes = quote == '"' && rest.size() > 1 && rest[0] == '\\' &&
                         std::string_view("\"\\$`").find(rest[1]) != std::string_view::npos;
    if (escapes) rest.remove_prefix(1);
    text += rest.front();
  }
  if (rest.empty()) throw InputError("the command has a quote that is not closed");
  rest.remove_prefix(1);
  return text;
}

}  // namespace

std::vector<std::string> SplitCommand(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    const bool is_space = c == ' ' || c == '\t' || c == '\n';
    if (!std::exchange(in_word, !is_space) && !is_space) words.emplace_back();
    if (c == '\'' || c == '"') {
      words.back() += TakeQuoted(c, text);
    } else if (c == '\\' && !text.empty()) {
      words.back() += text.front();
      text.remove_prefix(1);
    } else if (!is_space) {
      words.back() += c;
    }
  }
  if (words.empty()) throw InputError("the command is empty");
  return words;
}

}  // namespace qverify::hosts
