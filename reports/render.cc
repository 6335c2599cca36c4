#include "reports/render.h"

#include "reports/read.h"
#include "reports/sections/sections.h"
#include "reports/writers.h"

namespace qverify::reports {

std::string Render(std::string_view json, Format format, bool verbose) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  if (format == Format::kJson) return std::string(json);
  const Node report = ReadReport(json);
  return Reading([&] {
    const Page page = PageOf(report, verbose);
    if (format == Format::kJUnit) return JUnitOf(report, TerminalTextOf(page, /*coloured=*/false));
    if (format == Format::kMarkdown) return MarkdownOf(page);
    if (format == Format::kHtml) return HtmlOf(page);
    return TerminalTextOf(page, format == Format::kColouredText);
  });
}

}  // namespace qverify::reports
