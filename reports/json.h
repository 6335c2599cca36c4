// The JSON renderings. docs/json.md lists their keys, which are a promise to users' scripts.
#pragma once

#include <string>
#include <vector>

#include "core/report/bounds.h"
#include "core/report/explanation.h"
#include "core/report/report.h"

namespace qverify::reports {

std::string Json(const Report& report);
std::string Json(const Explanation& explanation);
std::string Json(const std::vector<ProfileSheet>& sheets);

// `share` has the clauses for the verdict's line.
std::string Json(const std::vector<LayerBounds>& layers, Verdict verdict, const Report& share);

// In the case format, on one line.
std::string CaseFileJson(const Counterexample& counterexample);

}  // namespace qverify::reports
