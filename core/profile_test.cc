#include "core/profile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "core/input_error.h"
#include "core/knobs.h"
#include "core/operator.h"

namespace qverify {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Case QuantizeCase(int64_t elements, const std::string& dtype) {
  const Tensor x = Tensor::OfFloats(DType::kFloat32, {elements}, std::vector<double>(elements));
  return Case({"quantize", {{"dtype", dtype}}, {{"x", x}, {"scale", Tensor::Scalar(1.0F)}}});
}

QuantizeArithmetic Chosen(const Profile& profile, int64_t elements, const std::string& dtype) {
  return std::get<QuantizeArithmetic>(profile.Choose(QuantizeCase(elements, dtype))->arithmetic);
}

TEST(Profile, EveryBuiltInOneSaysWhereItComesFrom) {
  EXPECT_EQ(BuiltinProfiles().size(), 54);
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    SCOPED_TRACE(profile->name);
    EXPECT_FALSE(profile->description.empty() || profile->source.empty() ||
                 profile->version.empty() || profile->evidence.empty());
  }
}

TEST(Profile, TheManualHasEveryGuardKnobAndSetting) {
  std::ostringstream pages;
  for (const char* page : {"/docs/knobs.md", "/docs/profiles.md", "/docs/small-floats.md"})
    pages << std::ifstream(std::string(QVERIFY_SOURCE_DIR) + page).rdbuf();
  const std::string manual = pages.str();
  const auto expect = [&](std::string_view word) {
    EXPECT_NE(manual.find("`" + std::string(word) + "`"), std::string::npos) << word;
  };
  for (const Operator& op : AllOperators()) {
    for (const FactSpec& fact : op.facts) expect(fact.name);
    for (Format format : op.formats) {
      for (const Knob& knob : KnobsOf(format.default_arithmetic)) {
        expect(knob.name);
        for (const Setting& setting : knob.settings) expect(setting.name);
      }
    }
  }
}

TEST(Profile, FirstRuleThatHoldsWinsAndThenTheParents) {
  const ProfilePtr profile = ParseProfile(R"(
      extends = "tflite"
      [[quantize]]
      when = { output = ["int8", "uint8"], elements = { min = 2, max = 3 } }
      rounding = "truncate"
      [[quantize]]
      when = { elements = [3, 9] }
      rounding = "up")",
                                          "chip.toml");
  EXPECT_EQ(profile->name, "chip");
  EXPECT_EQ(Chosen(*profile, 3, "uint8").rounding, Rounding::kTruncate);
  EXPECT_EQ(Chosen(*profile, 3, "int16").rounding, Rounding::kUp);
  EXPECT_EQ(Chosen(*profile, 4, "int8").rounding, Rounding::kAway);
  EXPECT_EQ(BuiltinProfile("tosa")->Choose(QuantizeCase(1, "int8")), nullptr);
}

TEST(Profile, BodyAndCorrectionStartFromTheRule) {
  const ProfilePtr profile = ParseProfile(R"(
      [[quantize]]
      rounding = "away"
      range = "int8"
      body = { elements = 8, scaling = "reciprocal" }
      corrected = { range = "type" })",
                                          "chip.toml");
  const Choice& choice = profile->rules.front().choice;
  const QuantizeArithmetic corrected_body = {.scaling = QuantizeArithmetic::Scaling::kReciprocal,
                                             .rounding = Rounding::kAway};
  EXPECT_EQ(choice.body->multiple, 8);
  EXPECT_TRUE(choice.defect->body->arithmetic == Arithmetic(corrected_body));
}

TEST(Profile, ConvolutionFollowsRequantizeUnlessGiven) {
  const ProfilePtr profile =
      ParseProfile("extends = 'tflite'\n[[requantize]]\nrounding = 'even'", "chip.toml");
  const std::vector<const Rule*> rules = profile->RulesFor("conv2d_transpose");
  ASSERT_EQ(rules.size(), 1);
  EXPECT_EQ(std::get<ConvArithmetic>(rules[0]->choice.arithmetic).requantize.rounding,
            Rounding::kEven);
}

TEST(Profile, InheritsOnlyTheListedOperators) {
  const ProfilePtr profile = ParseProfile("extends = 'litert'\ninherits = ['add']", "chip.toml");
  EXPECT_EQ(*profile->RulesFor("add").at(0), *BuiltinProfile("tflite")->RulesFor("add").at(0));
  EXPECT_TRUE(profile->RulesFor("quantize").empty());
  EXPECT_TRUE(BuiltinProfile("tflite-micro")->RulesFor("conv2d_transpose").empty());
}

TEST(Condition, NamesEachFactOnceInToml) {
  const Condition condition = {{"shift", Guard::Numbers{{.min = 1, .not_multiple_of = 4}}},
                               {"input", Guard::Words{"int8", "uint8"}},
                               {"shift", Guard::Numbers{{.max = 31, .not_multiple_of = 2}, {0, 0}}},
                               {"input", Guard::Words{"int8", "int32"}}};
  EXPECT_EQ(ConditionToml(condition),
            R"({ shift = { min = 1, max = 31, not_multiple_of = 2 }, input = "int8" })");
}

TEST(Profile, LettersBeyondAsciiAreNoWhiteSpace) {
  const std::string text = "extends = 'tflite'\ndescription = \"\"\"\\\n  \u00e9t\u00e9\"\"\"";
  EXPECT_EQ(ParseProfile(text, "chip.toml")->description, "\u00e9t\u00e9");
}

TEST(Profile, MistakesGetTheLineAndTheChoices) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"[[quantize]]\nrounding = 'nearest'",
       "chip.toml:2: quantize.rounding: unknown value 'nearest'; the choices are even, away, "
       "truncate and up"},
      {"[[quantize]]\n\nroundng = 'even'",
       "chip.toml:3: quantize: unknown key 'roundng'; the choices are scaling,"},
      {"[[quantise]]", "chip.toml:1: unknown key 'quantise'"},
      {"[[quantize]]\nrounding = 3", "chip.toml:2: quantize.rounding: must be one of even, away"},
      {"[[quantize]]\nwhen = { groups = 1 }", "chip.toml:2: quantize.when: unknown key 'groups'"},
      {"[[quantize]]\nwhen = { output = 'i8' }", "unknown value 'i8'; the choices are float32,"},
      {"[[quantize]]\nwhen = { output = [] }", "is an empty list"},
      {"[[quantize]]\nwhen = { elements = { min = 3, max = 2 } }", "is an empty range"},
      {"[[quantize]]\nzero_point = 'fused'", R"(needs scaling = "reciprocal")"},
      {"[[quantize]]\nbody = { rounding = 'up' }", "needs one count, of elements"},
      {"[[quantize]]\nbody = { elements = 0 }", "quantize.body.elements: must be positive"},
      {"[[quantize]]\ndefect = 'x'", "needs `corrected`"},
      {"[[quantize]]\n[[quantize]]", "chip.toml:2: quantize: is never reached"},
      {"[[fake_quant_grad]]\nbody = { elements = 8 }", "unknown key 'body'"},
      {"[[requantize]]\nratio_limits = { below = 256 }", R"(such as "2^-8")"},
      {"\nextends = 'tflight'",
       "chip.toml:2: extends: unknown value 'tflight'; the choices are burn,"},
      {"inherits = ['add']", "inherits: needs `extends`"},
      {"extends = 'tflite'\ninherits = ['ad']", "unknown value 'ad'"},
      {"quantize = 3", "must be a table"},
      {"description = 'empty'", "has no rules"},
      {"\n\n[[quantize]\n", "chip.toml:3: "},
      {"[[{}]]", "chip.toml:1: "},
      {"d\u00e9but = 1", "chip.toml:1: "},
      {"a" + std::string(600, '.') + "b = 1", "chip.toml:1: has too many dots"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { ParseProfile(mistake.first, "chip.toml"); },
                ThrowsMessage<InputError>(HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace qverify
