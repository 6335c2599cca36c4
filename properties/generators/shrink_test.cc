#include "properties/generators/shrink.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "properties/generators/generate.h"
#include "properties/judge/judge.h"
#include "reference/reference.h"

namespace qverify {
namespace {

using Predicate = std::function<bool(const Case&)>;

constexpr size_t kCalls = 2000;

// The first few generated cases that fail.
std::vector<Case> Failures(std::string_view op, const Profile& profile, const Predicate& fails) {
  std::vector<Case> found;
  for (uint64_t index = 0; index < 500 && found.size() < 4; ++index) {
    const Case input = Generate(OperatorNamed(op), profile, 1, index);
    if (fails(input)) found.push_back(input);
  }
  EXPECT_EQ(found.size(), 4U);
  return found;
}

size_t Operands(const Case& input) {
  const Tensors& inputs = input.data().inputs;
  return inputs.at("x").size() + (inputs.contains("w") ? inputs.at("w").size() : 0);
}

// Whether the reference, given a rewritten case and another profile, would fail on `input`.
Predicate Differs(const std::string& right, const std::string& faulty,
                  const std::function<void(CaseData&)>& rewrite) {
  return [=](const Case& input) {
    CaseData rewritten = input.data();
    rewrite(rewritten);
    const auto expected = reference::Expect(input, *BuiltinProfile(right));
    if (!std::holds_alternative<Expectation>(expected)) return false;
    const Reply reply =
        reference::MakeImplementation()->Run(Case(rewritten), *BuiltinProfile(faulty));
    return Judge(std::get<Expectation>(expected), reply).verdict == CaseVerdict::kFailed;
  };
}

void ExpectShrinksTo(size_t most_operands, std::string_view op, const std::string& profile,
                     const Predicate& fails) {
  for (const Case& failing : Failures(op, *BuiltinProfile(profile), fails)) {
    const Case small = Shrink(failing, fails, kCalls);
    EXPECT_TRUE(fails(small));
    EXPECT_LE(Operands(small), most_operands);
  }
}

TEST(ShrinkTest, AFaultThatIsEverywhereLeavesOneElementOfEachInput) {
  for (const Operator& op : AllOperators()) {
    for (uint64_t index = 0; index < 30; ++index) {
      const Case small =
          Shrink(Generate(op, Profile{}, 1, index), [](const Case&) { return true; }, kCalls);
      for (const auto& [name, tensor] : small.data().inputs) {
        ASSERT_LE(tensor.size(), 1U) << op.name << " " << index << " " << name;
      }
    }
  }
}

TEST(ShrinkTest, ScalesThatMustBeEqualAreSimplifiedTogether) {
  CaseData data = OperatorNamed("add").Sample().data();
  data.inputs["a_scale"] = data.inputs["b_scale"] = Tensor::Scalar(0.0912293F);
  const auto are_equal = [](const Case& input) {
    return *input.Find("a_scale") == *input.Find("b_scale");
  };
  EXPECT_EQ(*Shrink(Case(data), are_equal, kCalls).Find("a_scale"), Tensor::Scalar(1.0F));
}

TEST(ShrinkTest, KeepsToItsBudget) {
  const Case large = Generate(OperatorNamed("conv2d_transpose"), Profile{}, 1, 0);
  for (const size_t budget : {0U, 1U, 7U}) {
    size_t calls = 0;
    const Case same = Shrink(large, [&](const Case&) { return ++calls == 0; }, budget);
    EXPECT_EQ(calls, budget);
    EXPECT_EQ(same.data(), large.data());
  }
}

TEST(ShrinkTest, ATieBecomesOneHalf) {
  const Predicate fails = Differs("onnx", "tflite", [](CaseData&) {});
  const Case tie({.op = "quantize",
                  .attrs = {{"dtype", std::string("uint8")}, {"axis", int64_t{-1}}},
                  .inputs = {{"x", Tensor::OfFloats(DType::kFloat32, {2, 2}, {1, 7, 3, 109.5})},
                             {"scale", Tensor::OfFloats(DType::kFloat32, {2}, {0.25, 3})},
                             {"zero_point", Tensor::OfInts(DType::kUInt8, {2}, {9, 100})}}});
  const Case expected({.op = "quantize",
                       .attrs = {{"dtype", std::string("int8")}},
                       .inputs = {{"x", Tensor::OfFloats(DType::kFloat32, {1}, {0.5})},
                                  {"scale", Tensor::Scalar(1.0F)}}});
  EXPECT_EQ(Shrink(tie, fails, kCalls).data(), expected.data());
}

TEST(ShrinkTest, ALargeSumIsTradedForALargerScale) {
  const Predicate fails = Differs("tflite", "tflite-single", [](CaseData&) {});
  const Case tie({.op = "requantize",
                  .attrs = {{"dtype", std::string("int8")}},
                  .inputs = {{"x", Tensor::OfInts(DType::kInt32, {1}, {-21889358})},
                             {"input_scale", Tensor::Scalar(3.814639e-06F)},
                             {"output_scale", Tensor::Scalar(1.0F)}}});
  ASSERT_TRUE(fails(tie));
  EXPECT_LE(std::abs(Shrink(tie, fails, kCalls).data().inputs.at("x").IntAt(0)), 2);
}

TEST(ShrinkTest, AFaultInATailKeepsOneVectorAndOneElement) {
  const Predicate fails = [](const Case& input) {
    const std::vector<double> x = input.data().inputs.at("x").Floats();
    const auto tail = static_cast<ptrdiff_t>(x.size() % 16);
    return x.size() > 16 && std::any_of(x.end() - tail, x.end(), [](double v) { return v < 0; });
  };
  ExpectShrinksTo(17, "quantize", "exact", fails);
}

TEST(ShrinkTest, ParametersAreSlicedWithTheirData) {
  const auto first_scale_everywhere = [](CaseData& data) {
    Tensor& scale = data.inputs.at("scale");
    if (scale.size() == 0) return;
    scale =
        Tensor::OfFloats(scale.dtype(), scale.shape(), std::vector(scale.size(), scale.FloatAt(0)));
  };
  ExpectShrinksTo(4, "dequantize", "exact", Differs("exact", "exact", first_scale_everywhere));
}

TEST(ShrinkTest, ARoundingFaultKeepsOneSum) {
  const auto as_it_is = [](CaseData&) {};
  ExpectShrinksTo(1, "requantize", "cmsis-nn", Differs("cmsis-nn", "tflite-single", as_it_is));
  ExpectShrinksTo(8, "conv2d_transpose", "cmsis-nn",
                  Differs("cmsis-nn", "tflite-single", as_it_is));
}

TEST(ShrinkTest, AFaultOfGeometryKeepsAFewTaps) {
  const auto swap_sides = [](CaseData& data) {
    auto& padding = std::get<std::vector<int64_t>>(data.attrs.at("padding"));
    std::rotate(padding.begin(), padding.begin() + 2, padding.end());
  };
  ExpectShrinksTo(6, "conv2d_transpose", "tflite", Differs("tflite", "tflite", swap_sides));
}

}  // namespace
}  // namespace qverify
