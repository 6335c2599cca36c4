#include "optimized/kernels/target.h"

#include <set>

#include "optimized/kernels/internal/testing.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal {
namespace {

// Highway falls back silently to another target's code.
TEST(Target, RunsItsOwnCode) {
  ForEachTarget([](Target target) { EXPECT_EQ(WideStagesFor(target).target_bit, target.bit()); });
}

TEST(Target, IsListedBestFirstAndFoundByName) {
  const std::vector<Target> targets = Target::Supported();
  ASSERT_FALSE(targets.empty());
  EXPECT_EQ(targets.front(), Target::Best());
  std::set<std::string> names;
  for (const Target target : targets) {
    EXPECT_EQ(Target::Named(target.name()), target);
    names.insert(target.name());
  }
  EXPECT_EQ(names.size(), targets.size());
  EXPECT_EQ(Target::Named("avx9"), std::nullopt);
}

}  // namespace
}  // namespace qverify::kernels::internal
