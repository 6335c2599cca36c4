// The shortcuts that let the reference take layers of real size change no result.
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "core/formats/case_file.h"
#include "properties/generators/layer_data.h"
#include "reference/oracle.h"
#include "reference/reference.h"

namespace qverify::reference {
namespace {

Tensor Zeros(const Shape& shape) {
  return Tensor::OfInts(DType::kInt8, shape, std::vector<int64_t>(ElementCount(shape)));
}

// Its scales are multiplied by 2^exponent, and its output's by the square of that.
Case Layer(const Shape& x, const Shape& w, const std::string& layout, int exponent = 0) {
  const CaseData data = {"conv2d_transpose",
                         {{"dtype", "int32"}, {"strides", Shape{2, 3}}, {"out_layout", layout}},
                         {{"x", Zeros(x)},
                          {"w", Zeros(w)},
                          {"input_zero_point", Tensor::OfInts(DType::kInt32, {}, {-7})},
                          {"input_scale", Tensor::Scalar(std::ldexp(0.0371F, exponent))},
                          {"kernel_scale", Tensor::Scalar(std::ldexp(0.00519F, exponent))},
                          {"output_scale", Tensor::Scalar(std::ldexp(1.0F, 2 * exponent - 20))}}};
  Dice dice(0, 0);
  return WithDrawnData(WithDrawnWeights(Case(data), dice), 0, dice);
}

ExpectedTensor Expected(const Case& input, const Profile& profile) {
  return std::get<Expectation>(Expect(input, profile)).outputs.front();
}

// The output's steps are finer than a sum's last place, so they show every bit of it. Scales of
// 2^50 take the sums off the grid of float_grid.h.
TEST(Convolution, FloatSumsOfSeveralRunsAreThoseOfTheDefinition) {
  for (const std::string order : {"any", "taps-of-fused-runs"}) {
    const ProfilePtr profile = ParseProfile(
        "[[conv2d_transpose]]\npipeline = 'float'\norder = '" + order + "'", "float.toml");
    for (const int exponent : {0, 50}) {
      const Case input = Layer({1, 150, 3, 3}, {150, 2, 3, 4}, "NCHW", exponent);
      EXPECT_EQ(Expected(input, *profile),
                std::get<Expectation>(ExpectByDefinition(input, *profile)).outputs.front())
          << order;
    }
  }
}

TEST(Convolution, AnElementIsTheSameInABandOfAnySize) {
  const ProfilePtr exact = BuiltinProfile("exact");
  for (const std::string layout : {"NCHW", "NHWC"}) {
    const Case input = Layer({2, 3, 30, 25}, {3, 5, 3, 4}, layout);
    const Tensor whole = Expected(input, *exact).value;
    ASSERT_EQ(whole, std::get<Expectation>(ExpectByDefinition(input, *exact)).Values().at("y"));
    for (size_t index = 0; index < whole.size(); index += 211) {
      Oracle alone(input, exact->Choose(input)->arithmetic, std::nullopt);
      ASSERT_EQ(static_cast<int64_t>(alone.At(0, index).value), whole.IntAt(index)) << index;
    }
  }
}

}  // namespace
}  // namespace qverify::reference
