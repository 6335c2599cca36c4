#include "optimized/kernels/conv/block_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "optimized/kernels/conv/place.h"

namespace qverify::kernels::internal::conv {
namespace {

// For each vector of a block: copying its codes into place, whole or in part.
constexpr double kPlaceCycles = 1.3;
constexpr double kPartialPlaceCycles = 0.7;
constexpr double kPanelCycles = 1;     // For each block.
constexpr double kPlacerCycles = 1.3;  // For a vector of sums, all the way to its place.

constexpr int64_t kMaxBlockPositions = 16;
// A block of more vectors than this fills its lanes well enough, so it is not made longer.
constexpr int64_t kMaxBlockVectors = 16;
// Positions that lie further apart share no input, and the gaps between them would be staged.
constexpr int64_t kMaxBlockStep = 4;

// The span's vectors, rounded up to what its microkernel takes: a power of two for a lone block,
// and a multiple of a word's terms for a depthwise panel.
int64_t FiltersOf(const BlockPlan& plan, Blocking::Span span) {
  const int64_t vectors = DivideUp(span.elements, plan.setup.lanes());
  if (plan.blocking.use == LaneUse::kLoneBlock)
    return static_cast<int64_t>(std::bit_ceil(static_cast<size_t>(vectors)));
  return RoundUp(vectors, plan.blocking.use == LaneUse::kDepthwise ? TermsOf(plan.setup.words) : 1);
}

// Short blocks are left to the hardware's prefetcher, and a small output is in the cache already.
bool ShouldPrefetch(const BlockPlan& plan) {
  constexpr int64_t kCachedBytes = 512 << 10;
  const int64_t code_bytes = plan.setup.code_bytes;
  return !plan.setup.channels_first_output && plan.blocking.elements * code_bytes >= kCacheLine &&
         plan.layer.OutputPixels() * plan.layer.output_channels * code_bytes > kCachedBytes;
}

BandNeeds NeedsOf(const BlockPlan& plan) {
  const Blocking& blocking = plan.blocking;
  int64_t block_bytes = sizeof(size_t) + sizeof(Destination);
  if (plan.setup.channels_first_output) block_bytes += blocking.elements * plan.setup.code_bytes;
  return {.most_images = plan.layer.batch,
          .column_step = blocking.positions,
          .pixel_bytes = plan.layer.input_channels * TermBytes(plan.setup.words),
          .position_bytes = DivideUp(block_bytes, blocking.positions),
          .weight_bytes = plan.weight_bytes};
}

// The channel of each slot. Idle lanes take channel 0, as do those that a general stage may read
// past the last panel.
std::vector<size_t> SlotChannels(const BlockPlan& plan) {
  std::vector<size_t> channels;
  for (const Blocking::Span& span : plan.blocking.spans) {
    const size_t first = channels.size();
    channels.resize(first + FiltersOf(plan, span) * plan.setup.lanes());
    for (int64_t output = 0; output < span.elements; ++output) {
      channels[first + SlotOf(plan.setup, plan.blocking.use, output)] =
          (span.first + output) % plan.layer.output_channels;
    }
  }
  channels.resize(channels.size() + kMaxLanes);
  return channels;
}

// Calls action(row tap, column tap, staged pixel) for each tap of an element of a block.
template <class Action>
void ForEachTap(const BlockPlan& plan, std::span<const Tap> row_taps, int64_t element,
                const Action& action) {
  const PhasedAxis& columns = plan.layer.columns;
  const int64_t column = element / plan.layer.output_channels;
  for (const Tap& row_tap : row_taps) {
    for (const Tap& column_tap : columns.TapsOf(column % columns.stride())) {
      action(row_tap, column_tap,
             plan.staging.Locate(row_tap, column_tap) + column / columns.stride() * columns.step());
    }
  }
}

// Terms are numbered as they lie in the staged band; or in a depthwise panel, as its taps are.
PanelSpec SpecOf(const BlockPlan& plan, const CenteredWeights& weights,
                 std::span<const Tap> row_taps, Blocking::Span span) {
  const Layer& layer = plan.layer;
  const bool is_depthwise = plan.blocking.use == LaneUse::kDepthwise;
  const int64_t term_bytes = TermBytes(plan.setup.words);
  PanelSpec spec = {.use = plan.blocking.use,
                    .filters = FiltersOf(plan, span),
                    .locate = [=](int64_t term) { return term * term_bytes; }};
  std::vector<int64_t> terms_of_first_lane;
  for (int64_t lane = 0; lane < span.elements; ++lane) {
    const int64_t channel = (span.first + lane) % layer.output_channels;
    int64_t tap = 0;
    ForEachTap(plan, row_taps, span.first + lane,
               [&](const Tap& row, const Tap& column, int64_t pixel) {
                 const int64_t term = pixel * layer.input_channels + layer.FirstInputOf(channel);
                 if (lane == 0) terms_of_first_lane.push_back(term);
                 spec.runs.push_back(
                     {lane, is_depthwise ? tap++ : term, weights.Of(row, column, channel)});
               });
  }
  if (is_depthwise) {
    spec.locate = [=](int64_t tap) {
      return terms_of_first_lane[std::min(tap, std::ssize(terms_of_first_lane) - 1)] * term_bytes;
    };
  }
  return spec;
}

std::vector<Panel> PackPhase(const BlockPlan& plan, const CenteredWeights& weights,
                             std::span<const Tap> row_taps) {
  std::vector<Panel> panels;
  int64_t slot = 0;
  for (const Blocking::Span& span : plan.blocking.spans) {
    PanelSpec spec = SpecOf(plan, weights, row_taps, span);
    spec.slot = slot;
    panels.push_back(Pack(plan.setup, plan.epilogue, spec));
    slot += spec.filters * plan.setup.lanes();
  }
  return panels;
}

}  // namespace

Blocking CutBlock(const Layer& layer, int64_t positions, int64_t unit, int64_t longest) {
  const int64_t columns = std::min(positions * layer.columns.stride(), layer.columns.output());
  Blocking blocking = {.positions = positions, .elements = columns * layer.output_channels};
  for (int64_t first = 0; first < blocking.elements; first += blocking.spans.back().elements) {
    const int64_t unit_end = std::min(first - first % unit + unit, blocking.elements);
    blocking.spans.push_back({first, std::min(longest, unit_end - first)});
  }
  return blocking;
}

int64_t MostPositions(const Layer& layer, int64_t lanes) {
  if (layer.columns.step() > kMaxBlockStep) return 1;
  return std::clamp<int64_t>(
      kMaxBlockVectors * lanes / (layer.columns.phases() * layer.output_channels), 1,
      std::min(kMaxBlockPositions, layer.columns.Positions()));
}

double CyclesOfBlocks(const Setup& setup, const Layer& layer, const Blocking& blocking,
                      double product_cycles) {
  double cycles = product_cycles;
  for (const Blocking::Span& span : blocking.spans) {
    const int64_t vectors = DivideUp(span.elements, setup.lanes());
    if (setup.PlacerFor(blocking.words, blocking.use, vectors) != nullptr) {
      cycles += kPanelCycles + kPlacerCycles * static_cast<double>(vectors);
      continue;
    }
    const int64_t copied = vectors - setup.FiltersPlacedAtOnce(span.elements);
    cycles += kPanelCycles + kFinishCycles * static_cast<double>(vectors) +
              kPlaceCycles * static_cast<double>(copied);
    if (span.elements % setup.lanes() != 0) cycles += kPartialPlaceCycles;
  }
  if (setup.channels_first_output) {
    // A vector for 16 channels or more, and otherwise an element at a time.
    const bool in_vectors = layer.output_channels * setup.code_bytes >= 16;
    cycles += static_cast<double>(blocking.elements) * (in_vectors ? 5 * kShuffleCycles / 16 : 1);
  }
  const int64_t blocks = DivideUp(layer.columns.Positions(), blocking.positions);
  return cycles * static_cast<double>(layer.batch * layer.rows.output() * blocks);
}

BlockPlan::BlockPlan(const Setup& setup, const CenteredWeights& weights, Blocking chosen)
    : setup(setup),
      layer(setup.geometry, setup.direction),
      blocking(std::move(chosen)),
      weight_bytes(std::ssize(weights.values) * blocking.positions * TermBytes(setup.words)),
      prefetches(ShouldPrefetch(*this)),
      bands(layer, NeedsOf(*this)),
      staging(setup, layer, bands.largest()),
      epilogue(setup.epilogue) {
  epilogue.Spread(SlotChannels(*this));
  for (const Tap& tap : layer.rows.taps()) {
    if (phases.contains(tap.phase)) continue;
    phases.emplace(tap.phase, PackPhase(*this, weights, layer.rows.TapsOf(tap.phase)));
  }
  if (std::ssize(phases) < layer.rows.phases()) phase_without_taps = PackPhase(*this, weights, {});
}

const std::vector<Panel>& BlockPlan::PanelsOf(int64_t row_phase) const {
  const auto found = phases.find(row_phase);
  return found == phases.end() ? phase_without_taps : found->second;
}

}  // namespace qverify::kernels::internal::conv
