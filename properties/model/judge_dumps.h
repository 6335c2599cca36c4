#pragma once

#include <functional>
#include <vector>

#include "core/report/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// Judges each covered layer of one or two dumps on its own dumped inputs, and compares every layer
// of two. The report still lacks the answer of divergence.h. `progress` gets the layers that are
// done. Throws InputError.
Report JudgeDumps(const std::vector<DumpedRun>& runs, const ModelPlan& plan,
                  const std::function<void(size_t)>& progress = {});

// A layer may be covered only with what one of the dumps settles.
Model MostCovered(const std::vector<DumpedRun>& runs);

// Two dumps are held only to each other, and a single operator has no runtime of its own.
bool MustFollowProfile(const std::vector<DumpedRun>& runs, const ModelPlan& plan);

}  // namespace qverify::model
