#include "bench/operators/conv2d_transpose/layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <memory>
#include "bench/operators/conv2d_transpose/plain_conv.h"
#include "properties/generators/noise.h"

namespace qverify::bench::internal {
namespace {

// The pairs of an input and a tap that land inside the output.
int64_t Hits(const LayerExtent& axis) {
  int64_t hits = 0;
  for (int64_t input = 0; input < axis.input; ++input) {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t output = input * axis.stride + tap * axis.dilation - axis.crop;
      if (output >= 0 && output < axis.output) ++hits;
    }
  }
  return hits;
}

int64_t UsefulProducts(const Layer& layer) {
  return layer.batch * Hits(layer.height) * Hits(layer.width) * layer.input_channels /
         layer.groups * layer.output_channels;
}

Attrs AttrsOf(const Layer& layer) {
  using Ints = std::vector<int64_t>;
  const auto positive = [](int64_t value) { return std::max<int64_t>(value, 0); };
  // What lies past the output's end. If negative, the output goes on past the last tap.
  const auto excess = [](const LayerExtent& axis) {
    return axis.Uncropped() - axis.crop - axis.output;
  };
  const LayerExtent& h = layer.height;
  const LayerExtent& w = layer.width;
  return {{"strides", Ints{h.stride, w.stride}},
          {"dilation", Ints{h.dilation, w.dilation}},
          {"padding", Ints{h.crop, w.crop, positive(excess(h)), positive(excess(w))}},
          {"output_padding", Ints{positive(-excess(h)), positive(-excess(w))}},
          {"groups", layer.groups},
          {"data_layout", std::string(layer.channels_first ? "NCHW" : "NHWC")},
          {"kernel_layout", std::string("OHWI")},
          {"dtype", std::string(Name(layer.data))}};
}

// A prime, so that a kernel that takes the wrong row is unlikely to find the same data there.
constexpr int64_t kPeriod = 7;

// The rows of a single NHWC image repeat. So do those of its output, away from the borders.
Repeats RepeatsOf(const Layer& layer) {
  const LayerExtent& h = layer.height;
  const int64_t border = (h.kernel - 1) * h.dilation / h.stride + 1;  // In input rows.
  const int64_t count = (h.input - 2 * border) / kPeriod;
  if (layer.batch > 1 || layer.channels_first || count < 2) return {};
  return {count, 1, border * h.stride - h.crop, kPeriod * h.stride};
}

Tensor DrawInput(const Layer& layer, Noise& noise) {
  const auto draw = [&](const Shape& shape) {
    return noise.Ints(layer.data, shape, RangeOf(layer.data));
  };
  const int64_t height = layer.height.input;
  const int64_t width = layer.width.input;
  if (layer.channels_first) return draw({layer.batch, layer.input_channels, height, width});
  if (RepeatsOf(layer).count == 1) return draw({layer.batch, height, width, layer.input_channels});
  return WithRows(draw({1, kPeriod, width, layer.input_channels}), 1, height);
}

CaseData CaseOf(const Layer& layer) {
  // A uniform int8 has a deviation of 74. The scales give the outputs one of about 30, or 256 times
  // that for 16 bits, so that they span their range and few are clamped.
  const int64_t outputs =
      layer.batch * layer.height.output * layer.width.output * layer.output_channels;
  const double terms = static_cast<double>(UsefulProducts(layer)) / static_cast<double>(outputs);
  const double deviation = 74 * 74 * std::sqrt(terms);
  const double ratio = 30 / deviation;
  const auto bias = static_cast<int64_t>(deviation / 2);

  const bool is_unsigned = layer.data == DType::kUInt8;
  const bool is_wide = layer.data == DType::kInt16;
  const auto zero_point = [&](int32_t of_int8) {
    return Tensor::Scalar(is_wide ? 0 : of_int8 + (is_unsigned ? 128 : 0));
  };
  const Shape w = {layer.output_channels / layer.groups, layer.height.kernel, layer.width.kernel,
                   layer.input_channels};
  const Shape channels = {layer.output_channels};
  Noise noise;
  return {"conv2d_transpose",
          AttrsOf(layer),
          {{"x", DrawInput(layer, noise)},
           {"w", is_unsigned ? noise.Ints(DType::kUInt8, w, {0, 255})
                             : noise.Ints(DType::kInt8, w, {-127, 127})},
           {"bias", noise.Ints(is_wide ? DType::kInt64 : DType::kInt32, channels, {-bias, bias})},
           {"input_zero_point", zero_point(7)},
           {"kernel_zero_point", Tensor::Scalar(is_unsigned ? 121 : 0)},
           {"output_zero_point", zero_point(-3)},
           {"input_scale", Tensor::Scalar(0.02F)},
           {"kernel_scale", noise.Floats(is_unsigned ? Shape{} : channels, 2 * ratio, 3 * ratio)},
           {"output_scale", Tensor::Scalar(0.05F)}}};
}

CaseData ShortCaseOf(const Layer& layer) {
  CaseData data = CaseOf(layer);
  const int64_t spare_rows = (RepeatsOf(layer).count - 1) * kPeriod;
  Tensor& x = data.inputs.at("x");
  if (spare_rows > 0) x = WithRows(x, 1, layer.height.input - spare_rows);
  return data;
}

std::string ShapeOf(const Layer& layer) {
  const LayerExtent& h = layer.height;
  const LayerExtent& w = layer.width;
  std::string text = fmt::format("{} {}x{}x{}x{}>{} k{}x{} s{}x{}", Name(layer.data), layer.batch,
                                 h.input, w.input, layer.input_channels, layer.output_channels,
                                 h.kernel, w.kernel, h.stride, w.stride);
  if (w.dilation > 1) text += fmt::format(" d{}", w.dilation);
  if (layer.groups > 1) text += fmt::format(" g{}", layer.groups);
  return layer.channels_first ? text + " NCHW" : text;
}

Contender PlainLoop(const Case& input) {
  const auto& op = std::get<TransposedConvOp>(input.operation());
  if (!PlainConv::Takes(op)) return nullptr;
  return Local([plain = std::make_shared<PlainConv>(op)] { plain->Run(); });
}

}  // namespace

Workload WorkloadOf(const Layer& layer) {
  const LayerExtent point = {1, 1, 1, 0, 1};
  const Layer token = {"", 1, 1, 1, 1, point, point, layer.data};
  return {.name = layer.name,
          .op = "conv2d_transpose",
          .profile = "tflite",
          .unit = "MAC/s",
          .shape = ShapeOf(layer),
          .work = UsefulProducts(layer),
          .timed = [layer] { return CaseOf(layer); },
          .checked = [layer] { return ShortCaseOf(layer); },
          .repeats = RepeatsOf(layer),
          .token = [token] { return CaseOf(token); },
          .plain_loop = PlainLoop};
}

}  // namespace qverify::bench::internal
