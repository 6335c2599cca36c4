#pragma once

#include "core/report/layer_report.h"

namespace qverify::cli {

// What a vendor needs to repeat a run: the model's hash, qverify's release and this CPU. Throws
// InputError.
void AddProvenance(ModelFindings& findings);

}  // namespace qverify::cli
