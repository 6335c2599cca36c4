// Reads what a sanitizer or libFuzzer wrote to a process's log.
#pragma once

#include <string>
#include <string_view>

namespace qverify::hosts {

// The start of the log's line that names what went wrong.
inline constexpr std::string_view kSummary = "SUMMARY: ";

// The summary line of a log, as a cause. Empty if it has none.
std::string CauseIn(std::string_view log);

// From the line that opens the report to its summary, which the log must have. The frames of the
// runtime libraries are left out.
std::string ReportIn(const std::string& log);

// Such as " at quantize.cc:12:5". The summary of a signal, or of a fault inside memcpy(), does not
// say whose it is.
std::string PlaceIn(const std::string& report);

// Such as "AddressSanitizer found a stack-buffer-overflow: it wrote 4 bytes at kernel.c:12". Empty
// unless AddressSanitizer has reported a read or a write.
std::string BadAccessIn(const std::string& report);

}  // namespace qverify::hosts
