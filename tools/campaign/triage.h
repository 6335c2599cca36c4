// From what a worker left behind to the corpus and the findings.
#pragma once

#include "core/report/report.h"
#include "tools/campaign/folder.h"
#include "tools/campaign/worker.h"

namespace qverify::campaign {

// What tells one finding from another of the same target.
std::string CauseOf(const Counterexample& found);

// Returns false if it was interrupted, and the worker's folder must be kept for the next run.
// With other code than that which failed, an input that passes has been fixed.
bool Collect(const Worker& worker, Folder& folder, bool is_same_code = true);

}  // namespace qverify::campaign
