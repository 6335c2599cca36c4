#include <gmock/gmock.h>

#include <cmath>

#include "core/formats/case_file.h"
#include "core/formats/internal/json.h"
#include "optimized/api/internal/test_support.h"

namespace qverify::api::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

QuantizedTensor Ones(const Shape& shape, const Scheme& scheme = kInt8,
                     const std::vector<float>& scales = {1}) {
  const Tensor codes = Tensor::OfInts(DType::kInt8, shape, Shape(ElementCount(shape), 1));
  return Must(QuantizedTensor::FromCodes(codes, scheme, {scales}));
}

TEST(Conv2dTranspose, TakesOneTwoOrFourPaddings) {
  const auto convolve = [](const std::vector<int64_t>& padding) {
    return Conv2dTranspose(Ones({1, 1, 5, 5}), Ones({1, 1, 3, 3}), {.padding = padding});
  };
  EXPECT_THAT(Must(convolve({1})).shape(), ElementsAre(1, 1, 5, 5));
  EXPECT_THAT(Must(convolve({1, 2})).shape(), ElementsAre(1, 1, 5, 3));
  EXPECT_THAT(Must(convolve({0, 5, 6, 0})).Codes().Ints(), ElementsAre(2, 1));
  EXPECT_THAT(ErrorOf(convolve({1, 2, 3})), HasSubstr("1, 2 or 4"));
  EXPECT_THAT(ErrorOf(convolve({4})), HasSubstr("leave some output"));
}

TEST(Conv2dTranspose, RawSumsCarryTheProductOfTheScales) {
  const QuantizedTensor x = Ones({1, 2, 1, 1}, kInt8, {0.5F});
  const auto real = [&](size_t axis, int64_t groups) {
    const QuantizedTensor w = Ones({2, 2, 1, 1}, kInt8.PerChannel(axis), {2, 6});
    const ConvOptions options = {.groups = groups, .out_layout = "nhwc"};
    return Must(Must(Conv2dTranspose(x, w, options)).Dequantize()).Floats();
  };
  EXPECT_THAT(real(1, 1), ElementsAre(2, 6));
  EXPECT_THAT(real(1, 2), ElementsAre(1, 3, 1, 3));
  EXPECT_THAT(real(0, 2), ElementsAre(1, 1, 3, 3));
  EXPECT_THAT(ErrorOf(Conv2dTranspose(x, Ones({2, 2, 1, 1}, kInt8.PerChannel(0), {2, 6}))),
              HasSubstr("only with the output channel"));
}

TEST(Conv2dTranspose, ChecksItsArguments) {
  const auto error = [](const ConvOptions& options, const ConvOutput& output = {}) {
    return ErrorOf(Conv2dTranspose(Ones({1, 4, 2, 2}), Ones({4, 3, 2, 1}), options, output));
  };
  EXPECT_EQ(error({.groups = 2, .channels = 6, .kernel_size = HeightWidth{2, 1}}), "no error");
  EXPECT_THAT(error({.groups = 2, .channels = 3}), HasSubstr("channels must be"));
  EXPECT_THAT(error({.kernel_size = HeightWidth{1, 2}}), HasSubstr("kernel_size"));
  EXPECT_THAT(error({.groups = 3}), HasSubstr("groups must"));
  EXPECT_THAT(error({.strides = {0, 1}}), HasSubstr("strides"));
  EXPECT_THAT(error({.strides = {1 << 30, 1}}), HasSubstr("over 2^28"));
  EXPECT_THAT(error({.dilation = {1, 0}}), HasSubstr("dilation must"));
  EXPECT_THAT(error({.output_padding = {1, 0}}), HasSubstr("output_padding"));
  EXPECT_THAT(error({.data_layout = "CHWN"}), HasSubstr("data_layout"));
  EXPECT_THAT(error({.out_layout = "CHWN"}), HasSubstr("out_layout"));
  EXPECT_THAT(error({.kernel_layout = "IOH"}), HasSubstr("kernel_layout"));
  EXPECT_THAT(error({.kernel_layout = "OIHW"}), HasSubstr("channels along I"));
  EXPECT_THAT(error({}, {.dtype = DType::kInt8}), HasSubstr("needs a finite scale"));
  EXPECT_THAT(error({}, {.scale = 1}), HasSubstr("takes no scale"));
  EXPECT_THAT(error({}, {DType::kInt8, 1, 128}), HasSubstr("zero point must fit"));
  EXPECT_THAT(error({}, {.bias = Floats({1, 2})}), HasSubstr("bias needs"));
  const QuantizedTensor emulated = Ones({1, 1, 1, 1}).To(Must(Device::WithProfile("onnx")));
  EXPECT_EQ(Conv2dTranspose(emulated, emulated, {}, {DType::kInt8, 1}).status().code(),
            Status::Code::kUnsupported);
}

TEST(TfLiteConvOptions, PadsAsTheForwardConvolutionWould) {
  const auto row = [](int64_t kernel, int64_t stride, Padding padding, int64_t output) {
    const QuantizedTensor x = Ones({1, 1, 3, 1});
    const QuantizedTensor w = Ones({1, 1, kernel, 1});
    const ConvOptions options =
        Must(TfLiteConvOptions(x.shape(), w.shape(), {1, 1, output, 1}, padding, {1, stride}));
    return Must(Conv2dTranspose(x, w, options)).Codes().Ints();
  };
  EXPECT_THAT(row(3, 1, Padding::kSame, 3), ElementsAre(2, 3, 2));
  EXPECT_THAT(row(3, 2, Padding::kSame, 6), ElementsAre(1, 1, 2, 1, 2, 1));
  EXPECT_THAT(row(3, 2, Padding::kSame, 5), ElementsAre(1, 2, 1, 2, 1));
  EXPECT_THAT(row(1, 2, Padding::kSame, 6), ElementsAre(1, 0, 1, 0, 1, 0));
  EXPECT_THAT(row(3, 2, Padding::kValid, 8), ElementsAre(1, 1, 2, 1, 2, 1, 1, 0));
}

TEST(TfLiteConvOptions, GivesThePaddingOfEveryRecordedLayer) {
  CaseReader reader(QVERIFY_SOURCE_DIR "/testdata/vectors/tflite.jsonl");
  int layers = 0;
  while (const std::optional<CaseRecord> record = reader.Next()) {
    const auto* op = std::get_if<TransposedConvOp>(&record->input->operation());
    if (op == nullptr) continue;
    const auto given = qverify::internal::ParseJson(record->extra.at("tflite"));
    const ConvOptions options = Must(TfLiteConvOptions(
        op->x.shape(), op->w.shape(), given.Find("output_shape")->AsInts(),
        given.Find("padding")->AsString() == "SAME" ? Padding::kSame : Padding::kValid,
        {op->height.stride, op->width.stride}));
    ASSERT_THAT(options.padding, ElementsAre(op->height.pad_begin, op->width.pad_begin,
                                             op->height.pad_end, op->width.pad_end));
    ASSERT_THAT(options.output_padding,
                ElementsAre(op->height.output_padding, op->width.output_padding));
    ++layers;
  }
  EXPECT_GT(layers, 100);
}

TEST(TfLiteConvOptions, RefusesAnotherOutputShape) {
  const auto error = [](const Shape& output) {
    return ErrorOf(TfLiteConvOptions({1, 4, 4, 2}, {5, 3, 3, 2}, output, Padding::kValid, {2, 2}));
  };
  EXPECT_EQ(error({1, 9, 10, 5}), "no error");
  EXPECT_THAT(error({1, 8, 9, 5}), HasSubstr("would not give"));
  EXPECT_THAT(error({1, 9, 11, 5}), HasSubstr("would not give"));
  EXPECT_THAT(error({1, 9, 9, 2}), HasSubstr("channels of the kernel"));
  EXPECT_THAT(error({9, 9}), HasSubstr("4 extents"));
}

TEST(FakeQuant, HasTensorFlowsDefaults) {
  // -6 to 6 is nudged to -6.02353 to 5.97647.
  const Tensor x = Floats({-6.03F, -6.02F, 2, 5.97F, 6});
  EXPECT_THAT(Must(FakeQuantWithMinMaxArgsGradient(Floats({1, 2, 3, 4, 5}), x)).Floats(),
              ElementsAre(0, 2, 3, 4, 0));
  EXPECT_EQ(Must(FakeQuantWithMinMaxArgs(x)).FloatAt(2), 2.0235295F);
  const Device fused = Must(Device::WithProfile("tensorflow-fma"));
  EXPECT_EQ(Must(FakeQuantWithMinMaxArgs(x, {}, fused)).FloatAt(2), 1.9764706F);
  EXPECT_THAT(ErrorOf(FakeQuantWithMinMaxArgs(x, {.min = 6})), HasSubstr("below max"));
  EXPECT_THAT(ErrorOf(FakeQuantWithMinMaxArgs(x, {.max = INFINITY})), HasSubstr("finite"));
  EXPECT_THAT(ErrorOf(FakeQuantWithMinMaxArgs(x, {.num_bits = 1})), HasSubstr("num_bits"));
  EXPECT_THAT(ErrorOf(FakeQuantWithMinMaxArgsGradient(Floats({1}), x)), HasSubstr("shape of x"));
}

}  // namespace
}  // namespace qverify::api::internal
