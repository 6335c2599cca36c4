// `model --run`: makes the dumps of one or two sides, for each input, and judges them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

struct LiveOptions : DumpOptions {
  FilesOfRun Files() const override;
  bool JudgesDumps() const override { return DumpOptions::JudgesDumps() || !runs.empty(); }

  std::vector<std::string> runs;
  std::optional<size_t> switches;
};

// The report is that of the most telling input, with the changes of the outputs over all. Throws
// InputError, and model::Stopped.
Report JudgeLiveRuns(const LiveOptions& options);

}  // namespace qverify::cli
