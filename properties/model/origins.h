// What can be said of a layer only once all are judged.

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "properties/model/judge_layer.h"

namespace qverify::model {

// Higher for a profile that a user is more likely to know.
ptrdiff_t FameOf(std::string_view profile);

// Sets what each layer of one dump `follows`: of the profiles that match it, the one that matches
// the most layers. If that dump's profile `is_told`, it stands wherever it matches.
void NameArithmetics(size_t side, bool is_told, std::vector<JudgedLayer>& layers);

// The profile that a dump `follows` in a layer. Null if it has none.
ProfilePtr FollowedProfile(const DumpFinding& finding, const ProfilePtr& judged_by);

// Tells each difference between two dumps as new or inherited. Throws InputError.
void TraceOrigins(const Model& model, const std::vector<DumpedRun>& runs, size_t jobs,
                  std::vector<JudgedLayer>& layers);

}  // namespace qverify::model
