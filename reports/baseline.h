// What a run has lost against a stored report. docs/reports.md gives the rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace qverify::reports {

inline constexpr size_t kDefaultMaxLoss = 20;

// A sentence for each loss of more than `max_loss` percent. Throws InputError if the baseline is no
// report, is of another command, or has nothing to compare.
std::vector<std::string> Regressions(std::string_view json, std::string_view baseline,
                                     size_t max_loss);

// The same report, failing for these reasons.
std::string WithRegressions(std::string_view json, const std::vector<std::string>& regressions);

}  // namespace qverify::reports
