// Channel lanes: one word of data is broadcast, and each lane has its own weights for it. A wide
// layer fills a panel with channels of one pixel, and a narrower one with those of several. It runs
// every layer.
#include <algorithm>
#include <limits>
#include <utility>

#include "optimized/kernels/conv/blocks.h"
#include "optimized/kernels/conv/panel.h"

namespace qverify::kernels::internal::conv {
namespace {

// A tile has this many blocks at the least, so a layer with fewer pixels wastes products.
constexpr int64_t kShortestTile = 4;
// Without a dot product, the bytes of two pairs take as long as the pairs, and their signs as well.
constexpr double kEmulatedQuadCycles = 2.2 * kProductCycles;

// How many words a span reads from one input row.
int64_t CountWords(const Layer& layer, Blocking::Span span, Words words) {
  std::vector<Interval> intervals;
  const int64_t channels = layer.output_channels;
  const int64_t last = span.first + span.elements - 1;
  for (int64_t column = span.first / channels; column <= last / channels; ++column) {
    const int64_t begin = layer.FirstInputOf(std::max<int64_t>(span.first - column * channels, 0));
    const int64_t end =
        layer.FirstInputOf(std::min(last - column * channels, channels - 1)) + layer.group_inputs;
    for (const Tap& tap : layer.columns.TapsOf(column % layer.columns.stride())) {
      const int64_t pixel = (column / layer.columns.stride() * layer.columns.step() + tap.offset) *
                            layer.input_channels;
      intervals.push_back({pixel + begin, pixel + end});
    }
  }
  return std::ssize(CoverWithWords(intervals, words, LaneUse::kChannels));
}

// The cycles of one step. With a single filter no load of data is shared, so loads are the
// bottleneck.
double StepCycles(int64_t filters) {
  return filters == 1 ? 1.7 * kProductCycles
                      : kProductCycles * (static_cast<double>(filters) + 0.15);
}

double CyclesOf(const Setup& setup, const Layer& layer, const Blocking& blocking) {
  double row_cycles = 0;
  for (const Blocking::Span& span : blocking.spans) {
    row_cycles += static_cast<double>(CountWords(layer, span, setup.words)) *
                  StepCycles(DivideUp(span.elements, setup.lanes()));
  }
  const int64_t blocks = layer.batch * layer.rows.Positions() *
                         DivideUp(layer.columns.Positions(), blocking.positions);
  row_cycles *= static_cast<double>(RoundUp(blocks, kShortestTile)) / static_cast<double>(blocks);
  return CyclesOfBlocks(setup, layer, blocking, row_cycles * layer.rows.TapsPerPhase());
}

// Spans may run through the whole block, or start afresh at each pixel or at each group, so that
// their lanes share more input. A unit far shorter than a vector would leave most lanes idle.
std::vector<int64_t> CuttingUnits(const Layer& layer, int64_t lanes, int64_t positions) {
  std::vector<int64_t> units = {layer.columns.output() * layer.output_channels};
  if (positions > 1) return units;  // Finer units would only repeat the spans of one position.
  for (const int64_t unit : {layer.output_channels, layer.group_outputs}) {
    if (unit != units.back() && 4 * unit >= lanes) units.push_back(unit);
  }
  return units;
}

}  // namespace

std::optional<Proposal> ProposeChannelLanes(const Setup& setup) {
  const Layer layer(setup.geometry, setup.direction);
  const int64_t lanes = setup.lanes();
  const int64_t position_elements = layer.columns.phases() * layer.output_channels;
  Blocking best;
  double best_cycles = std::numeric_limits<double>::infinity();
  for (int64_t positions = 1; positions <= MostPositions(layer, lanes); ++positions) {
    const int64_t most_filters =
        std::min(setup.microkernels.most_filters, DivideUp(positions * position_elements, lanes));
    for (const int64_t unit : CuttingUnits(layer, lanes, positions)) {
      for (int64_t filters = most_filters; filters >= 1; --filters) {
        Blocking blocking = CutBlock(layer, positions, unit, filters * lanes);
        blocking.words = setup.words;
        const double cycles = CyclesOf(setup, layer, blocking);
        if (cycles >= best_cycles * (positions > best.positions ? kLongerBlockMargin : 1)) continue;
        best = std::move(blocking);
        best_cycles = cycles;
      }
    }
  }
  return ProposeBlocks("channel lanes", best_cycles, std::move(best));
}

// Each weight is then used once, so what counts is to load few bytes of them.
std::optional<Proposal> ProposeFewPixels(const Setup& setup) {
  const Layer layer(setup.geometry, setup.direction);
  if (layer.OutputPixels() >= kShortestTile || !setup.fits_quads || setup.lanes() == 1)
    return std::nullopt;
  Blocking blocking =
      CutBlock(layer, 1, layer.output_channels, int64_t{kMaxFilters} * setup.lanes());
  blocking.use = LaneUse::kLoneBlock;
  blocking.words = Words::kQuads;
  int64_t products = 0;
  for (const Blocking::Span& span : blocking.spans)
    products += CountWords(layer, span, Words::kQuads) * DivideUp(span.elements, setup.lanes());
  const double each = setup.microkernels.has_dot_product ? StepCycles(1) : kEmulatedQuadCycles;
  const double cycles = CyclesOfBlocks(
      setup, layer, blocking, static_cast<double>(products) * each * layer.rows.TapsPerPhase());
  if (IsOneRow(setup.geometry)) return ProposeOneRow(cycles, std::move(blocking));
  return ProposeBlocks("few pixels", cycles, std::move(blocking));
}

}  // namespace qverify::kernels::internal::conv
