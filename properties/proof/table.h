// Proofs of a tabular operator: the reference is asked about every code, or every pair.

#pragma once

#include "properties/proof/prove.h"

namespace qverify::proof {

// Fills in the counts and the ranges, and gives a case that fails, if there is one. The
// outputs are those of the implementation, or if that is null, of the profile `other`. Throws
// CannotProve.
std::optional<Case> RunTable(const Claim& claim, const Subset& declared,
                             const Implementation* implementation, const Profile* other,
                             Shard shard, ProofResult& outcome);

}  // namespace qverify::proof
