// The JSON renderings. docs/reports.md lists their keys, which are a promise to users' scripts.
#ifndef QVERIFY_REPORTS_JSON_H_
#define QVERIFY_REPORTS_JSON_H_

#include <string>
#include <vector>

#include "core/bounds.h"
#include "core/explanation.h"
#include "core/report.h"

namespace qverify::reports {

std::string Json(const Report& report);
std::string Json(const Explanation& explanation);
std::string Json(const std::vector<ProfileSheet>& sheets);

// `share` has the clauses for the verdict's line.
std::string Json(const std::vector<LayerBounds>& layers, Verdict verdict, const Report& share);

// In the case format, on one line.
std::string CaseFileJson(const Counterexample& counterexample);

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_JSON_H_
