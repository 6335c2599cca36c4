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
// The values of traits that no checked case had.
void AddUnprobed(const Report& report, bool verbose, Page& page);
void AddWaiversAndRequirements(const Report& report, Page& page);
void AddCounterexamples(const Report& report, Page& page);
// The counterexamples, and the other failures.
void AddFailures(const Report& report, bool verbose, Page& page);

void AddIdentifications(const Report& report, bool verbose, Page& page);
void AddComparisons(const Report& report, Page& page);
void AddLayers(const Report& report, bool verbose, Page& page);

// The rows of a table that shows a case's attributes and inputs.
std::vector<Cells> InputRows(const CaseData& data);
std::string TensorText(const Tensor& tensor);
std::string DifferencesText(const Histogram& differences);
std::string ThroughputText(const std::optional<Throughput>& throughput);

// For example "412 G MAC/s".
std::string RateText(double rate, const std::string& unit);

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_SECTIONS_H_
