#include "reference/float_sum.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <vector>

#include "reference/rounding.h"

namespace qverify::reference {
namespace {

Real FromFloat(float value) { return Decode(kFloat32, std::bit_cast<uint32_t>(value)); }

ElementValue SumOf(const std::vector<float>& terms, Steps& steps,
                   FloatSum::Terms kind = FloatSum::Terms::kFloats) {
  FloatSum sum(kind);
  for (const float term : terms) sum.Add(FromFloat(term));
  return sum.Result("", steps);
}

// The hardware's result for every tree of additions.
void AddEveryWay(const std::vector<float>& terms, std::set<float>& results) {
  if (terms.size() == 1) results.insert(terms.front());
  for (size_t j = 1; j < terms.size(); ++j) {
    for (size_t i = 0; i < j; ++i) {
      std::vector<float> fewer = terms;
      fewer[i] += fewer[j];
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(j));
      AddEveryWay(fewer, results);
    }
  }
}

TEST(FloatSum, HoldsEveryOrderAndIsOneValueOnlyIfTheyAgree) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose.
  int single_values = 0;
  int disagreements = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<float> terms(2 + trial % 4);
    const int bits = 20 + trial % 5;
    for (float& term : terms) {
      const int significand = static_cast<int>(random()) >> (31 - bits);
      term = std::ldexp(static_cast<float>(significand), static_cast<int>(random() % 3) - 30);
    }
    std::set<float> results;
    AddEveryWay(terms, results);
    Steps steps;
    const ElementValue outcome = SumOf(terms, steps);
    const Interval ends = outcome.enclosure.value_or(Interval{outcome.value, outcome.value});
    ASSERT_TRUE(ends.low <= FromFloat(*results.begin()) &&
                FromFloat(*results.rbegin()) <= ends.high);
    single_values += outcome.enclosure ? 0 : 1;
    disagreements += results.size() > 1 ? 1 : 0;
  }
  EXPECT_GT(single_values, 800);
  EXPECT_GT(disagreements, 100);
}

TEST(FloatSum, EnclosureIsAsNarrowAsTheFormulaSays) {
  Steps steps;
  const ElementValue outcome = SumOf({0x1p24F, 1, 1}, steps);
  // 2 / (2^24 - 2) * (2^24 + 2) is just over 2.
  ASSERT_TRUE(outcome.enclosure);
  EXPECT_TRUE(outcome.enclosure->low == (1 << 24));
  EXPECT_TRUE(outcome.enclosure->high == (1 << 24) + 4);
}

TEST(FloatSum, IsUndefinedWhereSomeOrderOverflows) {
  Steps steps;
  SumOf({0x1p127F, 0x1p127F, -0x1p127F}, steps);
  EXPECT_EQ(steps.broken_condition(), "no order of the sum overflows");
}

TEST(FloatSum, PassesOnInfinitiesAndNan) {
  Steps steps;
  EXPECT_TRUE(SumOf({1, INFINITY, 0.1F, 3}, steps).value.is_infinite());
  EXPECT_TRUE(SumOf({INFINITY, 2, -INFINITY}, steps).value.is_nan());
  EXPECT_TRUE(Identical(SumOf({-0.0F, -0.0F}, steps).value, 0));
  EXPECT_TRUE(steps.broken_condition().empty());
}

TEST(FloatSum, AllowsAPartialSumToBeFlushed) {
  Steps steps;
  const ElementValue outcome =
      SumOf({0x1.8p-126F, -0x1p-126F, 0x1p-126F}, steps, FloatSum::Terms::kFlushedFloats);
  ASSERT_TRUE(outcome.enclosure);
  EXPECT_TRUE(outcome.enclosure->low <= FromFloat(0x1p-126F));
}

}  // namespace
}  // namespace qverify::reference
