// The parts of a Report's terminal rendering.
#ifndef QVERIFY_REPORTS_SECTIONS_H_
#define QVERIFY_REPORTS_SECTIONS_H_

#include <string>

#include "core/report.h"
#include "reports/page.h"

namespace qverify::reports {

void AddResults(const Report& report, bool verbose, Page& page);
void AddBenchmarks(const Report& report, Page& page);
void AddProofs(const Report& report, bool verbose, Page& page);
void AddCoverage(const Report& report, bool verbose, Page& page);
void AddWaiversAndRequirements(const Report& report, Page& page);
void AddCounterexamples(const Report& report, Page& page);
// The counterexamples, and the other failures.
void AddFailures(const Report& report, bool verbose, Page& page);

// For example "412 G MAC/s".
std::string RateText(double rate, const std::string& unit);

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_SECTIONS_H_
