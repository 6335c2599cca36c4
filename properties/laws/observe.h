#pragma once

#include <optional>

#include "core/case.h"
#include "core/implementation.h"

namespace qverify::laws {

// What an implementation made of a case's first output.
struct Observed {
  Tensor y;
  Tensor pinned;  // 1 where the profile allows y a single value, and otherwise 0.

  bool Pinned(size_t index) const { return pinned.IntAt(index) != 0; }
};

// Nothing if there is no answer. Whether there should be one is for KernelsEqualReference() to say.
std::optional<Observed> Observe(const Case& input, const Profile& profile,
                                const Implementation& subject);

}  // namespace qverify::laws
