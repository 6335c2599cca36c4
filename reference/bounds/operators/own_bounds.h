// The bounds of the operators that are not elementwise. One that has no overload here has none.
#pragma once

#include <cstdint>
#include <optional>

#include "core/case.h"
#include "core/profile.h"
#include "core/report/bounds.h"

namespace qverify::reference {

// Throws NoBounds.
void AddOwnBounds(const TransposedConvOp& op, const Case& input, const Profile& profile,
                  const Profile* other, LayerBounds& layer);
template <class Op>
void AddOwnBounds(const Op& /*op*/, const Case& /*input*/, const Profile& /*profile*/,
                  const Profile* /*other*/, LayerBounds& /*layer*/) {}

// The case with data that reaches one of those bounds, which `pick` chooses.
std::optional<Case> WithOwnWitness(const TransposedConvOp& op, const Case& input, uint64_t pick);
template <class Op>
std::optional<Case> WithOwnWitness(const Op& /*op*/, const Case& /*input*/, uint64_t /*pick*/) {
  return std::nullopt;
}

}  // namespace qverify::reference
