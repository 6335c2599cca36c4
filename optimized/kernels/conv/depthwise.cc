// Depthwise: the channels share no input, so each lane reads a word of its own, which holds its
// channel under two taps. A panel is a few vectors of consecutive elements of an output row.
#include <limits>
#include <utility>

#include "optimized/kernels/conv/blocks.h"

namespace qverify::kernels::internal::conv {
namespace {

// Two vectors of data are loaded, interleaved, and multiplied into two vectors of sums.
constexpr double kStepCycles = 3.4 * kProductCycles;

double CyclesOf(const Setup& setup, const Layer& layer, const Blocking& blocking) {
  const auto taps = static_cast<int64_t>(layer.rows.TapsPerPhase() * layer.columns.TapsPerPhase());
  int64_t steps = 0;
  for (const Blocking::Span& span : blocking.spans)
    steps += DivideUp(span.elements, 2 * setup.lanes()) * DivideUp(taps, 2);
  return CyclesOfBlocks(setup, layer, blocking, kStepCycles * static_cast<double>(steps));
}

}  // namespace

std::optional<Proposal> ProposeDepthwise(const Setup& setup) {
  const Layer layer(setup.geometry, setup.direction);
  if (layer.group_inputs != 1 || layer.group_outputs != 1) return std::nullopt;
  // Without any stride, the data of neighbouring pixels follow one another as their outputs do. So
  // a vector may then span several.
  const bool is_flat = layer.columns.stride() == 1 && layer.columns.step() == 1;
  Blocking best;
  double best_cycles = std::numeric_limits<double>::infinity();
  for (int64_t positions = 1; positions <= (is_flat ? MostPositions(layer, setup.lanes()) : 1);
       ++positions) {
    Blocking blocking = CutBlock(layer, positions, positions * layer.output_channels,
                                 kMostDepthwiseFilters * setup.lanes());
    blocking.use = LaneUse::kDepthwise;
    const double cycles = CyclesOf(setup, layer, blocking);
    if (cycles >= best_cycles * kLongerBlockMargin) continue;
    best = std::move(blocking);
    best_cycles = cycles;
  }
  return ProposeBlocks("depthwise", best_cycles, Words::kPairs, std::move(best));
}

}  // namespace qverify::kernels::internal::conv
