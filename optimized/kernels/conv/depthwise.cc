// Depthwise: the channels share no input, so each lane reads a word of its own, which holds its
// channel under two or four taps. A panel is a few vectors of consecutive elements of an output
// row.
#include <limits>
#include <utility>

#include "optimized/kernels/conv/blocks.h"

namespace qverify::kernels::internal::conv {
namespace {

// A word has n terms. So n vectors of data are loaded, interleaved, and multiplied into n of sums.
double StepCycles(Words words) { return (words == Words::kPairs ? 3.4 : 6) * kProductCycles; }

double CyclesOf(const Setup& setup, const Layer& layer, const Blocking& blocking) {
  const auto taps = static_cast<int64_t>(layer.rows.TapsPerPhase() * layer.columns.TapsPerPhase());
  const int64_t terms = TermsOf(blocking.words);
  int64_t steps = 0;
  for (const Blocking::Span& span : blocking.spans)
    steps += DivideUp(span.elements, terms * setup.lanes()) * DivideUp(taps, terms);
  return CyclesOfBlocks(setup, layer, blocking,
                        StepCycles(blocking.words) * static_cast<double>(steps));
}

std::optional<Proposal> ProposeIn(Words words, std::string_view name, const Setup& setup) {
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
    blocking.words = words;
    const double cycles = CyclesOf(setup, layer, blocking);
    if (cycles >= best_cycles * kLongerBlockMargin) continue;
    best = std::move(blocking);
    best_cycles = cycles;
  }
  return ProposeBlocks(name, best_cycles, std::move(best));
}

}  // namespace

std::optional<Proposal> ProposeDepthwise(const Setup& setup) {
  return ProposeIn(Words::kPairs, "depthwise", setup);
}

std::optional<Proposal> ProposeDepthwiseQuads(const Setup& setup) {
  if (!setup.fits_quads || setup.placers.depthwise == nullptr) return std::nullopt;
  return ProposeIn(Words::kQuads, "depthwise quads", setup);
}

}  // namespace qverify::kernels::internal::conv
