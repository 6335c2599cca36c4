#include "reports/render.h"

#include "reports/read.h"
#include "reports/sections/sections.h"
#include "reports/writers.h"

namespace qverify::reports {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

std::string Render(std::string_view json, Format format, bool verbose) {
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  if (format == Format::kJson) return std::string(json);
  const Node report = ReadReport(json);
  return Reading([&] {
    // A model's page goes to people who cannot run the command again.
    const Page page =
        PageOf(report, verbose || (format == Format::kHtml && report.contains("model")));
    if (format == Format::kJUnit) return JUnitOf(report, TerminalTextOf(page, /*coloured=*/false));
    if (format == Format::kMarkdown) return MarkdownOf(page);
    if (format == Format::kHtml) return HtmlOf(page);
    return TerminalTextOf(page, format == Format::kColouredText);
  });
}

bool IsRendering(std::string_view start) {
  const auto has = [&](std::string_view text) { return start.find(text) != std::string::npos; };
  if (start.starts_with('{')) return has("\"verdict\"");
  if (start.starts_with('<')) return has("<testsuites name=\"qverify\"") || has("<title>qverify ");
  return start.starts_with("## qverify ");
}

void CheckStartOfReport(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const size_t first = start.find_first_not_of(" \t\r\n");
  try {
    // An error within the text is final. One at its end says only that more must follow.
    if (first != std::string::npos && start[first] == '{' && Node::parse(start).is_object()) return;
  } catch (const Node::parse_error& error) {
    if (error.byte >= start.size()) return;
  } catch (const Node::out_of_range&) {
    throw InputError("is not a report of qverify", "it holds a number that is too large");
  }
  ReadReport(start);
}

}  // namespace qverify::reports
