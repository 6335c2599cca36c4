// The layers of well-known networks, as int8 NHWC. The weights have a scale for each channel.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/suite.h"
#include "core/operator.h"
#include "properties/generators/noise.h"

namespace qverify::bench::internal {
namespace {

// A dense layer has `side` rows. An image is square, and padded as TensorFlow's SAME is.
struct NetworkLayer {
  int64_t OutputSide() const { return (side + stride - 1) / stride; }
  bool is_dense() const { return kernel == 0; }
  bool is_depthwise() const { return op == "depthwise_conv2d"; }

  std::string_view name;
  std::string_view op;
  int64_t side;
  int64_t inputs;
  int64_t outputs;
  int64_t kernel = 0;
  int64_t stride = 1;
};

constexpr std::array<NetworkLayer, 16> kNetworkLayers = {{
    {"mobilenet_project", "conv2d", 28, 192, 32, 1},
    {"mobilenet_stem", "conv2d", 224, 3, 32, 3, 2},
    {"mobilenet_expand", "conv2d", 56, 24, 144, 1},
    {"mobilenet_head", "conv2d", 7, 320, 1280, 1},
    {"mobilenet_dw_112", "depthwise_conv2d", 112, 32, 32, 3},
    {"mobilenet_dw_strided", "depthwise_conv2d", 56, 144, 144, 3, 2},
    {"mobilenet_dw_14", "depthwise_conv2d", 14, 576, 576, 3},
    {"mobilenet_dw_5x5", "depthwise_conv2d", 28, 120, 120, 5},
    {"resnet_stem", "conv2d", 224, 3, 64, 7, 2},
    {"resnet_56", "conv2d", 56, 64, 64, 3},
    {"resnet_strided", "conv2d", 28, 128, 256, 3, 2},
    {"resnet_7", "conv2d", 7, 512, 512, 3},
    {"resnet_classifier", "fully_connected", 1, 2048, 1000},
    {"bert_query", "fully_connected", 128, 768, 768},
    {"bert_feed_forward", "fully_connected", 128, 768, 3072},
    {"bert_scores", "matmul", 128, 64, 128},
}};

CaseData Quantized(std::string_view op, Tensor x, float output_scale, int32_t output_zero_point) {
  return {std::string(op),
          {{"dtype", std::string("int8")}},
          {{"x", std::move(x)},
           {"input_scale", Tensor::Scalar(0.02F)},
           {"input_zero_point", Tensor::Scalar(7)},
           {"output_scale", Tensor::Scalar(output_scale)},
           {"output_zero_point", Tensor::Scalar(output_zero_point)}}};
}

Shape WeightsShape(const NetworkLayer& layer) {
  if (layer.op == "matmul") return {layer.inputs, layer.outputs};
  if (layer.is_dense()) return {layer.outputs, layer.inputs};
  return {layer.is_depthwise() ? 1 : layer.outputs, layer.kernel, layer.kernel, layer.inputs};
}

CaseData CaseOf(const NetworkLayer& layer) {
  Noise noise;
  const Shape x = layer.is_dense() ? Shape{layer.side, layer.inputs}
                                   : Shape{1, layer.side, layer.side, layer.inputs};
  CaseData data =
      Quantized(layer.op, noise.Ints(DType::kInt8, x, RangeOf(DType::kInt8)), 0.05F, -3);
  const Tensor& w = data.inputs["w"] = noise.Ints(DType::kInt8, WeightsShape(layer), {-127, 127});
  // A uniform int8 has a deviation of 74. The scales give the outputs one of about 30.
  const double deviation =
      74 * 74 * std::sqrt(static_cast<double>(w.size()) / static_cast<double>(layer.outputs));
  const bool is_plain = layer.op == "matmul";
  data.inputs["kernel_scale"] =
      noise.Floats(is_plain ? Shape{} : Shape{layer.outputs}, 60 / deviation, 90 / deviation);
  const auto bias = static_cast<int64_t>(deviation / 2);
  if (!is_plain) data.inputs["bias"] = noise.Ints(DType::kInt32, {layer.outputs}, {-bias, bias});
  if (layer.is_dense()) return data;
  const int64_t padding = (layer.OutputSide() - 1) * layer.stride + layer.kernel - layer.side;
  data.attrs["strides"] = Shape{layer.stride, layer.stride};
  data.attrs["padding"] =
      Shape{padding / 2, padding / 2, padding - padding / 2, padding - padding / 2};
  data.attrs["data_layout"] = std::string("NHWC");
  data.attrs["kernel_layout"] = std::string(layer.is_depthwise() ? "IHWO" : "OHWI");
  return data;
}

Workload WorkloadOf(const NetworkLayer& layer) {
  const NetworkLayer token = {"", layer.op, 1, 1, 1, layer.is_dense() ? 0 : 1};
  const auto timed = [layer] { return CaseOf(layer); };
  const int64_t pixels = layer.is_dense() ? layer.side : layer.OutputSide() * layer.OutputSide();
  return {.name = std::string(layer.name),
          .op = layer.op,
          .profile = "xnnpack",
          .unit = "MAC/s",
          .shape = layer.is_dense()
                       ? fmt::format("int8 {}x{}>{}", layer.side, layer.inputs, layer.outputs)
                       : fmt::format("int8 1x{0}x{0}x{1}>{2} k{3}x{3} s{4}x{4}", layer.side,
                                     layer.inputs, layer.outputs, layer.kernel, layer.stride),
          .work = pixels * static_cast<int64_t>(ElementCount(WeightsShape(layer))),
          .timed = timed,
          .checked = timed,
          .token = [token] { return CaseOf(token); }};
}

// A layer without weights, on an image of 16 x 16 x 64.
CaseData LightCaseOf(std::string_view op, const Attrs& attrs) {
  Noise noise;
  const auto image = [&] {
    return noise.Ints(DType::kInt8, {1, 16, 16, 64}, RangeOf(DType::kInt8));
  };
  CaseData data = Quantized(op, image(), 0.02F, 7);
  if (op == "softmax" || op == "logistic") data = Quantized(op, image(), 0x1p-8F, -128);
  if (op == "tanh") data = Quantized(op, image(), 0x1p-7F, 0);
  data.attrs.insert(attrs.begin(), attrs.end());
  if (OperatorNamed(op).inputs.front().name == "x") return data;
  std::erase_if(data.inputs, [](const auto& input) { return !input.first.starts_with("output"); });
  for (const std::string operand : {"a", "b"}) {
    data.inputs[operand] = image();
    data.inputs[operand + "_scale"] = Tensor::Scalar(operand == "a" ? 0.011F : 0.013F);
  }
  return data;
}

}  // namespace

std::vector<Workload> NetworkLayerWorkloads() {
  std::vector<Workload> workloads;
  for (const NetworkLayer& layer : kNetworkLayers) {
    const bool is_first = std::ranges::count(workloads, layer.op, &Workload::op) == 0;
    workloads.emplace_back(WorkloadOf(layer)).quick = is_first;
  }
  return workloads;
}

std::vector<Workload> LightLayerWorkloads() {
  const Attrs::value_type nhwc = {"data_layout", std::string("NHWC")};
  const Attrs window = {nhwc, {"window", Shape{2, 2}}, {"strides", Shape{2, 2}}};
  const std::vector<std::pair<std::string_view, Attrs>> layers = {
      {"add", {}},
      {"sub", {}},
      {"mul", {}},
      {"average_pool2d", window},
      {"max_pool2d", window},
      {"mean", {{"axes", Shape{1, 2}}}},
      {"softmax", {}},
      {"logistic", {}},
      {"tanh", {}},
      {"hard_swish", {}},
      {"leaky_relu", {{"alpha", 0.2F}}},
      {"relu", {}},
      {"resize", {nhwc, {"size", Shape{32, 32}}, {"mode", std::string("bilinear")}}}};
  std::vector<Workload> workloads;
  for (const auto& [op, attrs] : layers) {
    const auto timed = [op, attrs] { return LightCaseOf(op, attrs); };
    workloads.push_back({.name = fmt::format("{}_image", op),
                         .op = op,
                         .profile = "tflite",
                         .unit = "elements/s",
                         .work = int64_t{16} * 16 * 64,
                         .quick = true,
                         .timed = timed,
                         .checked = timed});
  }
  return workloads;
}

}  // namespace qverify::bench::internal
