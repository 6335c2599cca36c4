#include "reference/error_bound.h"

#include <gtest/gtest.h>

#include "core/formats/case_file.h"
#include "core/operator.h"
#include "properties/generators/generate.h"
#include "reference/reference.h"

namespace qverify::reference {
namespace {

std::optional<ErrorInSteps> ErrorOfReference(const Case& input, const Profile& profile) {
  const auto result = Expect(input, profile);
  const auto* found = std::get_if<Expectation>(&result);
  if (found == nullptr) return std::nullopt;
  Expectation right = *found;
  if (!right.corrected.empty()) right.outputs = right.corrected;
  return MeasureError(input, profile, *found, right.Values());
}

TEST(ErrorBound, HoldsOnGeneratedCasesUnderEveryProfile) {
  int measured = 0;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    for (const Operator& op : AllOperators()) {
      for (uint64_t index = 0; index < 60 && !profile->RulesFor(op.name).empty(); ++index) {
        const Case input = Generate(op, *profile, 11, index);
        const std::optional<ErrorInSteps> error = ErrorOfReference(input, *profile);
        if (!error) continue;
        ++measured;
        ASSERT_LE(error->seen, error->bound) << profile->name << CaseJson({.input = input});
      }
    }
  }
  EXPECT_GT(measured, 2500);
}

ErrorInSteps ErrorOf(std::string_view profile, std::string_view json) {
  return ErrorOfReference(*ParseCase(json).input, *BuiltinProfile(profile)).value();
}

TEST(ErrorBound, IsAttainedByDoubleRounding) {
  constexpr std::string_view kCase = R"({"op": "requantize", "attrs": {"dtype": "int8"}, "inputs": {
      "x": {"dtype": "int8", "shape": [], "values": [1]}, "input_scale": 1, "output_scale": 4}})";
  EXPECT_EQ(ErrorOf("tflite", kCase).seen, 0.75);
  EXPECT_EQ(ErrorOf("tflite", kCase).bound, 0.75);
  EXPECT_EQ(ErrorOf("exact", kCase).seen, 0.25);
  EXPECT_EQ(ErrorOf("exact", kCase).bound, 0.5);
}

TEST(ErrorBound, CountsNeitherClampingNorMoreThanFloatRounding) {
  const ErrorInSteps error = ErrorOf("onnx", R"({"op": "quantize", "attrs": {"dtype": "int8"},
      "inputs": {"x": [1000, 0.25], "scale": 1}})");
  EXPECT_EQ(error.seen, 0.25);
  EXPECT_NEAR(error.bound, 0.5 + 128 * 0x1p-24, 1e-12);
}

}  // namespace
}  // namespace qverify::reference
