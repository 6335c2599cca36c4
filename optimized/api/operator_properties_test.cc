// Strategies and operators against the reference, on every target.
#include <algorithm>

#include "optimized/api/internal/property_support.h"

namespace qverify::api::internal {
namespace {

using Ints = std::vector<int64_t>;

TEST(ApiProperties, MinMaxFakeQuantIsTensorFlows) {
  ForAll([] {
    const FakeQuantOptions options = {-AnyScale(), AnyScale(), Between(2, 16), Between(0, 1) == 1};
    std::vector<float> values(static_cast<size_t>(Between(1, 40)));
    for (float& value : values) {
      value = OneOf<float>({options.min, options.max}) * static_cast<float>(Between(0, 20)) / 16;
    }
    const Tensor x = Floats(values);
    std::ranges::reverse(values);
    const Tensor gradients = Floats(values);
    CaseData data = {
        "fake_quant_min_max",
        {{"num_bits", options.num_bits}, {"narrow_range", options.narrow_range}},
        {{"x", x}, {"min", Tensor::Scalar(options.min)}, {"max", Tensor::Scalar(options.max)}}};
    const Tensor y = ExpectedOutput(data, "tensorflow");
    data.op += "_grad";
    data.inputs["gradients"] = gradients;
    const Tensor dx = ExpectedOutput(data, "tensorflow");
    for (const Target target : Target::Supported()) {
      RC_ASSERT(Must(FakeQuantWithMinMaxArgs(x, options, Device(target))) == y);
      RC_ASSERT(Must(FakeQuantWithMinMaxArgsGradient(gradients, x, options, Device(target))) == dx);
    }
  });
}

TEST(ApiProperties, StrategiesAreBurns) {
  ForAll([] {
    const AffineQuantization<float, int8_t> strategy(AnyScale(),
                                                     static_cast<int8_t>(Between(-128, 127)));
    std::vector<float> x(static_cast<size_t>(Between(0, 70)));
    for (float& value : x) value = strategy.scale() * static_cast<float>(Between(-600, 600)) / 2;
    Tensors inputs = {{"x", Floats(x)},
                      {"scale", Tensor::Scalar(strategy.scale())},
                      {"zero_point", Tensor::Scalar(int32_t{strategy.offset()})}};
    inputs["x"] = ExpectedOutput({"quantize", {{"dtype", std::string("int8")}}, inputs}, "burn");
    const auto codes = Must(ToVector<int8_t>(inputs["x"]));
    const auto real = Must(ToVector<float>(ExpectedOutput({"dequantize", {}, inputs}, "burn")));
    for (const Target target : Target::Supported()) {
      RC_ASSERT(Must(strategy.Quantize(x, target)) == codes);
      RC_ASSERT(Must(strategy.Dequantize(codes, target)) == real);
    }
    RC_ASSERT(Must(decltype(strategy)::FromJson(strategy.ToJson())) == strategy);
  });
}

Tensor AnyCodes(DType dtype, const Shape& shape) {
  Ints codes(ElementCount(shape));
  for (int64_t& code : codes) code = Between(RangeOf(dtype).min, RangeOf(dtype).max);
  return Tensor::OfInts(dtype, shape, codes);
}

TEST(ApiProperties, ConvolutionIsTheProfiles) {
  ForAll([] {
    const int64_t groups = Between(1, 2);
    const int64_t inputs = groups * Between(1, 2);
    const int64_t outputs = Between(1, 3);
    const Tensor x = AnyCodes(DType::kUInt8, {1, Between(3, 4), Between(3, 5), inputs});
    const auto w_type = OneOf<DType>({DType::kInt8, DType::kInt4});
    const Tensor w = AnyCodes(w_type, {outputs, inputs, Between(1, 3), Between(1, 3)});
    const QParams x_params = {{AnyScale()}, {static_cast<int32_t>(Between(0, 255))}};
    QParams w_params;
    for (int64_t i = 0; i < outputs; ++i) {
      w_params.scales.push_back(AnyScale());
      w_params.zero_points.push_back(static_cast<int32_t>(Between(-2, 2)));
    }
    QParams tiled = w_params;
    for (size_t i = 0; groups == 2 && i < w_params.scales.size(); ++i) {
      tiled.scales.push_back(w_params.scales[i]);
      tiled.zero_points.push_back(w_params.zero_points[i]);
    }
    const ConvOptions options = {.strides = {2, Between(1, 3)},
                                 .padding = {Between(0, 1), Between(0, 1)},
                                 .dilation = {Between(1, 2), 1},
                                 .groups = groups,
                                 .channels = groups * outputs,
                                 .data_layout = "NHWC",
                                 .kernel_layout = "OIHW",
                                 .out_layout = OneOf<std::string>({"NCHW", "NHWC"}),
                                 .output_padding = {Between(0, 1), 0}};
    const Shape channels = {groups * outputs};
    const ConvOutput output = {
        DType::kUInt8, x_params.scales[0] * w_params.scales[0] * 64, 120, IntRange{3, 250},
        Tensor::OfInts(DType::kInt32, channels, AnyCodes(DType::kInt8, channels).Ints())};
    const Ints& padding = options.padding;
    const CaseData data = {"conv2d_transpose",
                           {{"strides", Ints{2, options.strides[1]}},
                            {"padding", Ints{padding[0], padding[1], padding[0], padding[1]}},
                            {"dilation", Ints{options.dilation[0], 1}},
                            {"output_padding", Ints{options.output_padding[0], 0}},
                            {"groups", groups},
                            {"data_layout", options.data_layout},
                            {"kernel_layout", options.kernel_layout},
                            {"out_layout", options.out_layout},
                            {"dtype", std::string("uint8")},
                            {"qmin", int64_t{3}},
                            {"qmax", int64_t{250}}},
                           {{"x", x},
                            {"w", w},
                            {"bias", *output.bias},
                            {"input_scale", Tensor::Scalar(x_params.scales[0])},
                            {"input_zero_point", Tensor::Scalar(x_params.zero_points[0])},
                            {"kernel_scale", Floats(tiled.scales)},
                            {"kernel_zero_point", Must(MakeTensor(tiled.zero_points, channels))},
                            {"output_scale", Tensor::Scalar(*output.scale)},
                            {"output_zero_point", Tensor::Scalar(120)}}};
    const auto profile = OneOf<std::string>(
        {"burn", "tflite", "tvm", "xnnpack", "pytorch-fbgemm", "pytorch-qnnpack"});
    const Tensor y = ExpectedOutput(data, profile == "burn" ? "tflite" : profile);
    const QuantizedTensor kernel =
        Must(QuantizedTensor::FromCodes(w, Scheme::Affine(w_type).PerChannel(0), w_params));
    for (const Target target : Target::Supported()) {
      const QuantizedTensor image = Must(QuantizedTensor::FromCodes(
          x, Scheme::Affine(DType::kUInt8), x_params, Must(Device::WithProfile(profile, target))));
      RC_ASSERT(Must(Conv2dTranspose(image, kernel, options, output)).Codes() == y);
    }
  });
}

}  // namespace
}  // namespace qverify::api::internal
