#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "optimized/api/internal/test_support.h"

namespace qverify::api::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

QuantizedTensor Quantized(const Tensor& x, const Scheme& scheme, const Device& device = {}) {
  return Must(QuantizedTensor::Quantize(x, scheme, Must(ChooseParams(x, scheme, device)), device));
}

std::vector<int> BytesOf(const QuantizedTensor& tensor) {
  std::vector<int> bytes;
  for (const std::byte byte : tensor.bytes()) bytes.push_back(std::to_integer<int>(byte));
  return bytes;
}

TEST(QuantizedTensor, PacksTheFirstCodeLowest) {
  const QuantizedTensor tensor = Must(QuantizedTensor::Quantize(
      Floats({1, -2, -9}), Scheme::Affine(DType::kInt4), {.scales = {1}}));
  EXPECT_THAT(BytesOf(tensor), ElementsAre(0xE1, 0x08));
  EXPECT_THAT(Must(ToVector<int8_t>(tensor.Codes())), ElementsAre(1, -2, -8));
}

TEST(QuantizedTensor, KeepsSignsInOneOrTwoBits) {
  const Tensor x = Floats({1, -3, 0, -0.0F, 8, -10, 7, -1, 6});
  const QuantizedTensor binary = Quantized(x, Scheme::Binary());
  EXPECT_THAT(BytesOf(binary), ElementsAre(0b01011101, 1));
  EXPECT_THAT(Must(binary.Dequantize()).Floats(), ElementsAre(4, -4, 4, 4, 4, -4, 4, -4, 4));
  EXPECT_TRUE(Must(QuantizedTensor::FromData(binary.ToData())).Codes() == binary.Codes());

  const QuantizedTensor ternary = Quantized(x, Scheme::Ternary());
  EXPECT_THAT(BytesOf(ternary), ElementsAre(0, 0b1101, 0));
  EXPECT_THAT(Must(ternary.Dequantize()).Floats(), ElementsAre(0, 0, 0, 0, 9, -9, 0, 0, 0));
  QuantizedData spoilt = ternary.ToData();
  spoilt.bytes[0] = std::byte{0b10};
  EXPECT_THAT(ErrorOf(QuantizedTensor::FromData(spoilt)), HasSubstr("ternary"));
}

TEST(QuantizedTensor, ReshapesOnlyAroundItsAxis) {
  const Tensor x = Floats(std::vector<float>(48, 1), {2, 3, 4, 2});
  for (const Scheme& scheme : {kInt8.PerChannel(2), kInt8.PerGroup(2, 3), kInt8.PerBlock(2, 2)}) {
    const QuantizedTensor tensor = Quantized(x, scheme);
    EXPECT_EQ(Must(tensor.Reshape({6, 4, 2})).scheme().axis, 1);
    EXPECT_THAT(ErrorOf(tensor.Reshape({4, 6, 2})), HasSubstr("break the axis"));
    EXPECT_THAT(ErrorOf(tensor.Reshape({6, 8})), HasSubstr("break the axis"));
  }
  const QuantizedTensor tensor = Quantized(x, kInt8);
  EXPECT_THAT(Must(tensor.Reshape({48})).shape(), ElementsAre(48));
  EXPECT_THAT(ErrorOf(tensor.Reshape({47})), HasSubstr("as many elements"));
  EXPECT_THAT(ErrorOf(tensor.Reshape({-48, -1})), HasSubstr("no negative extent"));
}

TEST(QuantizedTensor, GivesAGradientOnlyWhenItKnowsIt) {
  const Tensor x = Floats({1, 200, -128.5F, NAN});
  const Tensor ones = Floats({1, 1, 1, 1});
  QuantizedTensor plain = Must(QuantizedTensor::Quantize(x, kInt8, {.scales = {1}}));
  EXPECT_FALSE(plain.require_grad());
  EXPECT_FALSE(plain.Backward(ones).ok());
  EXPECT_FALSE(plain.SetRequireGrad(true).ok());

  QuantizedTensor leaf = Must(QuantizedTensor::FromData(plain.ToData()));
  Must(leaf.SetRequireGrad(true));
  EXPECT_TRUE(Must(leaf.Backward(ones)) == ones);
  EXPECT_FALSE(leaf.Backward(Floats({1})).ok());

  // -128.5 is clamped if ties go away from zero, but not if they go to even.
  const auto passed = [&](const Device& device) {
    const QuantizedTensor tensor =
        Must(QuantizedTensor::Quantize(x, kInt8, {.scales = {1}}, device, RequireGrad::kYes));
    return Must(Must(tensor.Reshape({2, 2})).Backward(ones.Reshaped({2, 2}))).Floats();
  };
  EXPECT_THAT(passed(Device()), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(passed(Device(Backend::kXnnpack)), ElementsAre(1, 0, 1, 0));
}

TEST(QuantizedTensor, SettlesWhatProfilesLeaveUndefined) {
  for (const Target target : Target::Supported()) {
    const Device device = Must(Device::WithProfile("onnx", target));
    const QuantizedTensor tensor = Must(QuantizedTensor::Quantize(
        Floats({NAN, kInfinity, -kInfinity, 3e9F}), kInt8, {{1}, {5}}, device));
    EXPECT_THAT(tensor.Codes().Ints(), ElementsAre(-128, 127, -128, 127));
    EXPECT_EQ(tensor.device(), device);
    EXPECT_EQ(tensor.To(Device(target)).device(), Device(target));
  }
  const QuantizedTensor wide = Quantized(Floats({0, 1}), Scheme::Affine(DType::kInt32));
  EXPECT_THAT(Must(wide.Dequantize()).Floats(), ElementsAre(0, 1));
  EXPECT_THAT(Quantized(Floats({0, 0}), kInt8).params().scales, ElementsAre(1));
}

TEST(QuantizedTensor, TakesScalarsHalvesAndEmptyTensors) {
  const Tensor half = Tensor::OfFloats(DType::kFloat16, {}, {-1.5});
  EXPECT_TRUE(Must(Quantized(half, Scheme::Symmetric(DType::kInt8)).Dequantize(half.dtype())) ==
              half);
  const QuantizedTensor empty = Must(QuantizedTensor::Quantize(
      Floats({}, {0, 2}), Scheme::Affine(DType::kInt4).PerChannel(1), {.scales = {1, 2}}));
  EXPECT_THAT(Must(empty.Dequantize()).shape(), ElementsAre(0, 2));
}

TEST(QuantizedTensor, RefusesBadArguments) {
  const auto error = [](const Scheme& scheme, const QParams& params, const Device& device = {}) {
    return ErrorOf(QuantizedTensor::Quantize(Floats({1, 2}), scheme, params, device));
  };
  const QParams one = {.scales = {1}};
  EXPECT_THAT(error(kInt8, {.scales = {0}}), HasSubstr("above 0"));
  EXPECT_THAT(error(kInt8, {.scales = {NAN}}), HasSubstr("finite"));
  EXPECT_THAT(error(kInt8, {{1}, {128}}), HasSubstr("fit the type"));
  EXPECT_THAT(error(kInt8, {{1}, {0}, 0.5F}), HasSubstr("only a ternary"));
  EXPECT_THAT(error(Scheme::Symmetric(DType::kInt8), {{1}, {1}}), HasSubstr("zero point is 0"));
  EXPECT_THAT(error(kInt8.PerChannel(0), one), HasSubstr("each of its slices"));
  EXPECT_THAT(error(kInt8.PerChannel(1), one), HasSubstr("axis"));
  EXPECT_THAT(error(kInt8.PerBlock(0, 0), one), HasSubstr("size of a group"));
  EXPECT_THAT(error(Scheme::Affine(DType::kFloat16), one), HasSubstr("integer type"));
  EXPECT_THAT(error({.range = IntRange{0, 200}}, one), HasSubstr("all of the type"));
  EXPECT_THAT(error(Scheme::Binary().PerChannel(0), one), HasSubstr("per-tensor"));
  EXPECT_THAT(error(kInt8, one, Must(Device::WithProfile("tflite-optimized"))),
              HasSubstr("position"));
  EXPECT_THAT(ErrorOf(QuantizedTensor::FromData({kInt8, one, {2}, {}})), HasSubstr("fill"));
  EXPECT_FALSE(Quantized(Floats({1}), kInt8).Dequantize(DType::kInt8).ok());
  EXPECT_FALSE(ChooseParams(Floats({-3e38F, 3e38F}), kInt8).ok());
  EXPECT_FALSE(Device::WithProfile("no-such-profile").ok());
  EXPECT_FALSE(MakeTensor(std::vector<float>(3), {2}).ok());
  EXPECT_FALSE(ToVector<int32_t>(Floats({1})).ok());
}

}  // namespace
}  // namespace qverify::api::internal
