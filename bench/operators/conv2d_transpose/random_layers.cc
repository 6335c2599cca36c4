// Layers that nobody tuned for, to find the shapes on which the kernels fall off a cliff.
#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "bench/operators/conv2d_transpose/layer.h"
#include "properties/generators/noise.h"

namespace qverify::bench::internal {
namespace {

// Long enough to time, and short enough for the reference to check.
constexpr IntRange kProducts = {1 << 20, 1 << 28};
constexpr int64_t kMostOutputs = 1 << 21;

int64_t OneOf(Noise& noise, std::initializer_list<int64_t> values) {
  return values.begin()[noise.Int({0, std::ssize(values) - 1})];
}

int64_t DrawChannels(Noise& noise) {
  if (noise.Int({0, 1}) == 0) return OneOf(noise, {8, 16, 24, 32, 64, 96, 128, 256});
  return noise.Int({1, OneOf(noise, {4, 20, 100})});
}

// The same kernel, stride and dilation serve both axes.
LayerExtent DrawTaps(Noise& noise) {
  const int64_t stride = OneOf(noise, {1, 2, 2, 2, 3, 3, 4});
  const int64_t kernel = std::max<int64_t>(stride + OneOf(noise, {0, 1, 1, 2, 2, 3}), 2);
  return {.kernel = kernel, .stride = stride, .dilation = OneOf(noise, {1, 1, 1, 1, 2, 3})};
}

LayerExtent WithSize(LayerExtent axis, int64_t input, bool crops) {
  axis.input = input;
  axis.output = crops ? input * axis.stride : axis.Uncropped();
  axis.crop = (axis.Uncropped() - axis.output) / 2;
  return axis;
}

void DrawGroups(Noise& noise, Layer& layer) {
  const int64_t groups = OneOf(noise, {1, 1, 1, 1, 1, 1, 2, 4, 0});
  if (groups == 0) {
    layer.groups = layer.output_channels = layer.input_channels;
    return;
  }
  layer.groups = groups;
  for (int64_t* channels : {&layer.input_channels, &layer.output_channels}) {
    *channels = (*channels + groups - 1) / groups * groups;
  }
}

Layer DrawLayer(Noise& noise) {
  Layer layer = {.batch = OneOf(noise, {1, 1, 1, 2, 3, 8}),
                 .input_channels = DrawChannels(noise),
                 .output_channels = DrawChannels(noise)};
  DrawGroups(noise, layer);
  const LayerExtent taps = DrawTaps(noise);
  const int64_t side = OneOf(noise, {8, 16, 32, 64, 128});
  const bool crops = noise.Int({0, 2}) != 0;
  layer.height = WithSize(taps, noise.Int({side / 2, side}), crops);
  layer.width = WithSize(taps, noise.Int({side / 2, side}), crops);
  const int64_t type = noise.Int({0, 9});
  if (type >= 7) layer.data = type == 9 ? DType::kInt16 : DType::kUInt8;
  layer.channels_first = noise.Int({0, 4}) == 0;
  return layer;
}

}  // namespace

std::vector<Workload> RandomLayerWorkloads(size_t count, uint64_t seed) {
  Noise noise(seed);
  std::vector<Workload> workloads;
  while (workloads.size() < count) {
    Layer layer = DrawLayer(noise);
    layer.name = fmt::format("random_{:02}", workloads.size());
    const int64_t outputs =
        layer.batch * layer.height.output * layer.width.output * layer.output_channels;
    const Workload workload = WorkloadOf(layer);
    if (kProducts.Contains(workload.work) && outputs <= kMostOutputs) workloads.push_back(workload);
  }
  return workloads;
}

}  // namespace qverify::bench::internal
