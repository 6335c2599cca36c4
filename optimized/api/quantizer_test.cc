#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "optimized/api/internal/test_support.h"

namespace qverify::api::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Builder = QuantConfigBuilder;

QuantizerOutput Apply(const Builder& builder, const Tensor& x) {
  return Must(Must(Quantizer::Create(Must(builder.build()))).Quantize(x));
}

QuantizedTensor Quantized(const Builder& builder, const std::vector<float>& x) {
  return *Apply(builder, Floats(x)).quantized;
}

Scheme SchemeOf(const Builder& builder) { return Must(builder.build()).SchemeFor(""); }

TEST(QuantConfig, ReportsEachRule) {
  const std::vector<std::pair<Builder, std::string>> faults = {
      {Builder::PerChannel(0).channel_axis(std::nullopt), "needs channel_axis"},
      {Builder().scheme(QScheme::kPerChannelSymmetric).channel_axis(std::nullopt), "channel_axis"},
      {Builder::GroupWise(0, 4).channel_axis(std::nullopt), "scheme needs channel_axis"},
      {Builder::GroupWise(0, 4).group_size(std::nullopt), "needs group_size"},
      {Builder::GroupWise(0, 0), "group_size must be above 0"},
      {Builder::Binary().observer(ObserverKind::kHistogram), "min-max or moving-average"},
      {Builder::Ternary().observer(ObserverKind::kEntropy), "min-max or moving-average"},
      {Builder().scheme(QScheme::kMixedPrecision), "KL-divergence or entropy"},
      {Builder().eps(0), "eps"},
      {Builder().eps(NAN), "eps"},
      {Builder().averaging_constant(0), "averaging_constant"},
      {Builder().averaging_constant(1), "averaging_constant"},
      {Builder().percentile(101), "percentile"},
      {Builder().group_size(4), "group_size needs channel_axis"},
      {Builder().precision_rule("a", DType::kInt4), "mixed-precision"},
      {Builder().dtype(DType::kFloat16), "float dtype"},
      {Builder::MixedPrecision().precision_rule("a", DType::kFloat4E2M1Fn), "16 bits or more"},
      {Builder().dtype(DType::kInt64), "at most 32 bits"},
      {Builder::Int4().dtype(DType::kInt16), "4 or 8 bits"},
      {Builder::Binary().dtype(DType::kUInt8), "int8 or int2"},
      {Builder::Binary().channel_axis(0), "per-tensor"},
      {Builder::Ternary().reduce_range(true), "no other range"},
      {Builder::UInt8().range({-1, 5}), "all of the type"},
      {Builder().dtype(DType::kInt2).reduce_range(true), "at least two codes"},
      {Builder::MixedPrecision().precision_rule("a", DType::kInt4).range({0, 9}), "of the type"},
  };
  for (const auto& [builder, fault] : faults)
    EXPECT_THAT(ErrorOf(builder.build()), HasSubstr(fault));
  EXPECT_FALSE(Quantizer::Create({.scheme = QScheme::kGroupWise}).ok());
}

TEST(QuantConfig, GivesEachSchemeItsCodesAndSlices) {
  const Scheme int8 = Scheme::Affine(DType::kInt8);
  const Scheme symmetric = {.mode = Mode::kSymmetric};
  EXPECT_EQ(SchemeOf(Builder::Int8()), int8);
  EXPECT_EQ(SchemeOf(Builder::UInt8()), Scheme::Affine(DType::kUInt8));
  EXPECT_EQ(SchemeOf(Builder::PerChannel(2)), int8.PerChannel(2));
  EXPECT_EQ(SchemeOf(Builder().channel_axis(1)), int8.PerChannel(1));
  EXPECT_EQ(SchemeOf(Builder().scheme(QScheme::kPerTensorSymmetric)), symmetric);
  EXPECT_EQ(SchemeOf(Builder().scheme(QScheme::kPerChannelSymmetric)), symmetric.PerChannel(0));
  EXPECT_EQ(SchemeOf(Builder::Int4()), Scheme::Affine(DType::kInt4));
  EXPECT_EQ(SchemeOf(Builder::UInt8().scheme(QScheme::kInt4PerChannel)),
            Scheme::Affine(DType::kUInt4).PerChannel(0));
  EXPECT_EQ(SchemeOf(Builder().scheme(QScheme::kGroupWise)), int8.PerGroup(0, 32));
  EXPECT_EQ(SchemeOf(Builder::GroupWise(1, 5)), int8.PerGroup(1, 5));
  EXPECT_EQ(SchemeOf(Builder::Binary()), Scheme::Binary());
  EXPECT_EQ(SchemeOf(Builder::Ternary()), Scheme::Ternary());
  EXPECT_EQ(SchemeOf(Builder().reduce_range(true)).codes(), (IntRange{-63, 63}));
  EXPECT_EQ(SchemeOf(Builder::UInt8().reduce_range(true)).codes(), (IntRange{64, 190}));
  EXPECT_EQ(SchemeOf(Builder().range({-5, 9})).codes(), (IntRange{-5, 9}));
}

TEST(Quantizer, HasNoneOfTorshsFaults) {
  EXPECT_THAT(Quantized(Builder::UInt8(), {0, 128, 255}).Codes().Ints(), ElementsAre(0, 128, 255));
  EXPECT_THAT(Quantized(Builder(), {10, 11, 12}).Codes().Ints(), ElementsAre(85, 106, 127));
  EXPECT_FLOAT_EQ(Must(ToVector<float>(Must(Quantized(Builder(), {0.3F}).Dequantize())))[0], 0.3F);
  EXPECT_THAT(Quantized(Builder::GroupWise(0, 1), {255, 510}).params().scales, ElementsAre(1, 2));
  const QuantizedTensor centred =
      Quantized(Builder::UInt8().scheme(QScheme::kPerTensorSymmetric), {-100, 127.5F});
  EXPECT_THAT(centred.Codes().Ints(), ElementsAre(28, 255));
}

TEST(Quantizer, BackendChoosesTheArithmetic) {
  const auto tie = [](Backend backend) {
    return Quantized(Builder::UInt8().backend(backend), {2.5F, 255}).Codes().IntAt(0);
  };
  EXPECT_EQ(tie(Backend::kNative), 3);
  EXPECT_EQ(tie(Backend::kFbgemm), 2);
  for (const auto& [backend, name] : {std::pair(Backend::kNative, "torsh"),
                                      {Backend::kFbgemm, "pytorch-fbgemm"},
                                      {Backend::kQnnpack, "pytorch-qnnpack"},
                                      {Backend::kXnnpack, "xnnpack"}}) {
    EXPECT_EQ(Quantized(Builder().backend(backend), {1}).device(), Must(Device::WithProfile(name)));
  }
}

TEST(Quantizer, EachObserverGivesItsOwnScale) {
  std::vector<float> values(5000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::log(5000 / static_cast<float>(i + 1));
  std::set<float> scales;
  for (int kind = 0; kind <= static_cast<int>(ObserverKind::kEntropy); ++kind) {
    const Builder builder =
        Builder::Int4().observer(static_cast<ObserverKind>(kind)).percentile(99);
    Quantizer quantizer = Must(Quantizer::Create(Must(builder.build())));
    Must(quantizer.Observe(Floats({1})));
    Must(quantizer.Observe(Floats(values)));
    scales.insert(Must(quantizer.Quantize(Floats({1}))).quantized->params().scales[0]);
  }
  EXPECT_EQ(scales.size(), 6);
}

TEST(Quantizer, EpsIsTheLeastScale) {
  EXPECT_THAT(Quantized(Builder::UInt8().eps(0.5F), {0, 2}).Codes().Ints(), ElementsAre(0, 4));
}

TEST(Quantizer, FakeQuantGivesRealValuesAndAGradient) {
  EXPECT_FALSE(Apply(Builder(), Floats({1})).real);
  Quantizer quantizer =
      Must(Quantizer::Create(Must(Builder::Qat().averaging_constant(0.5F).build())));
  Must(quantizer.Observe(Floats({0, 155})));
  Must(quantizer.Observe(Floats({0, 355})));
  const QuantizerOutput output = Must(quantizer.Quantize(Floats({1.25F, 300})));
  EXPECT_THAT(output.real->Floats(), ElementsAre(1, 255));
  EXPECT_THAT(Must(output.quantized->Backward(Floats({2, 2}))).Floats(), ElementsAre(2, 0));
}

TEST(Quantizer, TheObservedPeakShapesSigns) {
  const auto back = [](const Builder& builder) {
    Quantizer quantizer = Must(Quantizer::Create(Must(builder.build())));
    Must(quantizer.Observe(Floats({4})));
    return Must(Must(quantizer.Quantize(Floats({2, -3, 40}))).quantized->Dequantize()).Floats();
  };
  EXPECT_THAT(back(Builder::Binary()), ElementsAre(3, -3, 3));
  EXPECT_THAT(back(Builder::Ternary()), ElementsAre(0, -3.5, 3.5));
}

TEST(Quantizer, MixedPrecisionGoesByTheFirstMatchingRule) {
  const Tensor x = Floats({2049, -1});
  const Tensors model = {{"attention.output", x}, {"output", x}, {"mlp", x}};
  const auto usual = Must(QuantizeAll(model, Must(Builder::MixedPrecision().build())));
  EXPECT_TRUE(usual.at("attention.output").real ==
              Tensor::OfFloats(DType::kFloat16, {2}, {2048, -1}));
  EXPECT_TRUE(usual.at("output").real == x);
  EXPECT_EQ(usual.at("mlp").quantized->scheme().dtype, DType::kInt8);

  Builder builder = Builder::MixedPrecision().dtype(DType::kBFloat16).fake_quant(true);
  builder.precision_rule("output", DType::kInt4).precision_rule("attention", DType::kInt16);
  const auto own = Must(QuantizeAll(model, Must(builder.build())));
  EXPECT_EQ(own.at("attention.output").quantized->scheme().dtype, DType::kInt4);
  EXPECT_TRUE(own.at("mlp").real == Floats({2048, -1}));
}

}  // namespace
}  // namespace qverify::api::internal
