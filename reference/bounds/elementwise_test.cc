#include <gmock/gmock.h>

#include "core/formats/case_file.h"
#include "reference/bounds/test_support.h"
#include "reference/breakpoints/test_support.h"

namespace qverify::reference {
namespace {

const Guard kPerTensor = OneOf("granularity", {"tensor"});
const Guard kOrdinary = OneOf("scales", {"ordinary"});
const Guard kSmallCodes = OneOf("output", {"int4", "int8", "uint8"});

LayerBounds BoundsUnder(std::string_view profile, std::string_view json,
                        std::string_view other = "") {
  return BoundsOf(*ParseCase(json).input, *BuiltinProfile(profile),
                  other.empty() ? nullptr : BuiltinProfile(other).get());
}

void ExpectUnclippedEnds(const LayerBounds& layer, const Case& all, const Profile& profile) {
  const ExpectedTensor y = RightOutput(all, profile);
  const std::vector<ElementView> views = Inspect(all, profile, y.value);
  std::vector<double> inside;
  for (size_t i = 0; i < views.size(); ++i) {
    const double x = all.data().inputs.at("x").FloatAt(i);
    if (y.allowed[i] != Allowed::kUndefined && !views[i].clamped && !std::isnan(x))
      inside.push_back(x);
  }
  ASSERT_EQ(FindBound(layer, "unclipped_min") == nullptr, inside.empty());
  if (inside.empty()) return;
  EXPECT_EQ(BoundNamed(layer, "unclipped_min").value, inside.front());
  EXPECT_EQ(BoundNamed(layer, "unclipped_max").value, inside.back());
}

void CheckByBruteForce(std::string_view op, uint64_t count, const Guard& inputs) {
  uint64_t checked = 0;
  for (uint64_t index = 0; index < count; ++index) {
    const Drawn drawn(op, index, {inputs, kPerTensor, kOrdinary, NotEmpty()});
    const LayerBounds layer = BoundsOf(drawn.input, drawn.profile);
    const Bound* error = FindBound(layer, "error");
    if (error == nullptr) continue;
    ++checked;
    SCOPED_TRACE(drawn.function().Text());
    const Case all = CaseWithInputs(drawn.function(), EveryInput(drawn.function()));
    EXPECT_EQ(error->certainty, Certainty::kAttained);
    EXPECT_DOUBLE_EQ(error->value, WorstError(all, drawn.profile));
    if (op != "dequantize") ExpectUnclippedEnds(layer, all, drawn.profile);
  }
  EXPECT_GT(checked, count / 2);
}

TEST(ElementwiseBounds, AreThoseOfBruteForceOnShortInputs) {
  const Guard bytes = OneOf("input", {"int4", "int8", "uint8"});
  CheckByBruteForce("requantize", 80, bytes);
  CheckByBruteForce("dequantize", 40, bytes);
  CheckByBruteForce("requantize", 2, OneOf("input", {"int16"}));
  CheckByBruteForce("quantize", 3, OneOf("input", {"float16", "bfloat16"}));
  CheckByBruteForce("fake_quant", 2, OneOf("input", {"float16"}));
}

void CheckOnOwnInputs(std::string_view op, const Guard& small) {
  int attained = 0;
  for (uint64_t index = 0; index < 25; ++index) {
    const Drawn drawn(op, index,
                      {small, kOrdinary, {"elements", Guard::Numbers{{.min = 1, .max = 12}}}});
    const LayerBounds layer = BoundsOf(drawn.input, drawn.profile);
    const Bound* error = FindBound(layer, "error");
    if (error == nullptr) continue;
    SCOPED_TRACE(CaseJson({.input = drawn.input}));
    EXPECT_LE(WorstError(drawn.input, drawn.profile), error->value);
    if (error->certainty != Certainty::kAttained) continue;
    ++attained;
    EXPECT_DOUBLE_EQ(WorstError(WitnessNamed(layer, error->witness).input, drawn.profile),
                     error->value);
  }
  EXPECT_GT(attained, 10) << op;
}

TEST(ElementwiseBounds, HoldOnGeneratedInputsAndTheirWitnessesAttainThem) {
  CheckOnOwnInputs("quantize", kSmallCodes);
  CheckOnOwnInputs("requantize", kSmallCodes);
  CheckOnOwnInputs("fake_quant", OneOf("levels", {"int4", "int8", "uint8"}));
}

TEST(ElementwiseBounds, TheDifferenceOfTwoProfilesIsThatOfBruteForce) {
  int differing = 0;
  for (uint64_t index = 0; index < 80; ++index) {
    Drawn drawn("requantize", index, {OneOf("input", {"int8", "uint8"}), kPerTensor, NotEmpty()});
    const Profile other = RandomProfile(drawn.input.op(), drawn.dice);
    const LayerBounds layer = BoundsOf(drawn.input, drawn.profile, &other);
    const Bound* difference = FindBound(layer, "difference");
    if (difference == nullptr || drawn.input.outputs()[0].dtype == DType::kInt64) continue;
    const Case all = CaseWithInputs(drawn.function(), EveryInput(drawn.function()));
    EXPECT_EQ(difference->value, WorstDifference(all, drawn.profile, other))
        << drawn.function().Text();
    differing += difference->value > 0 ? 1 : 0;
  }
  EXPECT_GT(differing, 15);
}

// Of the 256 inputs, 64 are ties below zero and 64 above.
TEST(ElementwiseBounds, TheMeanErrorIsTheBiasOfTheTieRule) {
  constexpr std::string_view kHalve =
      R"({"op": "requantize", "attrs": {"dtype": "int8"}, "inputs": {
      "x": {"dtype": "int8", "shape": [], "values": [0]}, "input_scale": 1, "output_scale": 2}})";
  EXPECT_EQ(BoundNamed(BoundsUnder("tflite-single", kHalve), "mean_error").value, 0.25);
  EXPECT_EQ(BoundNamed(BoundsUnder("tflite-single", kHalve), "mean_error_outward").value, 0);
  EXPECT_EQ(BoundNamed(BoundsUnder("exact", kHalve), "mean_error").value, 0);
}

// Truncation loses half a step on average, on the 128 steps below zero and on the 127 above.
TEST(ElementwiseBounds, TheMeanErrorOfFloatsIsOverTheRealLine) {
  const ProfilePtr profile = ParseProfile("[[quantize]]\nrounding = \"truncate\"", "cut.toml");
  const Case input =
      *ParseCase(
           R"({"op": "quantize", "attrs": {"dtype": "int8"}, "inputs": {"x": 0, "scale": 0.25}})")
           .input;
  const LayerBounds layer = BoundsOf(input, *profile);
  EXPECT_NEAR(BoundNamed(layer, "mean_error_outward").value, -0.5, 1e-5);
  EXPECT_NEAR(BoundNamed(layer, "mean_error").value, 0.5 / 255, 1e-6);
}

TEST(ElementwiseBounds, AKnownDefectHasABoundOfItsOwn) {
  const LayerBounds layer =
      BoundsUnder("pytorch-fbgemm", R"({"op": "quantize", "attrs": {"dtype": "uint8"},
      "inputs": {"x": 0, "scale": 1, "zero_point": 128}})",
                  "onnxruntime");
  EXPECT_EQ(BoundNamed(layer, "error").value, 0.5);
  EXPECT_EQ(BoundNamed(layer, "error_with_defect").value, 255);
  EXPECT_EQ(BoundNamed(layer, "difference").value, 0);
  EXPECT_EQ(BoundNamed(layer, "difference_with_defect").value, 255);
}

TEST(ElementwiseBounds, TooManyStepsGiveOnlyAnUpperBound) {
  const LayerBounds layer = BoundsUnder("tflite", R"({"op": "quantize", "attrs": {"dtype": "int32"},
      "inputs": {"x": 0, "scale": 0.1}})");
  EXPECT_EQ(BoundNamed(layer, "error").certainty, Certainty::kUpper);
  EXPECT_NEAR(BoundNamed(layer, "error").value, 128.5, 1e-3);
}

// The step is 1/4, and min lies a quarter of a step below the grid.
TEST(GradientBounds, TensorFlowPassesWithinTheNudgedRange) {
  const LayerBounds layer =
      BoundsUnder("tensorflow", R"({"op": "fake_quant_min_max_grad", "attrs": {"form": "vars"},
      "inputs": {"x": [0, 0, 0], "gradients": [1, 1, 1], "min": -1.0625, "max": 62.6875}})");
  EXPECT_EQ(BoundNamed(layer, "passes_min").value, -1);
  EXPECT_EQ(BoundNamed(layer, "passes_max").value, 62.75);
  EXPECT_EQ(BoundNamed(layer, "nudge_min").value, 0.25);
  EXPECT_EQ(BoundNamed(layer, "nudge_max_real").value, 0.0625);
  EXPECT_EQ(BoundNamed(layer, "against_forward").value, 0);
  EXPECT_EQ(BoundNamed(layer, "against_min_max").value, (1 << 19) + (1 << 14));
  EXPECT_EQ(BoundNamed(layer, "against_min_max").ranges.at(0).first, "-1.0625");
  EXPECT_EQ(BoundNamed(layer, "sum_error").exact, "1/8388607");
}

// The forward pass rounds this zero point to 2, and the backward pass to 3.
TEST(GradientBounds, PyTorchsLearnableMaskDisagreesWithItsForwardPass) {
  const LayerBounds layer = BoundsUnder("pytorch-fbgemm", R"({"op": "fake_quant_grad",
      "attrs": {"qmin": 0, "qmax": 15, "learnable": true}, "inputs": {"x": [0], "gradients": [1], "scale": 1,
      "zero_point": {"dtype": "float32", "shape": [], "values": [2.5]}}})");
  const std::vector<InputRange>& ranges = BoundNamed(layer, "against_forward").ranges;
  ASSERT_EQ(ranges.size(), 2);
  EXPECT_EQ(ranges[0].first, "-3.5");
  EXPECT_EQ(ranges[1].first, "12.5");
}

TEST(WithWitnesses, PutsTheWorstInputIntoTheCase) {
  const Case input = *ParseCase(R"({"op": "requantize", "attrs": {"dtype": "int8"}, "inputs": {
      "x": {"dtype": "int32", "shape": [4], "values": [0, 0, 0, 0]}, "input_scale": 1, "output_scale": 4}})")
                          .input;
  const Profile& profile = *BuiltinProfile("tflite");
  EXPECT_EQ(WorstError(WithWitnesses(input, profile, 1).value(), profile), 0.75);
}

}  // namespace
}  // namespace qverify::reference
