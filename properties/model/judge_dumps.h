#ifndef QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_
#define QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_

#include <vector>

#include "core/report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

// Judges each covered layer of one or two dumps on its own dumped input, and compares every layer
// of two. The report's conclusion names the first layer that diverges. Throws InputError.
Report JudgeDumps(const std::vector<DumpedRun>& runs, const Plan& plan);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_
