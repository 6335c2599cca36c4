#include "properties/generators/traits.h"

#include <gmock/gmock.h>

#include "core/support/text.h"
#include "properties/generators/generate.h"
#include "properties/generators/invalid.h"

namespace qverify {
namespace {

Profile DefaultProfile(const Operator& op) {
  Profile profile;
  for (const Format& format : op.formats)
    profile.rules.push_back({std::string(op.name), {}, {format.default_arithmetic}});
  return profile;
}

class TraitsTest : public testing::TestWithParam<std::string_view> {
 protected:
  const Operator& op = OperatorNamed(GetParam());
  const Profile profile = DefaultProfile(op);
};

TEST_P(TraitsTest, EachValueIsInOneBucket) {
  for (uint64_t index = 0; index < 100; ++index) {
    const Case input = Generate(op, profile, 1, index);
    if (ElementCount(input.outputs()[0].shape) == 0) continue;
    const Facts traits = Describe(input);
    ASSERT_EQ(traits.size(), TraitsOf(op).size());
    for (const Trait& trait : TraitsOf(op)) {
      const auto holds = [&](const Guard& bucket) { return bucket.Holds(traits); };
      EXPECT_EQ(std::ranges::count_if(Buckets(trait), holds), 1) << trait.name;
    }
  }
}

// Otherwise a user could declare a subset, and get no case in it.
TEST_P(TraitsTest, EachBucketOfAnOutlineCanBeAskedFor) {
  Dice dice(2, 0);
  for (const Trait& trait : TraitsOf(op)) {
    if (trait.kind == Trait::Kind::kValues) continue;
    for (const Guard& bucket : Buckets(trait)) {
      const std::string text = ConditionText({bucket});
      // The default arithmetic takes no real bias, and only values can do away with the scales.
      if (text == "bias is float32" || text == "scale_type is none") continue;
      const std::optional<Case> input = Generate(op, profile, {{{bucket}}}, dice);
      ASSERT_TRUE(input) << text;
      EXPECT_TRUE(bucket.Holds(Describe(*input))) << text;
    }
  }
}

TEST_P(TraitsTest, ASpoiltCaseIsInvalid) {
  std::set<std::string> ways;
  for (uint64_t index = 0; index < 100; ++index) {
    Dice dice(3, index);
    const InvalidCase invalid = Spoil(Generate(op, profile, dice), dice);
    EXPECT_FALSE(Case::IfValid(invalid.data)) << invalid.spoilt;
    ways.insert(invalid.spoilt);
  }
  EXPECT_GE(ways.size(), 5);
}

INSTANTIATE_TEST_SUITE_P(Operators, TraitsTest, testing::ValuesIn(NamesOf(AllOperators())),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace qverify
