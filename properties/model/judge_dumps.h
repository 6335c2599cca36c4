#ifndef QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_
#define QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_

#include <functional>
#include <vector>

#include "core/formats/model/dump.h"
#include "core/model.h"
#include "core/report.h"
#include "properties/model/layers.h"

namespace qverify::model {

// Judges each covered layer of one or two dumps on its own dumped input, and compares every layer
// of two. The report's conclusion names the first layer that diverges. Throws InputError.
Report JudgeDumps(const Model& model, const std::vector<Dump>& dumps, const Plan& plan);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_JUDGE_DUMPS_H_
