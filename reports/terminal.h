// The renderings for people. Control characters in users' text are spelled out.
#ifndef QVERIFY_REPORTS_TERMINAL_H_
#define QVERIFY_REPORTS_TERMINAL_H_

#include <string>
#include <vector>

#include "core/bounds.h"
#include "core/explanation.h"
#include "core/report.h"

namespace qverify::reports {

// A row for each operator or, if `verbose`, for each operator and profile.
std::string Text(const Report& report, bool verbose);
// With `verbose`, the accumulators of every channel too.
std::string Text(const std::vector<LayerBounds>& layers, bool verbose);

std::string Text(const Explanation& explanation);
// A table of the profiles, or the formulas of those whose sheets have rules.
std::string Text(const std::vector<ProfileSheet>& sheets);

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_TERMINAL_H_
