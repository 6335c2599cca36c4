#ifndef QVERIFY_REPORTS_PAGE_H_
#define QVERIFY_REPORTS_PAGE_H_

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace qverify::reports {

using Cells = std::vector<std::string>;

// Terminal text, built a line at a time. Nothing that is added can start a line or an escape.
class Page {
 public:
  template <class... Args>
  void Line(fmt::format_string<Args...> format, Args&&... args) {
    AddLine(fmt::format(format, std::forward<Args>(args)...));
  }
  // An empty line, unless the page is empty or already ends with one.
  void Gap();
  // `alignments` has '<' or '>' for each column.
  void Table(const std::vector<Cells>& rows, std::string_view alignments, size_t indent = 0);

  const std::string& text() const { return text_; }

 private:
  void AddLine(std::string_view line);

  std::string text_;
};

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_PAGE_H_
