// Transposed convolutions from well-known networks: int8 NHWC, with a scale for each channel.
#include <array>

#include "bench/operators/conv2d_transpose/layer.h"

namespace qverify::bench::internal {
namespace {

// The first five are wide, and the rest narrow.
const std::array<Layer, 11> kLayers = {{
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

}  // namespace

std::vector<Workload> LayerWorkloads() {
  std::vector<Workload> workloads;
  workloads.reserve(kLayers.size());
  for (const Layer& layer : kLayers) {
    workloads.push_back(WorkloadOf(layer));
    workloads.back().quick = layer.name == "enet";
  }
  return workloads;
}

}  // namespace qverify::bench::internal
