#include <algorithm>
#include <array>

#include "core/support/text.h"
#include "reports/writers.h"

namespace qverify::reports {
namespace {

// Control characters are spelled out, so nothing of the page can start a line or an escape.
class Terminal {
 public:
  explicit Terminal(bool coloured) : coloured_(coloured) {}

  void operator()(const block::Gap& /*gap*/) {
    if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
  }
  void operator()(const block::Line& line) {
    const std::string_view word = FirstWord(line.text);
    End(Painted(word) + Printable(line.text.substr(word.size())));
  }
  void operator()(const block::Heading& heading) {
    if (heading.is_shown_on_terminal) (*this)(block::Line{heading.text});
  }
  void operator()(const block::Verbatim& verbatim) {
    for (const std::string& line : verbatim.lines) End(verbatim.prefix + Printable(line));
  }
  void operator()(const block::Figure& /*figure*/) {}

  void operator()(const block::Table& table) {
    std::vector<size_t> widths(table.alignments.size());
    for (const Cells& row : table.rows) {
      for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], WidthOf(row[i]));
    }
    for (const Cells& row : table.rows) {
      std::string line(table.indent, ' ');
      for (size_t i = 0; i < row.size(); ++i) {
        const std::string padding(widths[i] - WidthOf(row[i]), ' ');
        line +=
            (table.alignments[i] == '>' ? padding + Painted(row[i]) : Painted(row[i]) + padding) +
            "  ";
      }
      End(line);
    }
  }

  const std::string& text() const { return text_; }

 private:
  static size_t WidthOf(const std::string& cell) {
    return std::ranges::count_if(Printable(cell),
                                 [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
  }

  std::string Painted(std::string_view word) const {
    constexpr std::array<const char*, 4> kColours = {"", "32", "1;31", "33"};
    const Tone tone = coloured_ ? ToneOf(word) : Tone::kPlain;
    return tone == Tone::kPlain
               ? Printable(word)
               : fmt::format("\033[{}m{}\033[0m", kColours[static_cast<size_t>(tone)], word);
  }

  void End(const std::string& line) {
    text_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }

  bool coloured_;
  std::string text_;
};

}  // namespace

std::string TerminalTextOf(const Page& page, bool coloured) {
  Terminal terminal(coloured);
  // A reader starts at the top, and a script or a log shows the last line.
  if (!page.verdict.empty()) terminal(block::Line{page.verdict});
  terminal(block::Gap{});
  for (const Block& block : page.blocks) std::visit(terminal, block);
  if (!page.verdict.empty()) terminal(block::Line{page.verdict});
  return terminal.text();
}

}  // namespace qverify::reports
