// Arithmetics without a name. `./dev identify` sets QVERIFY_SEEDS to draw more of them.
#include "properties/identify/identify.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "core/profile_file/write.h"
#include "properties/gate/test_support.h"
#include "properties/generators/random_profile.h"

namespace qverify::identify {
namespace {

// It never learns from a question which profile is meant.
Answerer Following(const Profile& truth) {
  return [truth](const Case& input, const Profile&) { return RightReply(input, truth); };
}

// One that is not outside gets small floats without declaring them.
Subject SubjectOf(const Answerer& answer, bool is_outside = true) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Scripted>(answer, is_outside));
  return subject;
}

Identification Identify(const std::string& op, const Answerer& answer, uint64_t seed = 0,
                        bool is_outside = true) {
  return IdentifyBox({.ops = {op}, .seed = seed, .jobs = 2}, SubjectOf(answer, is_outside))
      .Own<Identifications>()
      .operators.at(0);
}

// Every profile that was found must survive cases that the search never saw.
void ExpectIdentified(const Profile& truth, uint64_t seed) {
  const std::string op = truth.rules.front().op;
  const Format& format = OperatorNamed(op).FormatOf(truth.rules.front().choice.arithmetic);
  const bool is_outside =
      format.telling_knobs.empty() && &format == OperatorNamed(op).formats.data();
  const Identification found = Identify(op, Following(truth), seed, is_outside);
  SCOPED_TRACE(ProfileToml(truth.rules) + "was taken for\n" + ProfileToml(found.rules));
  ASSERT_TRUE(found.fits());
  std::vector<ProfilePtr> claims = {ParseProfile(ProfileToml(found.rules), "identified.toml")};
  for (const Identification::Match& match : found.matches)
    claims.push_back(BuiltinProfile(match.profile));
  for (const ProfilePtr& claim : claims) {
    const Report report = Check({.ops = {op}, .profile = claim, .seed = seed + 1, .cases = 400},
                                SubjectOf(Following(truth), is_outside));
    EXPECT_GT(report.Cases().passed, 0) << claim->name;
    EXPECT_TRUE(report.failures.empty()) << claim->name << ": " << report.failures.front().reason;
  }
}

class RandomArithmetics : public testing::TestWithParam<size_t> {};

TEST_P(RandomArithmetics, AreIdentified) {
  const Operator& op = AllOperators()[GetParam() % AllOperators().size()];
  if ((op.name == "logistic" || op.name == "tanh") && std::getenv("QVERIFY_SEEDS") == nullptr)
    GTEST_SKIP() << "Correctly rounded tables take a minute; ./dev identify runs this.";
  Dice dice(0, GetParam());
  ExpectIdentified(RandomProfile(op, dice), GetParam());
}

size_t ArithmeticsToDraw() {
  const char* seeds = std::getenv("QVERIFY_SEEDS");
  return AllOperators().size() * (seeds == nullptr ? 1 : std::stoul(seeds));
}

INSTANTIATE_TEST_SUITE_P(, RandomArithmetics, testing::Range<size_t>(0, ArithmeticsToDraw()));

TEST(Identify, FindsARuleForEachType) {
  ExpectIdentified(*ParseProfile("[[quantize]]\nwhen = { output = 'uint8' }\n"
                                 "rounding = 'truncate'\n[[quantize]]\n",
                                 "split.toml"),
                   0);
}

// This slope takes no `input_limit` but the default, which is not `none`.
TEST(Identify, FindsAnArithmeticThatNeedsADefaultLimit) {
  ExpectIdentified(
      *ParseProfile("[[leaky_relu]]\nslope = 'dequantized'\nrounding = 'away'", "slope.toml"), 0);
}

// A fused dequantization leaves the enclosure of tanh only where the input's scale is huge.
TEST(Identify, FindsADifferenceThatOnlyAnExtremeScaleShows) {
  if (std::getenv("QVERIFY_SEEDS") == nullptr) GTEST_SKIP() << "./dev identify runs this.";
  const ProfilePtr fused = ParseProfile(
      "[[tanh]]\nform = 'polynomial'\nscaling = 'divide'\nrounding = 'away'\ninput = 'fused'",
      "a.toml");
  const Identification found = Identify("tanh", Following(*fused), 183);
  EXPECT_TRUE(found.fits());
  EXPECT_EQ(std::ranges::count(found.matches, "tvm", &Identification::Match::profile), 0);
}

// Where its exp overflows, this one is undefined. The polynomial is not, and gives other outputs.
TEST(Identify, AsksWhereOnlyTheWiderOfTwoArithmeticsIsDefined) {
  if (std::getenv("QVERIFY_SEEDS") == nullptr) GTEST_SKIP() << "./dev identify runs this.";
  ExpectIdentified(
      *ParseProfile("[[logistic]]\nform = 'float64'\nrounding = 'up'\ninput = 'fused'\n"
                    "scaling = 'divide'",
                    "a.toml"),
      209);
}

// Only x = -1 is defined, and shows the cap, at a ratio of 2^30.
TEST(Identify, FindsADifferenceThatFewDefinedInputsShow) {
  const ProfilePtr capped = ParseProfile(
      "[[requantize]]\nmultiplier = 'q31-capped'\nsteps = 'double'\nrounding = 'away'", "a.toml");
  const Identification found = Identify("requantize", Following(*capped), 101);
  EXPECT_TRUE(found.fits());
  EXPECT_EQ(std::ranges::count(found.matches, "tflite", &Identification::Match::profile), 0);
}

TEST(Identify, GivesNoNameToABoxThatFailsOnLongTensors) {
  const Identification found = Identify("dequantize", [](const Case& input, const Profile&) {
    if (input.data().inputs.at("x").size() > 8) return Reply{Reply::Kind::kError, {}, "too long"};
    return RightReply(input, *BuiltinProfile("onnx"));
  });
  EXPECT_FALSE(found.fits());
  EXPECT_TRUE(found.matches.empty());
  EXPECT_GT(found.nearest_checked, 0);
  EXPECT_EQ(found.nearest_wrong, 0);
}

TEST(Identify, GivesNoNameToABoxThatDeclinesEverything) {
  const Identification found =
      Identify("quantize", [](const Case&, const Profile&) { return Reply::Unsupported("no"); });
  EXPECT_EQ(found.observations, 0);
  EXPECT_TRUE(found.matches.empty());
  EXPECT_EQ(found.calls, found.declined);
}

TEST(ProfileToml, ReadsBackAsEachBuiltinProfile) {
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    EXPECT_EQ(ParseProfile(ProfileToml(profile->rules), "again.toml")->rules, profile->rules)
        << profile->name;
  }
}

}  // namespace
}  // namespace qverify::identify
