// One function for each format. Only these know how to escape text.
#pragma once

#include <string>

#include "reports/page.h"
#include "reports/read.h"

namespace qverify::reports {

std::string TerminalTextOf(const Page& page, bool coloured);
std::string MarkdownOf(const Page& page);
std::string HtmlOf(const Page& page);

// `text` is the terminal's rendering.
std::string JUnitOf(const Node& report, const std::string& text);

}  // namespace qverify::reports
