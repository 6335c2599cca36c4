// Depthwise: the channels share no input, so each lane reads a word of its own, which holds its
// channel in neighbouring pixels. A panel is up to a few vectors of the channels of one pixel.
#include <vector>

#include "optimized/kernels/conv/blocks.h"
#include "optimized/kernels/conv/panel.h"

namespace qverify::kernels::internal::conv {
namespace {

// Each product loads a vector of data, and its share of the weights.
constexpr double kStepCycles = 1.4 * kProductCycles;
constexpr double kGatherCycles = 1.5;  // For each vector of staged words.

// How many words a column phase reads from one input row.
int64_t CountWords(const Layer& layer, int64_t phase, Words words) {
  std::vector<Interval> pixels;
  for (const Tap& tap : layer.columns.TapsOf(phase)) pixels.push_back({tap.offset, tap.offset + 1});
  return std::ssize(CoverWithWords(pixels, words, LaneUse::kDepthwise));
}

}  // namespace

std::optional<Proposal> ProposeDepthwise(const Setup& setup) {
  const Layer layer(setup.geometry);
  if (layer.group_inputs != 1 || layer.group_outputs != 1) return std::nullopt;
  const int64_t channels = layer.output_channels;
  Blocking blocking = CutBlock(layer, 1, channels, setup.microkernels.most_filters * setup.lanes());
  blocking.use = LaneUse::kDepthwise;

  double vector_cycles = kGatherCycles / static_cast<double>(layer.rows.phases());
  for (int64_t phase = 0; phase < layer.columns.phases(); ++phase) {
    const auto words = static_cast<double>(CountWords(layer, phase, setup.words));
    vector_cycles += kStepCycles * words * layer.rows.TapsPerPhase();
  }
  const auto vectors = static_cast<double>(DivideUp(channels, setup.lanes()));
  const auto pack = [blocking](const Setup& kept, const CenteredWeights& weights) {
    return PackBlocks(kept, weights, blocking);
  };
  return Proposal{"depthwise", CyclesOfBlocks(setup, layer, blocking, vectors * vector_cycles),
                  pack};
}

}  // namespace qverify::kernels::internal::conv
