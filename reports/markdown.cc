// GitHub's Markdown.

#include <algorithm>
#include <cctype>

#include "core/support/text.h"
#include "reports/writers.h"

namespace qverify::reports {
namespace {

bool IsAlphanumeric(std::string_view text, size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// GitHub makes links and emoji of some plain text, escaped or not: addresses, @names, #numbers and
// :words:. A word joiner, which shows as nothing, prevents that.
bool MayStartLink(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("://") ||
      (rest.starts_with('.') && Lowercase(text.substr(0, at)).ends_with("www")))
    return true;
  const bool may_be_emoji = rest.starts_with(':') && (at == 0 || !IsAlphanumeric(text, at - 1));
  return (rest.starts_with('@') || rest.starts_with('#') || may_be_emoji) &&
         IsAlphanumeric(text, at + 1);
}

std::string Escaped(std::string_view raw) {
  const std::string text = Printable(raw.substr(std::min(raw.find_first_not_of(' '), raw.size())));
  const size_t first_other = text.find_first_not_of("0123456789");
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool is_in_word = at > 0 && IsAlphanumeric(text, at - 1) && IsAlphanumeric(text, at + 1);
    const bool may_start_list =
        at == first_other &&
        std::string_view(at == 0 ? "-+=" : ".)").find(letter) != std::string_view::npos &&
        !IsAlphanumeric(text, at + 1);
    if (letter == '<' || letter == '&') {
      escaped += letter == '<' ? "&lt;" : "&amp;";
      continue;
    }
    if (may_start_list || (letter == '_' && !is_in_word) ||
        std::string_view("\\`*[]>|~#$").find(letter) != std::string_view::npos)
      escaped += '\\';
    escaped += letter;
    if (MayStartLink(text, at)) escaped += "&#8288;";
  }
  return escaped;
}

class Markdown {
 public:
  void operator()(const block::Gap& /*gap*/) {}
  void operator()(const block::Figure& /*figure*/) {}
  void operator()(const block::Line& line) { text_ += "\n" + Escaped(line.text) + "\n"; }
  void operator()(const block::Heading& heading) {
    text_ += "\n### " + Escaped(heading.text) + "\n";
  }

  // The fence is longer than any run of backticks inside.
  void operator()(const block::Verbatim& verbatim) {
    std::string body;
    for (const std::string& line : verbatim.lines) body += Printable(line) + "\n";
    std::string fence = "```";
    while (body.find(fence) != std::string::npos) fence += fence;
    text_ += "\n" + fence + "text\n" + body + fence + "\n";
  }

  void operator()(const block::Table& table) {
    text_ += '\n';
    AddRow(table.has_titles ? table.rows.front() : Cells(), table.alignments.size());
    for (const char alignment : table.alignments) text_ += alignment == '>' ? "|--:" : "|---";
    text_ += "|\n";
    for (size_t i = table.has_titles ? 1 : 0; i < table.rows.size(); ++i)
      AddRow(table.rows[i], table.alignments.size());
  }

  const std::string& text() const { return text_; }

 private:
  void AddRow(Cells cells, size_t columns) {
    cells.resize(columns);
    for (const std::string& cell : cells) {
      const std::string_view stress = ToneOf(cell) == Tone::kBad ? "**" : "";
      text_ += fmt::format("| {0}{1}{0} ", stress, cell == "-" ? cell : Escaped(cell));
    }
    text_ += "|\n";
  }

  std::string text_;
};

}  // namespace

std::string MarkdownOf(const Page& page) {
  Markdown markdown;
  for (const Block& block : page.blocks) std::visit(markdown, block);
  const std::string verdict = page.verdict.empty() ? "" : "\n**" + Escaped(page.verdict) + "**\n";
  return "## qverify " + Escaped(page.command) + "\n" + verdict + markdown.text();
}

}  // namespace qverify::reports
