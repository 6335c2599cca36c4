#include "reference/fast/shortcut.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "core/formats/case_file.h"
#include "core/operator.h"
#include "properties/generators/generate.h"
#include "properties/generators/random_profile.h"
#include "reference/evaluation.h"
#include "reference/reference.h"

namespace qverify::reference {
namespace {

// Returns how many elements the shortcut settled. An Evaluation leaves its first few hundred to the
// definition, which is more than most cases have, so this asks the shortcut itself.
size_t ExpectShortcutToEqualDefinition(const Case& input, const Profile& profile) {
  constexpr size_t kMostElements = 300;
  constexpr int64_t kMostTerms = 100000;
  const Choice* choice = profile.Choose(input);
  const auto multiply_adds = input.op().multiply_adds;
  if (choice == nullptr || (multiply_adds != nullptr && multiply_adds(input) > kMostTerms))
    return 0;
  Evaluation plain(input, choice->arithmetic, std::nullopt, Speed::kPlain);
  if (!plain.Refusal().empty()) return 0;
  const std::unique_ptr<Shortcut> shortcut = MakeShortcut(input, choice->arithmetic, plain.At(0));
  const size_t size = shortcut ? ElementCount(input.outputs().front().shape) : 0;
  size_t settled = 0;
  for (size_t index = 0; index < size; index += size / kMostElements + 1) {
    const std::optional<SureElement> sure = shortcut->At(index);
    if (!sure) continue;
    ++settled;
    Steps steps;
    const AllowedElement defined = plain.Element(0, index, steps);
    if (defined.allowed == Allowed::kUndefined || defined.low != sure->value ||
        defined.high != sure->value || steps.clamped() != sure->clamped) {
      ADD_FAILURE() << index << " under " << profile.name << CaseJson({.input = input});
      break;
    }
  }
  return settled;
}

TEST(Shortcut, ClampsToEveryRangeOfInt64) {
  const auto code_of = [](int64_t level, IntRange range) {
    const SureElement sure = NearestCode(level * kOneStep, 0, range).value();
    return std::pair(static_cast<int64_t>(sure.value), sure.clamped.value());
  };
  EXPECT_EQ(code_of(-7, {INT64_MIN, INT64_MAX}), std::pair(int64_t{-7}, false));
  EXPECT_EQ(code_of(-7, {0, INT64_MAX}), std::pair(int64_t{0}, true));
  EXPECT_EQ(code_of(7, {INT64_MIN, 6}), std::pair(int64_t{6}, true));
}

// A plain draw seldom has this type.
TEST(Shortcut, SettlesCodesOfInt64AsTheDefinitionDoes) {
  const ProfilePtr exact = BuiltinProfile("exact");
  Wishes wishes;
  wishes.subset.required = {Guard::Equal("output", "int64")};
  size_t settled = 0;
  for (uint64_t index = 0; index < 100; ++index) {
    Dice dice(3, index);
    const Case input = Generate(OperatorNamed("add"), *exact, wishes, dice).value();
    settled += ExpectShortcutToEqualDefinition(input, *exact);
  }
  EXPECT_GT(settled, 100);
}

TEST(Shortcut, SettlesNothingUnderAScaleThatTheArithmeticRefuses) {
  std::vector<double> values(1000);
  std::iota(values.begin(), values.end(), 0.125);
  const Case input({"quantize",
                    {{"dtype", "int8"}},
                    {{"x", Tensor::OfFloats(DType::kFloat32, {1000}, values)},
                     {"scale", Tensor::Scalar(-16.0F)}}});
  const ProfilePtr profile = ParseProfile("[[quantize]]\nscale_limit = 'positive'", "own.toml");
  const auto expected = std::get<Expectation>(Expect(input, *profile));
  EXPECT_EQ(std::ranges::count(expected.outputs[0].allowed, Allowed::kUndefined), 1000);
}

class Shortcuts : public testing::TestWithParam<std::string> {};

TEST_P(Shortcuts, SettleElementsAsTheDefinitionDoes) {
  const Operator& op = OperatorNamed(GetParam());
  size_t settled = 0;
  for (uint64_t index = 0; index < 1000; ++index) {
    Dice dice(3, index);
    const Profile profile = BuiltinOrRandomProfile(op, dice);
    settled += ExpectShortcutToEqualDefinition(Generate(op, profile, 3, index), profile);
  }
  EXPECT_GT(settled, 500);
}

INSTANTIATE_TEST_SUITE_P(Reference, Shortcuts,
                         testing::Values("quantize", "requantize", "add", "sub", "logistic",
                                         "resize", "conv2d", "depthwise_conv2d", "conv2d_transpose",
                                         "fully_connected", "matmul", "quantize_blocks"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace qverify::reference
