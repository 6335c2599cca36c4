#include "reports/page.h"

#include <map>

namespace qverify::reports {

Tone ToneOf(std::string_view word) {
  using enum Tone;
  static const std::map<std::string_view, Tone> kTones = {{"PASS", kGood},
                                                          {"pass", kGood},
                                                          {"proved", kGood},
                                                          {"IDENTIFIED", kGood},
                                                          {"FAIL", kBad},
                                                          {"DIFFERS", kBad},
                                                          {"NEW", kBad},
                                                          {"WRONG", kBad},
                                                          {"NO ARITHMETIC", kBad},
                                                          {"INCONCLUSIVE", kDoubtful},
                                                          {"incomplete", kDoubtful},
                                                          {"none", kDoubtful},
                                                          {"POSSIBLE", kDoubtful},
                                                          {"bad dump", kDoubtful}};
  const auto found = kTones.find(word);
  return found == kTones.end() ? kPlain : found->second;
}

std::string_view FirstWord(std::string_view line) {
  return line.substr(0, line.find_first_of(" :"));
}

void Page::Lines(const std::vector<std::string>& lines, std::string_view indent) {
  for (const std::string& line : lines) Line("{}{}", indent, line);
}

void Page::Heading(std::string text, std::string anchor) {
  Gap();
  blocks.emplace_back(block::Heading{std::move(text), std::move(anchor)});
}

void Page::Section(std::string text) {
  Gap();
  blocks.emplace_back(block::Heading{.text = std::move(text), .is_shown_on_terminal = false});
}

void Page::Table(std::vector<Cells> rows, std::string alignments, size_t indent) {
  blocks.emplace_back(block::Table{std::move(rows), std::move(alignments), indent, true});
}

void Page::Rows(std::vector<Cells> rows, std::string alignments, size_t indent) {
  if (!rows.empty())
    blocks.emplace_back(block::Table{std::move(rows), std::move(alignments), indent});
}

void Page::Verbatim(std::vector<std::string> lines, std::string prefix) {
  if (!lines.empty()) blocks.emplace_back(block::Verbatim{std::move(lines), std::move(prefix)});
}

}  // namespace qverify::reports
