// The evidence for one layer's divergence: the smallest case that shows it, and the steps behind
// it.

#pragma once

#include <string>
#include <vector>

#include "core/report/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// For a layer whose dumps each follow a profile, or whose one dump follows another than it should.
// Adds the smallest case on which those part, and `explain`'s steps. Returns a sentence on the step
// at which they do, or nothing.
std::string AddParting(const Layer& layer, size_t place, const std::vector<DumpedRun>& runs,
                       const ModelPlan& plan, Report& report);

// For a dump that follows none there. Adds the diagnosis of its own tensors.
void AddDiagnosis(const Layer& layer, size_t place, const DumpedRun& run,
                  const DumpFinding& finding, const ModelPlan& plan, Report& report);

}  // namespace qverify::model
