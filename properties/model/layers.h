// What the commands that take a model share.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model.h"
#include "core/report/layer_report.h"
#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/gate/subject.h"
#include "properties/judge/trial.h"

namespace qverify::model {

struct ModelPlan {
  std::vector<std::string> ops;  // Empty for all.
  ProfilesByOp profiles;         // For every operator.
  // Whether the user chose them, rather than the model's format.
  bool has_chosen_profiles = false;
  uint64_t seed = 0;
  size_t jobs = 1;
  InvestigationLimits investigation;

  // Whether the layer is covered, and of an operator that is asked for.
  bool Takes(const Layer& layer) const;
  // Needs a layer that has an operator.
  const ProfilePtr& ProfileOf(const Layer& layer) const { return profiles.at(layer.op); }
};

// Those of the model's own runtime, and the usual ones for the operators that it lacks.
ProfilesByOp OwnProfiles(const Model& model);

// The layer on drawn data, or on its constant. A convolution gets quiet data as well as loud.
std::vector<Trial> TrialsOf(const Model& model, const Layer& layer, const ModelPlan& plan);

// A row that says what the layer is. Its verdict is a skip.
LayerRow RowOf(const Layer& layer, const ModelPlan& plan);
// Fills in the parameters and the shapes from the case that was run.
void Describe(const Case& input, LayerRow& row);

// Counts each row that is not covered as a skipped case.
void CountNotCovered(const std::vector<LayerRow>& rows, Report& report);

}  // namespace qverify::model
