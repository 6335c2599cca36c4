// Judges one layer of one or two dumps, each on its own inputs, and compares the two.

#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/report/layer_report.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

struct JudgedLayer {
  LayerRow row;  // Without its verdict and its origin, which depend on the other layers.
  ElementCounts elements;
  std::vector<std::string> bad_dumps;
  std::string defect;
  // For each dump that was judged: its form's rewrite and profile.
  std::array<Rewrite, 2> rewrites;
  std::array<ProfilePtr, 2> profiles;
  std::array<size_t, 2> wrong = {};    // The elements that this profile does not allow.
  bool was_compared = false;           // Both dumps have all its outputs.
  std::vector<std::string> agreeing;   // The names of its tensors that were compared, and agree.
  std::vector<std::string> differing;  // Those that do not.
};

// What a dump is judged by: the user's choice, or else what its run meant to follow, or else the
// plan's.
ProfilePtr ProfileOfSide(const DumpedRun& run, const Layer& layer, const ModelPlan& plan);

// Whether the layer at `place` moved its data rightly.
DumpFinding JudgedMove(const DumpedRun& run, size_t place);

// `layer` is the one at `place`, from whichever run covers it. Throws InputError.
JudgedLayer JudgeLayer(const Layer& layer, size_t place, const std::vector<DumpedRun>& runs,
                       const ModelPlan& plan, bool compares);

}  // namespace qverify::model
