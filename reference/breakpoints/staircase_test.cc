#include "reference/breakpoints/staircase.h"

#include <gmock/gmock.h>

#include "core/formats/case_file.h"
#include "reference/breakpoints/test_support.h"

namespace qverify::reference {
namespace {

void ExpectAgreement(const ScalarFunction& function, const Profile& profile,
                     const Staircase& staircase, const std::vector<int64_t>& positions) {
  const Expectation expectation =
      std::get<Expectation>(Expect(CaseWithInputs(function, positions), profile));
  const ExpectedTensor& expected = expectation.outputs.front();
  for (size_t i = 0; i < positions.size(); ++i) {
    const bool defined =
        staircase.StairsIn({positions[i], positions[i] + 1}).front().reading.defined();
    const auto where = [&] {
      return function.Text() + " at " + function.domain().TextAt(positions[i]);
    };
    ASSERT_EQ(defined, expected.allowed[i] != Allowed::kUndefined) << where();
    if (!defined) continue;
    const Tensor got = Tensor::OfBits(expected.value.dtype(), {}, {staircase.BitsAt(positions[i])});
    ASSERT_EQ(got.BitsAt(0), expected.value.BitsAt(i)) << where();
  }
}

// Both ends of each stair, and some inputs inside it.
std::vector<int64_t> TellingInputs(const Staircase& staircase, Dice& dice) {
  std::vector<int64_t> positions;
  for (const Stair& stair : staircase.stairs()) {
    positions.insert(positions.end(), {stair.begin, stair.last()});
    for (int i = 0; i < (stair.dense ? 300 : 1); ++i)
      positions.push_back(dice.Between(stair.begin, stair.last()));
  }
  return positions;
}

// Gives the number of staircases that have dense stairs.
int CheckDrawn(std::string_view op, uint64_t count, Condition required, bool every_input = false,
               size_t format = 0) {
  required.push_back(NotEmpty());
  uint64_t checked = 0;
  int dense = 0;
  for (uint64_t index = 0; index < count; ++index) {
    Drawn drawn(op, index, required, format);
    const ScalarFunction function = drawn.function();
    const auto found = Staircase::Of(function, drawn.arithmetic());
    const auto* staircase = std::get_if<Staircase>(&found);
    if (staircase == nullptr) continue;
    ++checked;
    dense += staircase->has_dense_stairs() ? 1 : 0;
    ExpectAgreement(function, drawn.profile, *staircase,
                    every_input ? EveryInput(function) : TellingInputs(*staircase, drawn.dice));
  }
  EXPECT_GT(checked, count / 2) << op;
  return dense;
}

const Guard kSmallCodes = OneOf("output", {"int2", "uint4", "int8", "uint8"});
const Guard kSmallLevels = OneOf("levels", {"int4", "int8", "uint8"});
const Guard kFewBits = {"num_bits", Guard::Numbers{{.max = 8}}};
const Guard kHalves = OneOf("input", {"float16", "bfloat16"});

TEST(Staircase, AgreesWithThePlainReferenceOnBothSidesOfEachBreakpoint) {
  CheckDrawn("quantize", 60, {kSmallCodes});
  CheckDrawn("requantize", 60, {kSmallCodes, OneOf("input", {"int32", "int8"})});
  CheckDrawn("fake_quant", 40, {kSmallLevels});
  CheckDrawn("fake_quant_min_max", 30, {kFewBits});
  CheckDrawn("fake_quant_grad", 60, {});
  CheckDrawn("fake_quant_min_max_grad", 60, {});
}

TEST(Staircase, AgreesWithThePlainReferenceOnEveryShortInput) {
  CheckDrawn("quantize", 6, {kHalves}, /*every_input=*/true);
  CheckDrawn("fake_quant", 3, {kHalves}, /*every_input=*/true);
  CheckDrawn("requantize", 4, {OneOf("input", {"int16", "uint16"})}, /*every_input=*/true);
  CheckDrawn("dequantize", 100, {OneOf("input", {"int4", "int8", "uint8"})}, /*every_input=*/true);
}

TEST(Staircase, AgreesWithThePlainReferenceOnSmallFloats) {
  for (const size_t format : {1, 2}) {
    CheckDrawn("quantize", 40, {}, /*every_input=*/false, format);
    CheckDrawn("quantize", 4, {kHalves}, /*every_input=*/true, format);
  }
  CheckDrawn("dequantize", 60, {}, /*every_input=*/true, /*format=*/1);
}

TEST(Staircase, FindsTheOutputsThatADefectOfOverflowPutsOutOfOrder) {
  for (const std::string dtype : {"float8_e4m3fn", "float8_e5m2"}) {
    const Case input({.op = "quantize",
                      .attrs = {{"dtype", dtype}, {"saturate", false}},
                      .inputs = {{"x", Tensor::OfFloats(DType::kBFloat16, {1}, {0})},
                                 {"scale", Tensor::Scalar(1.0F)}}});
    const ScalarFunction function = ScalarFunction::AllOf(input).front();
    for (const std::string overflow : {"gap-saturates", "carry-is-nan"}) {
      const ProfilePtr profile = ParseProfile(
          "[[quantize]]\nformat = 'float'\noverflow = '" + overflow + "'", "overflow.toml");
      const auto found = Staircase::Of(function, profile->Choose(input)->arithmetic);
      ExpectAgreement(function, *profile, std::get<Staircase>(found), EveryInput(function));
    }
  }
}

TEST(Staircase, TheIntegerOracleAgreesWithThePlainReference) {
  const Guard wide = OneOf("output", {"int32", "int64"});
  EXPECT_GT(
      CheckDrawn("quantize", 150, {wide, OneOf("input", {"float32"}), OneOf("clamp", {"none"})}),
      80);
  EXPECT_GT(
      CheckDrawn("requantize", 150, {wide, OneOf("input", {"int32"}), OneOf("clamp", {"none"})}),
      80);
}

TEST(Staircase, TheIntegerOracleAgreesOnWideFakeQuantization) {
  const Operator& op = OperatorNamed("fake_quant");
  for (uint64_t index = 0; index < 40; ++index) {
    Dice dice(7, index);
    const Profile profile = RandomProfile(op, dice);
    const Case input(
        {"fake_quant",
         {{"qmin", -(int64_t{1} << 27)}, {"qmax", int64_t{1} << 30}},
         {{"x", Tensor::Scalar(0.0F)},
          {"scale", Tensor::Scalar(static_cast<float>(dice.Fraction() - 0.25))},
          {"zero_point", index % 2 == 0 ? Tensor::Scalar(2.5F) : Tensor::Scalar(20000001)}}});
    const ScalarFunction function = ScalarFunction::AllOf(input).front();
    const auto staircase =
        std::get<Staircase>(Staircase::Of(function, profile.rules[0].choice.arithmetic));
    ExpectAgreement(function, profile, staircase, TellingInputs(staircase, dice));
  }
}

// The least and the greatest positive inputs both give qmin here, and those between do not.
TEST(Staircase, SplitsTheDomainAtAWrap) {
  const Case input = *ParseCase(R"({"op": "quantize", "attrs": {"dtype": "uint8", "qmin": 200},
      "inputs": {"x": 0, "scale": 1, "zero_point": 150}})")
                          .input;
  const ScalarFunction function = ScalarFunction::AllOf(input).front();
  const Arithmetic& wraps = BuiltinProfile("pytorch-fbgemm")->Choose(input)->arithmetic;
  const auto staircase = std::get<Staircase>(Staircase::Of(function, wraps));
  const auto at = [&](float x) {
    return staircase.BitsAt(function.domain().PositionOf(Tensor::Scalar(x), 0));
  };
  EXPECT_EQ(at(1), 200);
  EXPECT_EQ(at(70), 220);
  EXPECT_EQ(at(1e6F), 255);
  EXPECT_EQ(at(1e30F), 200);
}

}  // namespace
}  // namespace qverify::reference
