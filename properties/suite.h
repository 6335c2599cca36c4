// A short suite of small cases, chosen to cover as much as they can.

#ifndef QVERIFY_PROPERTIES_SUITE_H_
#define QVERIFY_PROPERTIES_SUITE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "properties/stream.h"
#include "properties/trial.h"

namespace qverify {

inline constexpr size_t kDefaultSuiteCases = 100;

// At most `count` cases, each wholly defined and with its expectation. First come those that tell
// the reference from each hypothesis of the diagnosis, then those that add the most values of
// traits, and pairs of them.
std::vector<Trial> ChooseSuite(const Stream& stream, uint64_t seed, size_t count, size_t jobs);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_SUITE_H_
