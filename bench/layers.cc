// Transposed convolutions from well-known networks: int8 NHWC, with a scale for each channel.
#include <algorithm>
#include <array>
#include <cmath>

#include "bench/noise.h"
#include "bench/suite.h"

namespace qverify::bench::internal {
namespace {

// Output index = input index * stride + tap - crop.
struct Axis {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t crop;
  int64_t output;

  // What lies past the output's end. If negative, the output goes on past the last tap.
  int64_t Excess() const { return (input - 1) * stride + kernel - crop - output; }

  // The pairs of an input and a tap that land inside the output.
  int64_t Hits() const {
    int64_t hits = 0;
    for (int64_t i = 0; i < input; ++i) {
      const int64_t first = i * stride - crop;
      hits += std::min(first + kernel, output) - std::max<int64_t>(first, 0);
    }
    return hits;
  }
};

struct Layer {
  std::string_view name;
  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  int64_t groups;
  Axis height;
  Axis width;

  int64_t Outputs() const { return batch * height.output * width.output * output_channels; }
  int64_t UsefulProducts() const {
    return batch * height.Hits() * width.Hits() * input_channels / groups * output_channels;
  }
};

// The first five are wide, and the rest narrow.
constexpr std::array<Layer, 11> kLayers = {{
    {"unet_deep", 1, 1024, 512, 1, {28, 2, 2, 0, 56}, {28, 2, 2, 0, 56}},
    {"unet_wide", 1, 128, 64, 1, {196, 2, 2, 0, 392}, {196, 2, 2, 0, 392}},
    {"dcgan", 1, 512, 256, 1, {4, 4, 2, 1, 8}, {4, 4, 2, 1, 8}},
    {"pose", 1, 256, 256, 1, {32, 4, 2, 1, 64}, {24, 4, 2, 1, 48}},
    {"hifigan", 1, 256, 128, 1, {1, 1, 1, 0, 1}, {256, 16, 8, 4, 2048}},
    {"enet", 1, 16, 16, 1, {128, 3, 2, 1, 256}, {128, 3, 2, 1, 256}},
    {"pix2pix_rgb", 1, 128, 3, 1, {128, 4, 2, 1, 256}, {128, 4, 2, 1, 256}},
    {"fsrcnn", 1, 56, 1, 1, {85, 9, 3, 4, 255}, {85, 9, 3, 4, 255}},
    {"depthwise", 1, 64, 64, 64, {64, 4, 2, 1, 128}, {64, 4, 2, 1, 128}},
    {"seed_valid", 4, 16, 5, 1, {32, 3, 1, 0, 34}, {32, 3, 1, 0, 34}},
    {"seed_same", 1, 16, 5, 1, {32, 3, 2, 0, 64}, {32, 3, 2, 0, 64}},
}};

Attrs AttrsOf(const Layer& layer) {
  using Ints = std::vector<int64_t>;
  const auto positive = [](int64_t value) { return std::max<int64_t>(value, 0); };
  const Axis& h = layer.height;
  const Axis& w = layer.width;
  return {{"strides", Ints{h.stride, w.stride}},
          {"padding", Ints{h.crop, w.crop, positive(h.Excess()), positive(w.Excess())}},
          {"output_padding", Ints{positive(-h.Excess()), positive(-w.Excess())}},
          {"groups", layer.groups},
          {"data_layout", std::string("NHWC")},
          {"kernel_layout", std::string("OHWI")},
          {"dtype", std::string("int8")}};
}

CaseData CaseOf(const Layer& layer) {
  // A uniform int8 has a deviation of 74. The scales give the outputs one of about 30, so that
  // they span their range and few are clamped.
  const double terms =
      static_cast<double>(layer.UsefulProducts()) / static_cast<double>(layer.Outputs());
  const double deviation = 74 * 74 * std::sqrt(terms);
  const double ratio = 30 / deviation;
  const auto bias = static_cast<int64_t>(deviation / 2);

  const Shape x = {layer.batch, layer.height.input, layer.width.input, layer.input_channels};
  const Shape w = {layer.output_channels / layer.groups, layer.height.kernel, layer.width.kernel,
                   layer.input_channels};
  const Shape channels = {layer.output_channels};
  Noise noise;
  return {"conv2d_transpose",
          AttrsOf(layer),
          {{"x", noise.Ints(DType::kInt8, x, {-128, 127})},
           {"w", noise.Ints(DType::kInt8, w, {-127, 127})},
           {"bias", noise.Ints(DType::kInt32, channels, {-bias, bias})},
           {"input_zero_point", Tensor::Scalar(7)},
           {"output_zero_point", Tensor::Scalar(-3)},
           {"input_scale", Tensor::Scalar(0.02F)},
           {"kernel_scale", noise.Floats(channels, 2 * ratio, 3 * ratio)},
           {"output_scale", Tensor::Scalar(0.05F)}}};
}

}  // namespace

std::vector<Workload> LayerWorkloads() {
  std::vector<Workload> workloads;
  workloads.reserve(kLayers.size());
  for (const Layer& layer : kLayers) {
    workloads.push_back({.name = std::string(layer.name),
                         .op = "conv2d_transpose",
                         .profile = "tflite",
                         .unit = "MAC/s",
                         .work = layer.UsefulProducts(),
                         .quick = layer.name == "enet",
                         .period = [&layer] { return CaseOf(layer); }});
  }
  return workloads;
}

}  // namespace qverify::bench::internal
