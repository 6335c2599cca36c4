// A short suite of small cases, chosen to cover as much as they can.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "properties/gate/stream.h"
#include "properties/judge/trial.h"

namespace qverify {

inline constexpr size_t kDefaultSuiteCases = 100;

// At most `count` cases, each wholly defined and with its expectation. First come those that tell
// the reference from each hypothesis of the diagnosis, then those that add the most values of
// traits, and pairs of them. One in seven is a sibling of the case before it.
std::vector<Trial> ChooseSuite(const Stream& stream, uint64_t seed, size_t count, size_t jobs);

}  // namespace qverify
