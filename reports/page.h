// A report as blocks of plain text, in no format yet.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "reports/read.h"

namespace qverify::reports {

using Cells = std::vector<std::string>;

enum class Tone : uint8_t { kPlain, kGood, kBad, kDoubtful };

// By the word of verdict that it is, such as "pass" or "FAIL".
Tone ToneOf(std::string_view word);

// What only HTML shows. Each is drawn from one node of the report.
enum class Chart : uint8_t {
  kMatrix,      // The report.
  kErrors,      // The report.
  kThroughput,  // The report.
  kHeadroom,    // The report.
  kMismatches,  // A counterexample.
  kComparison,  // A comparison.
  kOrigins,     // The report.
  kDownload,    // A counterexample.
};

// Indents are those of the terminal, and so is a Gap.
namespace block {

struct Gap {};
struct Line {
  std::string text;  // With its indent.
};

struct Heading {
  std::string text;
  std::string anchor;
  bool is_shown_on_terminal = true;
};

struct Table {
  std::vector<Cells> rows;
  std::string alignments;  // '<' or '>' for each column.
  size_t indent = 0;
  bool has_titles = false;
};

struct Verbatim {
  std::vector<std::string> lines;
  std::string prefix;
};

struct Figure {
  Chart chart;
  const Node* data;
};

}  // namespace block

using Block = std::variant<block::Gap, block::Line, block::Heading, block::Table, block::Verbatim,
                           block::Figure>;

class Page {
 public:
  template <class... Args>
  void Line(fmt::format_string<Args...> format, Args&&... args) {
    blocks.emplace_back(block::Line{fmt::format(format, std::forward<Args>(args)...)});
  }
  void Lines(const std::vector<std::string>& lines, std::string_view indent = "");
  void Gap() { blocks.emplace_back(block::Gap{}); }
  void Heading(std::string text, std::string anchor = "");
  // A heading that the terminal does without.
  void Section(std::string text);
  // The first row holds the titles.
  void Table(std::vector<Cells> rows, std::string alignments, size_t indent = 0);
  void Rows(std::vector<Cells> rows, std::string alignments, size_t indent = 0);
  void Verbatim(std::vector<std::string> lines, std::string prefix);
  void Draw(Chart chart, const Node& data) { blocks.emplace_back(block::Figure{chart, &data}); }

  std::string command;
  // Such as "PASS: 12 passed". Every format has it first, and the terminal last too. May be empty.
  std::string verdict;
  std::vector<Block> blocks;
};

// The word with which a line starts.
std::string_view FirstWord(std::string_view line);

}  // namespace qverify::reports
