#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace qverify::reports {

enum class Format : uint8_t { kText, kColouredText, kJson, kJUnit, kMarkdown, kHtml };

// Renders any command's JSON report. In every format, users' text stays text. Throws InputError if
// `json` is no report.
std::string Render(std::string_view json, Format format, bool verbose);

// Whether a file that begins so is a report in one of these formats, other than the terminal's.
bool IsRendering(std::string_view start);

// Throws InputError if no JSON report begins so.
void CheckStartOfReport(std::string_view start);

}  // namespace qverify::reports
