// What can be said of a layer only once all are judged.

#pragma once

#include <vector>

#include "properties/model/judge_layer.h"

namespace qverify::model {

// Sets `follows` wherever a layer of a dump matches a profile other than the one that it was judged
// by. Of several, it takes the one that matches the most layers of that dump.
void NameArithmetics(size_t dumps, std::vector<JudgedLayer>& layers);

// The profile that a dump `follows` in a layer. Null if it has none.
ProfilePtr FollowedProfile(const DumpFinding& finding, const ProfilePtr& judged_by);

// Tells each difference between two dumps as new or inherited. Throws InputError.
void TraceOrigins(const Model& model, const std::vector<DumpedRun>& runs, size_t jobs,
                  std::vector<JudgedLayer>& layers);

}  // namespace qverify::model
