#pragma once

#include <vector>

#include "core/report/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// Judges each covered layer of one or two dumps on its own dumped input, and compares every layer
// of two. The report's conclusion names the first layer that diverges. Throws InputError.
Report JudgeDumps(const std::vector<DumpedRun>& runs, const ModelPlan& plan);

}  // namespace qverify::model
