#include "reports/page.h"

#include <algorithm>

#include "core/text.h"

namespace qverify::reports {

void Page::AddLine(std::string_view line) {
  text_ += Printable(line.substr(0, line.find_last_not_of(' ') + 1));
  text_ += '\n';
}

void Page::Gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::Table(const std::vector<Cells>& rows, std::string_view alignments, size_t indent) {
  std::vector<size_t> widths(alignments.size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const Cells& row : rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += (alignments[i] == '>' ? padding + row[i] : row[i] + padding) + "  ";
    }
    AddLine(line);
  }
}

}  // namespace qverify::reports
