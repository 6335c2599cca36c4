// One file, with no script and nothing to fetch.

#include <algorithm>
#include <array>
#include <sstream>

#include "reports/html/markup.h"
#include "reports/html/style.h"
#include "reports/writers.h"

namespace qverify::reports {
namespace {

struct BlockWriter {
  void operator()(const block::Gap& /*gap*/) const {}

  void operator()(const block::Line& line) const {
    const std::string_view text = std::string_view(line.text).substr(
        std::min(line.text.find_first_not_of(' '), line.text.size()));
    body.Add("p", StyleOf(ToneOf(FirstWord(text)))).Text(text);
  }

  void operator()(const block::Heading& heading) const {
    const Element element =
        body.Add("h2", StyleOf(ToneOf(FirstWord(heading.text)))).Text(heading.text);
    if (!heading.anchor.empty()) element.Set("id", heading.anchor);
  }

  void operator()(const block::Verbatim& verbatim) const {
    const Element element = body.Add("pre");
    for (const std::string& line : verbatim.lines) element.Add("code").Text(line);
  }

  void operator()(const block::Table& table) const {
    const Element element = body.Add("div", "wide").Add("table", table.has_titles ? "" : "values");
    for (const Cells& cells : table.rows) {
      const bool are_titles = table.has_titles && &cells == &table.rows.front();
      const Element row = element.Add("tr");
      for (size_t i = 0; i < cells.size(); ++i)
        row.Add(are_titles ? "th" : "td",
                table.alignments[i] == '>' ? "number" : StyleOf(ToneOf(cells[i])))
            .Text(cells[i]);
    }
  }

  void operator()(const block::Figure& figure) const {
    constexpr std::array kCharts = {DrawMatrix,     DrawErrors,     DrawThroughput, DrawHeadroom,
                                    DrawMismatches, DrawComparison, DrawOrigins,    DrawDownload};
    kCharts[static_cast<size_t>(figure.chart)](*figure.data, body);
  }

  Element body;
};

std::string HeadOf(const std::string& title_markup) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
{}
<style>
{}</style>
</head>
)",
                     title_markup, StyleSheets().front().text);
}

// HTML does not take <p/> for an empty element.
std::string MarkupOf(const pugi::xml_document& document) {
  std::ostringstream markup;
  document.save(
      markup, "",
      pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return markup.str();
}

}  // namespace

std::string HtmlOf(const Page& page) {
  const std::string name = "qverify " + page.command;
  pugi::xml_document title;
  Element(title).Add("title").Text(
      page.verdict.empty() ? name : fmt::format("{}: {}", name, FirstWord(page.verdict)));

  pugi::xml_document content;
  const Element body = Element(content).Add("body");
  body.Add("h1").Text(name);
  if (!page.verdict.empty())
    body.Add("p", fmt::format("verdict {}", StyleOf(ToneOf(FirstWord(page.verdict)))))
        .Text(page.verdict);
  for (const Block& block : page.blocks) std::visit(BlockWriter{body}, block);
  return HeadOf(MarkupOf(title)) + MarkupOf(content) + "\n</html>\n";
}

}  // namespace qverify::reports
