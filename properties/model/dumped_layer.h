// One layer's input and output in one dump, examined before any kernel is blamed for them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/profile.h"
#include "properties/identify/evidence.h"
#include "properties/model/run.h"

namespace qverify::model {

struct DumpedLayer {
  // With every fault put right that can be.
  identify::Sample sample;
  std::vector<std::string> faults;
  bool is_unrelated = false;      // The last of the faults, which cannot be put right.
  bool has_rounded_bias = false;  // The sample has the layer as the runtime's optimizer leaves it.
};

// Absent if the layer at `place` is not covered, or the dump lacks its input or output. `profile`
// need only be about right. Under that of the model's runtime, the run may have been optimized or
// not, and the sample is the one that fits. Throws InputError.
std::optional<DumpedLayer> Examine(const DumpedRun& run, size_t place, const ProfilePtr& profile);

// A sentence for the report, if some layers of the dump had that.
std::string RoundedBiasNote(const Dump& dump, size_t layers);

}  // namespace qverify::model
