#pragma once

#include <vector>

#include "core/model.h"
#include "core/report/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// Names the first row of the report that failed, and says why it did. Where both sides follow known
// arithmetics, adds the smallest case on which those part; else the diagnosis of the dump itself.
void ExplainFirstDivergence(const Model& model, const std::vector<DumpedRun>& runs,
                            const ModelPlan& plan, Report& report);

}  // namespace qverify::model
