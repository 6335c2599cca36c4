// One layer's input and output in one dump, examined before any kernel is blamed for them.

#ifndef QVERIFY_PROPERTIES_MODEL_DUMPED_LAYER_H_
#define QVERIFY_PROPERTIES_MODEL_DUMPED_LAYER_H_

#include <optional>
#include <string>
#include <vector>

#include "core/formats/model/dump.h"
#include "core/model.h"
#include "core/profile.h"
#include "properties/identify/evidence.h"

namespace qverify::model {

struct DumpedLayer {
  // With every fault put right that can be.
  identify::Sample sample;
  std::vector<std::string> faults;
  bool is_unrelated = false;  // The last of the faults, which cannot be put right.
};

// Absent if the dump lacks the covered layer's input or output. `profile` need only be about right.
// Throws InputError.
std::optional<DumpedLayer> Examine(const Model& model, const Layer& layer, const Dump& dump,
                                   const ProfilePtr& profile);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_DUMPED_LAYER_H_
