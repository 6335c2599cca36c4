// From a JSON report to a Page. Each function throws as those of reports/read.h do.
#pragma once

#include <string>
#include <vector>

#include "core/case.h"
#include "reports/page.h"
#include "reports/plural.h"
#include "reports/read.h"

namespace qverify::reports {

// The page refers to the report.
Page PageOf(const Node& report, bool verbose);

// For example "INCONCLUSIVE (too few cases)".
std::string VerdictText(const Node& report);
// What follows the counts in the verdict's line: all else that the verdict rests on.
std::string VerdictClauses(const Node& report);

void AddResults(const Node& report, bool verbose, Page& page);
void AddBenchmarks(const Node& report, Page& page);
void AddProofs(const Node& report, bool verbose, Page& page);
void AddCoverage(const Node& report, bool verbose, Page& page);
// The values of traits that no checked case had.
void AddUnprobed(const Node& report, bool verbose, Page& page);
void AddWaiversAndRequirements(const Node& report, Page& page);
// With a `rival`, the actual outputs are that profile's, and no more wrong than the expected ones.
void AddCounterexample(const Node& found, const std::string& anchor, Page& page,
                       const std::string& rival = "");
void AddCounterexamples(const Node& report, Page& page);
void AddBadExits(const Node& report, Page& page);
// The counterexamples, and the other failures.
void AddFailures(const Node& report, bool verbose, Page& page);
void AddIdentifications(const Node& report, bool verbose, Page& page);
void AddComparisons(const Node& report, Page& page);
void AddLayers(const Node& report, bool verbose, Page& page);
// For a report on dumps. With `is_whole`, nothing is left for --verbose or for another command to
// show.
void AddDumps(const Node& report, bool is_whole, Page& page);
void AddNotCovered(const Node& report, Page& page);
// Those that are covered, and the others.
std::vector<const Node*> LayersInOrder(const Node& report);
void AddBounds(const Node& report, bool verbose, Page& page);
void AddCampaign(const Node& report, bool verbose, Page& page);
void AddFuzzFinding(const Node& finding, bool verbose, Page& page);
void AddExplanation(const Node& report, Page& page);
void AddProfiles(const Node& report, Page& page);

inline std::string AnchorOfCounterexample(size_t index) {
  return "case-" + std::to_string(index + 1);
}

// The row of `results` whose errors stand for the operator's. Null if none has any.
const Node* TellingResult(const Node& report, const std::string& op);
// Those of `results`, in their order.
std::vector<std::string> OperatorsOf(const Node& report);

// A long tensor that has so many elements is shown from just before that one.
struct Focus {
  size_t elements = 0;
  size_t index = 0;
};

// `outputs` and `others` belong to that case.
Focus FirstDifference(const Node& in_case_format, const Node& outputs, const Node& others);

// The rows of a table that shows a case's attributes and inputs.
std::vector<Cells> InputRows(const Node& in_case_format, const Focus& focus = {});

// The text of each tensor of `outputs`, which belong to that case.
std::vector<std::pair<std::string, std::string>> OutputTexts(const Node& in_case_format,
                                                             const Node& outputs,
                                                             const Focus& focus = {});

std::vector<std::string> LinesOf(std::string_view text);  // Without the empty ones.
std::string ThroughputText(const Node& timed);

// For example "412 G MAC/s".
std::string RateText(double rate, const std::string& unit);

}  // namespace qverify::reports
