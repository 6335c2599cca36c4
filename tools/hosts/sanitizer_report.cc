#include "tools/hosts/sanitizer_report.h"

#include <fmt/format.h>
#include <algorithm>
#include <regex>
#include <sstream>

namespace qverify::hosts {
namespace {

constexpr size_t kLongestReportLine = 600;

// The first, since libFuzzer adds one of its own when a target ends itself.
size_t SummaryIn(std::string_view log) { return log.find(kSummary); }

// Of libFuzzer, the sanitizers or the C library.
bool IsFrameOfRuntime(const std::string& line) {
  static const std::regex kRuntime(
      R"(compiler-rt|/libc\.so|/libstdc\+\+| in (__\w+|_start|raise|abort|fuzzer::))");
  return line.starts_with("    #") &&
         std::regex_search(line.substr(0, kLongestReportLine), kRuntime);
}

}  // namespace

std::string CauseIn(std::string_view log) {
  const size_t at = SummaryIn(log);
  if (at == std::string::npos) return "";
  const std::string_view rest = log.substr(at + kSummary.size(), kLongestReportLine);
  // Folders, and the identity of a build, differ from machine to machine.
  static const std::regex kVarying(R"([^ (]*/| \(BuildId: \w+\)| +$)");
  return std::regex_replace(std::string(rest.substr(0, rest.find('\n'))), kVarying, "");
}

std::string ReportIn(const std::string& log) {
  const size_t summary = SummaryIn(log);
  size_t start = summary;
  for (const char* opening : {"ERROR: ", "runtime error: ", "Assertion "})
    start = std::min(start, log.rfind(opening, summary));
  start = log.rfind('\n', start) + 1;
  std::istringstream lines(log.substr(start, log.find('\n', summary) - start));
  std::string report;
  for (std::string line; std::getline(lines, line);) {
    if (!IsFrameOfRuntime(line)) report += line.substr(0, kLongestReportLine) + "\n";
  }
  return report;
}

std::string PlaceIn(const std::string& report) {
  const size_t frame = report.find("\n    #");
  if (frame == std::string::npos) return "";
  const std::string line = report.substr(frame + 1, report.find('\n', frame + 1) - frame - 1);
  const std::string words = line.substr(0, line.find(" (BuildId"));
  return " at " + words.substr(words.find_last_of("/ ") + 1);
}

std::string BadAccessIn(const std::string& report) {
  static const std::regex kAccess(
      R"(AddressSanitizer: (\S+) on [^\n]*\n(READ|WRITE) of size (\d+))");
  static const std::regex kDistance(
      R"(is located (\d+ bytes [a-z ]+?) (\d+-byte region|global variable))");
  std::smatch access;
  if (!std::regex_search(report, access, kAccess)) return "";
  std::smatch distance;
  const bool is_located = std::regex_search(report, distance, kDistance);
  return fmt::format("AddressSanitizer found a {}: it {} {} {}{}{}", access.str(1),
                     access.str(2) == "READ" ? "read" : "wrote", access.str(3),
                     access.str(3) == "1" ? "byte" : "bytes", PlaceIn(report),
                     is_located ? fmt::format(", {} a {}", distance.str(1), distance.str(2)) : "");
}

}  // namespace qverify::hosts
