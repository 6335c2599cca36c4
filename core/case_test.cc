#include "core/case.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/input_error.h"

namespace qverify {
namespace {

using Ints = std::vector<int64_t>;

Tensor Ones(DType dtype, const Shape& shape) {
  const size_t size = ElementCount(shape);
  return IsFloat(dtype) ? Tensor::OfFloats(dtype, shape, std::vector<double>(size, 1))
                        : Tensor::OfInts(dtype, shape, Ints(size, 1));
}
Tensor Reals(const Shape& shape) { return Ones(DType::kFloat32, shape); }

CaseData With(CaseData data, const Attrs& attrs, const Tensors& inputs = {}) {
  for (const auto& [name, attr] : attrs) data.attrs.insert_or_assign(name, attr);
  for (const auto& [name, input] : inputs) data.inputs.insert_or_assign(name, input);
  return data;
}

void ExpectRefused(const CaseData& data, const std::string& message) {
  EXPECT_THAT([&] { return Case(data); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
}

const CaseData kQuantize = {
    "quantize", {{"dtype", "uint8"}}, {{"x", Reals({2, 5})}, {"scale", Reals({})}}};
const CaseData kConv = {
    "conv2d_transpose",
    {},
    {{"x", Ones(DType::kInt8, {1, 4, 3, 5})}, {"w", Ones(DType::kInt8, {4, 3, 2, 3})}}};

TEST(Case, SpellsOutDefaultsAndNormalizesNames) {
  const Case input(With(kQuantize, {{"dtype", "UInt8"}}));
  EXPECT_EQ(input.data().attrs, (Attrs{{"dtype", "uint8"}, {"qmin", 0}, {"qmax", 255}}));
  EXPECT_TRUE(Case(input.data()).data() == input.data());
}

TEST(Case, PlacesParametersByAxisAndBlock) {
  const auto placement = [](const CaseData& data) {
    return std::get<QuantizeOp>(Case(data).operation()).placement;
  };
  EXPECT_EQ(placement(With(kQuantize, {{"axis", -1}}, {{"scale", Reals({5})}})).axis, 1);
  EXPECT_EQ(placement(With(kQuantize, {{"axis", 1}})).granularity, Granularity::kTensor);
  EXPECT_EQ(placement(With(kQuantize, {{"axis", 1}, {"block_size", 2}}, {{"scale", Reals({2, 3})}}))
                .granularity,
            Granularity::kBlock);
}

TEST(Case, RefusesBadElementwiseFields) {
  ExpectRefused({"quantise"}, "op: unknown operator 'quantise'; the choices are quantize,");
  ExpectRefused({"quantize"}, "inputs.x: is required");
  ExpectRefused(With(kQuantize, {{"axes", 1}}), "attrs: unknown attribute 'axes'");
  ExpectRefused(With(kQuantize, {{"axis", "last"}}), "attrs.axis: must be an integer");
  ExpectRefused(With(kQuantize, {{"axis", 2}}), "attrs.axis: 2 is not an axis");
  ExpectRefused(With(kQuantize, {{"dtype", "float16"}}), "attrs.dtype: must be an integer type");
  ExpectRefused(With(kQuantize, {{"qmin", 9}, {"qmax", 8}}), "attrs.qmin: 9 is above qmax");
  ExpectRefused(With(kQuantize, {{"qmax", 256}}), "attrs.qmax: 256 is outside 0 to 255");
  ExpectRefused(With(kQuantize, {{"axis", 0}, {"block_size", 0}}), "attrs.block_size");
  ExpectRefused(With(kQuantize, {}, {{"zero_point", Tensor::Scalar(-1)}}),
                "inputs.zero_point: -1 is outside the range of uint8");
  ExpectRefused(With(kQuantize, {}, {{"scale", Tensor::Scalar(NAN)}}), "must be finite");
  ExpectRefused(With(kQuantize, {}, {{"scale", Reals({5})}}), "needs attrs.axis");
  ExpectRefused(With(kQuantize, {{"axis", 0}}, {{"scale", Reals({5})}}), "needs [2]");
  ExpectRefused(
      {"fake_quant_min_max", {}, {{"x", Reals({})}, {"min", Reals({})}, {"max", Reals({})}}},
      "inputs.min: 1 must be below max");
}

TEST(Case, ConvolutionShapeFollowsTheDefinition) {
  const Case input(With(kConv, {{"strides", Ints{2, 3}},
                                {"dilation", Ints{3, 1}},
                                {"padding", Ints{1, 2, 0, 3}},
                                {"output_padding", Ints{2, 1}},
                                {"groups", 2},
                                {"out_layout", "nhwc"}}));
  EXPECT_EQ(input.outputs().front().shape, (Shape{1, 9, 11, 6}));
  EXPECT_EQ(input.outputs().front().dtype, DType::kInt32);
}

TEST(Case, RefusesBadConvolutions) {
  ExpectRefused(With(kConv, {{"groups", 3}}), "attrs.groups: 3 does not divide");
  ExpectRefused(With(kConv, {{"kernel_layout", "OIHW"}}), "inputs.w: has 3 input channels");
  ExpectRefused(With(kConv, {{"kernel_layout", "IIHW"}}), "attrs.kernel_layout");
  ExpectRefused(With(kConv, {{"padding", Ints{1, 1}}}), "attrs.padding: needs 4 values");
  ExpectRefused(With(kConv, {{"padding", Ints{2, 0, 2, 0}}}), "leaves none of the output's 4 rows");
  ExpectRefused(With(kConv, {{"output_padding", Ints{0, 1}}}), "attrs.output_padding");
  ExpectRefused(With(kConv, {{"strides", Ints{1 << 30, 1 << 30}}}), "over the limit");
  ExpectRefused(With(kConv, {{"dtype", "int8"}}), "inputs.input_scale: is required");
  ExpectRefused(With(kConv, {}, {{"bias", Ones(DType::kInt32, {4})}}),
                "each of the 3 output channels");
}

}  // namespace
}  // namespace qverify
