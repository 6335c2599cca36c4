#include "properties/generators/generate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include "core/knobs.h"
#include "core/support/text.h"
#include "properties/generators/random_profile.h"
#include "properties/judge/judge.h"
#include "reference/reference.h"

namespace qverify {
namespace {

using testing::IsSupersetOf;

TEST(DiceTest, ZerosGiveTheSimplestAnswers) {
  Dice dice(std::span<const uint8_t>{});
  EXPECT_EQ(dice.Between(-3, 9), -3);
  EXPECT_EQ(dice.Offset(5), 0);
  EXPECT_FALSE(dice.Chance(9, 10));
  EXPECT_EQ(dice.Pick<char>({{0, 'a'}, {1, 'b'}, {50, 'c'}}), 'b');
  EXPECT_EQ(dice.Fork().UpTo(1000), 0U);
}

TEST(DiceTest, ReadsBytesInOrder) {
  const std::vector<uint8_t> bytes = {7, 0x34, 0x12, 5};
  Dice dice(bytes);
  EXPECT_EQ(dice.UpTo(3), 3U);
  EXPECT_EQ(dice.UpTo(0xfff), 0x234U);
  EXPECT_EQ(dice.UpTo(UINT64_MAX), 5U);
  EXPECT_EQ(dice.UpTo(9), 0U);
}

TEST(DiceTest, ReachesBothEndsAndNothingElse) {
  Dice dice(1, 0);
  std::set<int64_t> offsets;
  std::set<int64_t> highest;
  for (int i = 0; i < 200; ++i) {
    offsets.insert(dice.Offset(2));
    highest.insert(dice.Between(INT64_MAX - 1, INT64_MAX));
  }
  EXPECT_THAT(offsets, testing::ElementsAre(-2, -1, 0, 1, 2));
  EXPECT_THAT(highest, testing::ElementsAre(INT64_MAX - 1, INT64_MAX));
}

// A change here changes the cases of every seed, which a release must not do silently.
TEST(GenerateTest, ASeedGivesTheSameCasesEverywhere) {
  const std::map<std::string_view, uint64_t> digests = {
      {"quantize", 7935941802262504148U},
      {"dequantize", 8026510728073512635U},
      {"requantize", 11638014885277275553U},
      {"choose_qparams", 3890227669323263477U},
      {"fake_quant_min_max", 12758977102179348781U},
      {"fake_quant_min_max_grad", 4815575478301540631U},
      {"fake_quant", 583832879028457622U},
      {"fake_quant_grad", 3201426165438959851U},
      {"conv2d_transpose", 5003331361426671684U},
      {"add", 490728053029295809U},
      {"quantize_blocks", 10435295134342176195U}};
  for (const auto& [name, expected] : digests) {
    const Operator& op = OperatorNamed(name);
    uint64_t digest = 0;
    for (uint64_t index = 0; index < 100; ++index) {
      Dice dice(7, index);
      digest = digest * 31 + Digest(Generate(op, RandomProfile(op, dice), 7, index).data());
    }
    EXPECT_EQ(digest, expected) << name;
  }
}

class EveryOperatorTest : public testing::TestWithParam<std::string_view> {
 protected:
  const Operator& op = OperatorNamed(GetParam());
};

TEST_P(EveryOperatorTest, AnyBytesGiveAValidCaseAndASoundArithmetic) {
  for (uint64_t index = 0; index < 600; ++index) {
    Dice source(2, index);
    std::vector<uint8_t> bytes(source.Index(300));
    const auto mask = source.OneOf<uint8_t>({0xff, 0xff, 0x03, 0x80});
    const auto ones = source.OneOf<uint8_t>({0, 0, 0xf0, 0xff});
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>((source.UpTo(255) & mask) | ones);
    Dice dice(bytes);
    const Profile profile = RandomProfile(op, dice);
    ASSERT_EQ(ConflictIn(profile.rules.front().choice.arithmetic), "") << index;
    ASSERT_EQ(Generate(op, profile, dice).op().name, op.name) << index;
  }
}

// From there on each choice is 0, so a loop that waits for another would never end.
TEST_P(EveryOperatorTest, TheChoicesMayRunOutAnywhereInAnOutline) {
  const ProfilePtr profile = BuiltinProfiles().front();
  for (uint64_t index = 0; index < 100; ++index) {
    Dice source(3, index);
    std::vector<uint8_t> bytes;
    while (bytes.size() < 24) {
      bytes.push_back(static_cast<uint8_t>(source.UpTo(255)));
      Dice dice(bytes);
      ASSERT_EQ(Generate(op, *profile, dice).op().name, op.name) << index;
    }
  }
}

TEST_P(EveryOperatorTest, RandomArithmeticsReachEverySettingOfTheBuiltinProfiles) {
  std::set<std::string> unseen;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    for (const Rule* rule : profile->RulesFor(op.name)) {
      Arithmetic arithmetic = rule->choice.arithmetic;
      for (const Knob& knob : KnobsOf(arithmetic))
        unseen.insert(fmt::format("{} {}", knob.name, knob.value()));
    }
  }
  for (uint64_t index = 0; index < 200; ++index) {
    Dice dice(1, index);
    Arithmetic arithmetic = RandomArithmetic(op, dice);
    for (const Knob& knob : KnobsOf(arithmetic))
      unseen.erase(fmt::format("{} {}", knob.name, knob.value()));
  }
  EXPECT_THAT(unseen, testing::IsEmpty());
}

TEST_P(EveryOperatorTest, ItsMembersAreItsInputs) {
  const Case sample = op.Sample();
  Operation operation = sample.operation();
  const Members members = MembersOf(operation);
  for (const auto& [name, tensor] : sample.data().inputs) {
    ASSERT_NE(members.Find(name), nullptr) << name;
    EXPECT_EQ(*members.Find(name), tensor) << name;
  }
  EXPECT_NE(BuiltinProfile(op.usual_profile)->Choose(sample), nullptr);
}

TEST_P(EveryOperatorTest, AProfileWithoutTheOperatorStillGetsCases) {
  EXPECT_EQ(Generate(op, Profile{}, 1, 0).op().name, op.name);
}

struct Shares {
  size_t cases = 0;
  size_t skipped = 0;
  size_t large = 0;  // Cases of over 4096 elements, which are drawn rarely and on purpose.
  size_t large_elements = 0;
  size_t elements = 0;
  size_t undefined = 0;
  size_t enclosed = 0;
  size_t clampable = 0;
  size_t clamped = 0;

  void Add(const std::variant<Expectation, reference::Unsupported>& expected) {
    ++cases;
    const auto* expectation = std::get_if<Expectation>(&expected);
    if (expectation == nullptr || !ChecksSomething(*expectation)) ++skipped;
    if (expectation == nullptr) return;
    if (const size_t size = expectation->outputs.front().allowed.size(); size > 4096) {
      ++large;
      large_elements += size;
    }
    clampable += expectation->clampable;
    clamped += expectation->clamped;
    for (const ExpectedTensor& output : expectation->outputs) {
      elements += output.allowed.size();
      undefined += static_cast<size_t>(std::ranges::count(output.allowed, Allowed::kUndefined));
      enclosed += static_cast<size_t>(std::ranges::count(output.allowed, Allowed::kEnclosed));
    }
  }
};

TEST_P(EveryOperatorTest, MostOutputsAreDefinedAndUnclampedUnderEveryProfile) {
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (profile->RulesFor(op.name).empty()) continue;
    SCOPED_TRACE(profile->name);
    Shares shares;
    for (uint64_t index = 0; index < 200; ++index) {
      shares.Add(reference::Expect(Generate(op, *profile, 3, index), *profile));
    }
    EXPECT_LE(100 * shares.skipped, 6 * shares.cases);
    EXPECT_LE(100 * shares.undefined, 10 * shares.elements);
    EXPECT_LE(100 * shares.enclosed, 5 * shares.elements);
    EXPECT_LE(100 * shares.clamped, 25 * shares.clampable);
    EXPECT_LE(100 * shares.large, 3 * shares.cases);
    EXPECT_LE(shares.elements - shares.large_elements, 600 * shares.cases);
  }
}

TEST_P(EveryOperatorTest, ReachesEveryRuleOfEveryProfile) {
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    std::set<const Choice*> unreached;
    for (const Rule& rule : profile->rules) {
      // That both operands are one tensor is a fact of a model's graph, which no generator makes.
      const bool needs_graph = std::ranges::count(rule.guards, "squares", &Guard::fact) > 0;
      if (rule.op == op.name && !needs_graph) unreached.insert(&rule.choice);
    }
    for (uint64_t index = 0; index < 200 && !unreached.empty(); ++index) {
      unreached.erase(profile->Choose(Generate(op, *profile, 4, index)));
    }
    EXPECT_THAT(unreached, testing::IsEmpty()) << profile->name;
  }
}

INSTANTIATE_TEST_SUITE_P(Operators, EveryOperatorTest, testing::ValuesIn(NamesOf(AllOperators())),
                         [](const auto& info) { return std::string(info.param); });

std::set<int64_t> ValuesOfFact(std::string_view op, const Profile& profile, std::string_view fact,
                               uint64_t cases) {
  std::set<int64_t> values;
  for (uint64_t index = 0; index < cases; ++index) {
    values.insert(
        std::get<int64_t>(Generate(OperatorNamed(op), profile, 5, index).facts().at(fact)));
  }
  return values;
}

TEST(GenerateTest, SitsOnBothSidesOfAGuard) {
  EXPECT_THAT(ValuesOfFact("quantize", *BuiltinProfile("torsh"), "elements", 300),
              IsSupersetOf({64, 65}));
  EXPECT_THAT(ValuesOfFact("conv2d_transpose", *BuiltinProfile("pytorch"), "groups", 300),
              IsSupersetOf({100, 101}));
}

TEST(GenerateTest, ReachesEveryShortLengthAndPastTheTiles) {
  const std::set<int64_t> lengths =
      ValuesOfFact("quantize", *BuiltinProfile("exact"), "elements", 3000);
  for (int64_t length = 0; length <= 66; ++length) EXPECT_TRUE(lengths.contains(length)) << length;
  EXPECT_THAT(lengths,
              IsSupersetOf({127, 128, 129, 255, 256, 257, 511, 512, 513, 1023, 1024, 1025}));
}

TEST(GenerateTest, FindsTheOnlyRuleOfANarrowProfile) {
  const Rule rule = {.op = "quantize",
                     .guards = {{"output", std::vector<std::string>{"uint2"}},
                                {"input", std::vector<std::string>{"bfloat16"}},
                                {"granularity", std::vector<std::string>{"block"}},
                                {"elements", Guard::Numbers{{3000, 3001}}}},
                     .choice = {QuantizeArithmetic{}}};
  const Profile profile = {.rules = {rule}};
  for (uint64_t index = 0; index < 20; ++index) {
    EXPECT_NE(profile.Choose(Generate(OperatorNamed("quantize"), profile, 6, index)), nullptr);
  }
}

TEST(GenerateTest, ConvolutionsDrawHeightAndWidthApartAndManyChannels) {
  std::map<std::string, int> seen;
  std::set<std::string> kernel_layouts;
  for (uint64_t index = 0; index < 600; ++index) {
    const Case conv =
        Generate(OperatorNamed("conv2d_transpose"), *BuiltinProfile("tflite"), 8, index);
    const auto& op = std::get<TransposedConvOp>(conv.operation());
    const ConvExtent& h = op.height;
    const ConvExtent& w = op.width;
    kernel_layouts.insert(op.kernel_layout);
    const std::map<std::string, bool> features = {
        {"inputs differ", h.input != w.input},
        {"kernels differ", h.kernel != w.kernel},
        {"strides differ", h.stride != w.stride},
        {"dilations differ", h.dilation != w.dilation},
        {"paddings differ", h.pad_begin != w.pad_begin && h.pad_begin != h.pad_end},
        {"output paddings differ", h.output_padding != w.output_padding},
        {"strided and dilated", w.stride > 1 && w.dilation > 1 && w.kernel > 1},
        {"many inputs", op.input_channels / op.groups > 128},
        {"many outputs", op.output_channels / op.groups > 128},
        {"as many inputs as outputs",
         op.groups == 1 && op.input_channels == op.output_channels && op.input_channels > 1},
        {"depthwise", op.groups > 16 && op.groups == op.output_channels},
        {"wide", w.output > 128},
        {"multiplier", conv.data().inputs.contains("multiplier")},
    };
    for (const auto& [name, present] : features) seen[name] += present ? 1 : 0;
  }
  for (const auto& [name, count] : seen) EXPECT_GE(count, 10) << name;
  EXPECT_EQ(kernel_layouts.size(), 24U);
}

}  // namespace
}  // namespace qverify
