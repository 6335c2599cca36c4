#include "optimized/kernels/conv/block_plan.h"

#include <algorithm>
#include <utility>

#include "optimized/kernels/conv/place.h"

namespace qverify::kernels::internal::conv {
namespace {

// For each vector of a block: copying its codes into place, whole or in part.
constexpr double kPlaceCycles = 1.3;
constexpr double kPartialPlaceCycles = 0.7;
constexpr double kPanelCycles = 1;  // For each block.

BandNeeds NeedsOf(const BlockPlan& plan) {
  const Blocking& blocking = plan.blocking;
  int64_t block_bytes = sizeof(size_t) + sizeof(Destination);
  if (plan.setup.channels_first_output) block_bytes += blocking.elements * plan.setup.code_bytes;
  return {.most_images = plan.layer.batch,
          .column_step = blocking.positions,
          .pixel_bytes = plan.PixelBytes(),
          .position_bytes = DivideUp(block_bytes, blocking.positions),
          .weight_bytes = plan.weight_bytes};
}

// The channel of each slot. Idle lanes take channel 0, as do those that a general stage may read
// past the last panel.
std::vector<size_t> SlotChannels(const BlockPlan& plan) {
  std::vector<size_t> channels;
  for (const auto& [first, elements] : plan.blocking.spans) {
    for (int64_t lane = 0; lane < RoundUp(elements, plan.setup.lanes()); ++lane) {
      channels.push_back(lane < elements ? (first + lane) % plan.layer.output_channels : 0);
    }
  }
  channels.resize(channels.size() + kMaxLanes);
  return channels;
}

// A depthwise word holds one channel of neighbouring pixels, so its terms are numbered by pixel.
// This is the step in that number from row to row. It leaves a gap, so that no word spans two rows.
int64_t DepthwiseRowTerms(const BlockPlan& plan) {
  return plan.staging.pixels_per_row() + TermsOf(plan.setup.words);
}

int64_t FirstTerm(const BlockPlan& plan, int64_t pixel, int64_t channel) {
  if (!plan.is_depthwise())
    return pixel * plan.layer.input_channels + plan.layer.FirstInputOf(channel);
  const int64_t width = plan.staging.pixels_per_row();
  return pixel / width * DepthwiseRowTerms(plan) + pixel % width;
}

int64_t LocateWord(const BlockPlan& plan, Blocking::Span span, int64_t term) {
  if (!plan.is_depthwise()) return term * TermBytes(plan.setup.words);
  const int64_t row = term / DepthwiseRowTerms(plan);
  const int64_t pixel = row * plan.staging.pixels_per_row() + term % DepthwiseRowTerms(plan);
  return pixel * plan.PixelBytes() + span.first % plan.layer.input_channels * kWordBytes;
}

std::vector<Run> ListRuns(const BlockPlan& plan, const CenteredWeights& weights,
                          std::span<const Tap> row_taps, Blocking::Span span) {
  const Layer& layer = plan.layer;
  std::vector<Run> runs;
  for (int64_t lane = 0; lane < span.elements; ++lane) {
    const int64_t column = (span.first + lane) / layer.output_channels;
    const int64_t channel = (span.first + lane) % layer.output_channels;
    for (const Tap& column_tap : layer.columns.TapsOf(column % layer.columns.stride())) {
      for (const Tap& row_tap : row_taps) {
        const int64_t pixel =
            plan.staging.Locate(row_tap, column_tap) + column / layer.columns.stride();
        runs.push_back(
            {lane, FirstTerm(plan, pixel, channel), weights.Of(row_tap, column_tap, channel)});
      }
    }
  }
  return runs;
}

std::vector<Panel> PackPhase(const BlockPlan& plan, const CenteredWeights& weights,
                             std::span<const Tap> row_taps) {
  std::vector<Panel> panels;
  int64_t slot = 0;
  for (const Blocking::Span& span : plan.blocking.spans) {
    const auto locate = [&](int64_t term) { return LocateWord(plan, span, term); };
    const int64_t filters = DivideUp(span.elements, plan.setup.lanes());
    panels.push_back(
        Pack(plan.setup, plan.epilogue,
             {plan.blocking.use, filters, slot, ListRuns(plan, weights, row_taps, span), locate}));
    slot += filters * plan.setup.lanes();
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

double CyclesOfBlocks(const Setup& setup, const Layer& layer, const Blocking& blocking,
                      double product_cycles) {
  double cycles = product_cycles;
  for (const Blocking::Span& span : blocking.spans) {
    const auto vectors = static_cast<double>(DivideUp(span.elements, setup.lanes()));
    cycles += kPanelCycles + (kFinishCycles + kPlaceCycles) * vectors;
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
      layer(setup.geometry),
      blocking(std::move(chosen)),
      weight_bytes(std::ssize(weights.values) * blocking.positions * TermBytes(setup.words)),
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

int64_t BlockPlan::PixelBytes() const {
  return layer.input_channels * (is_depthwise() ? kWordBytes : TermBytes(setup.words));
}

const std::vector<Panel>& BlockPlan::PanelsOf(int64_t row_phase) const {
  const auto found = phases.find(row_phase);
  return found == phases.end() ? phase_without_taps : found->second;
}

}  // namespace qverify::kernels::internal::conv
