// From the dump of a whole model to a profile under which a run gives that dump.

#pragma once

#include <string>
#include <vector>

#include "core/profile.h"
#include "properties/model/layers.h"
#include "properties/model/run.h"

namespace qverify::model {

struct FittedProfile {
  ProfilePtr builtin;       // One that gives every layer, if there is one.
  std::vector<Rule> rules;  // Or else those that give the most.
  // The places of the layers for which these do not give the dump's very outputs.
  std::vector<size_t> misfits;  // Nor do they or any built-in profile allow those.
  std::vector<size_t> foreign;  // Only some other profile allows those.
  std::vector<size_t> unsure;   // They allow those, among others.
};

// For the layers at `places`, each of which is covered and in the dump. Throws InputError.
FittedProfile FitProfile(const DumpedRun& run, const std::vector<size_t>& places,
                         const ModelPlan& plan);

}  // namespace qverify::model
