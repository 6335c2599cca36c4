// An 8-bit output hides the low bits of these functions, so they are compared whole.
#include "optimized/kernels/layers/scalars.h"

#include <gtest/gtest.h>

#include "reference/operators/integer_functions.h"

namespace qverify::kernels::internal {
namespace {

// The values up to 2^31 - 1 at and beside each multiple of 2^20, which include every quarter at
// which the exponential takes another factor.
std::vector<int64_t> Arguments() {
  std::vector<int64_t> arguments;
  for (int64_t start = 0; start < INT32_MAX; start += 1 << 20)
    arguments.insert(arguments.end(), {start, start + 1, start + (1 << 20) - 1});
  return arguments;
}

TEST(Q31Functions, TheExponentialHasEveryBitOfTheReference) {
  for (const int bits : {26, 27}) {
    for (const int64_t r : Arguments())
      ASSERT_EQ(Q31ExpOfMinus(r, bits), reference::FixedExp(-r, bits)) << r << " / 2^" << bits;
  }
}

TEST(Q31Functions, TheQuotientsHaveEveryBitOfTheReference) {
  for (const int64_t u : Arguments()) {
    ASSERT_EQ(Q31InverseOfOnePlus(u), reference::FixedInverse(u)) << u;
    // (1 - u) / (1 + u) = 2 / (1 + u) - 1.
    const int64_t complement = 4 * (reference::FixedHalfInverse(u) - (1 << 29));
    ASSERT_EQ(Q31ComplementOverOnePlus(u), std::min<int64_t>(complement, INT32_MAX)) << u;
  }
}

}  // namespace
}  // namespace qverify::kernels::internal
