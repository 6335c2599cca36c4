// One layer's inputs and outputs in one dump, examined before any kernel is blamed for them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/profile.h"
#include "core/report/identification.h"
#include "properties/identify/evidence.h"
#include "properties/model/forms.h"
#include "properties/model/run.h"

namespace qverify::model {

struct LayerTensors {
  TensorList inputs;
  TensorList outputs;
  std::vector<std::string> faults;  // Those that their shapes alone show. They have been put right.
};

// For a layer that is covered or moves data. Absent if the dump lacks a tensor. Throws InputError.
std::optional<LayerTensors> LoadLayer(const DumpedRun& run, size_t place);

struct DumpedLayer {
  Form form;                // The one that fits, or else the nearest.
  identify::Sample sample;  // Of that form, with every fault put right that can be.
  Identification named;     // The built-in profiles that match it.
  std::vector<std::string> faults;
  bool is_unrelated = false;  // The last of the faults, which cannot be put right.
};

// Absent if the layer at `place` is not covered, or the dump lacks one of its tensors. `profile`
// need only be about right. Throws InputError.
std::optional<DumpedLayer> Examine(const DumpedRun& run, size_t place, const ProfilePtr& profile);

// A sentence for the report, if some layers of the dump had that.
std::string RoundedBiasNote(const Dump& dump, size_t layers);

}  // namespace qverify::model
