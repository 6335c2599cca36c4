#pragma once

#include <vector>

#include "core/report/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// Gives a report of JudgeDumps() its answer, in a few sentences: whether the outputs agree, where
// the dumps first part, what each does there, and whether that is a fault. Throws InputError.
void AddAnswer(const std::vector<DumpedRun>& runs, const ModelPlan& plan, Report& report);

// Whether a dump does what no known arithmetic does, in this layer.
bool IsMisfit(const DumpFinding& finding);

}  // namespace qverify::model
