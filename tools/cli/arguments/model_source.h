// From a command's options to a model and its dumps.

#pragma once

#include <string>
#include <vector>

#include "core/model.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"
#include "tools/cli/commands/commands.h"

namespace qverify::cli {

inline constexpr size_t kMostDumps = 2;

// All of these throw InputError.

Model OpenModel(const std::string& path);

// The profile is `given`; else the operator's in `declared`; else that of the model's runtime.
model::ModelPlan PlanFor(const Model& model, const RunOptions& options, const ProfilePtr& given,
                         const ProfilesByOp& declared = {});

// On standard error, for the commands whose reports do not list the layers.
void SayWhatIsNotCovered(const Model& model);

struct DumpedModel {
  Model model;
  std::vector<model::DumpedRun> runs;
};

// Whether the options describe one operator, by --op, --input and --output.
bool DescribesOperator(const DumpOptions& options);

// That operator as a model of one layer, or else the model of the one file, with each --dump.
DumpedModel OpenDumpedModel(const DumpOptions& options);

}  // namespace qverify::cli
