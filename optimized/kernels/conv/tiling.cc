#include "optimized/kernels/conv/tiling.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace qverify::kernels::internal::conv {
namespace {

constexpr int64_t kMaxBlockPositions = 16;
// A block of more vectors than this fills its lanes well enough, so it is not made longer.
constexpr int64_t kMaxBlockVectors = 16;

// Estimates for each block, beside its products.
constexpr double kPanelCycles = 1;
constexpr double kVectorCycles = 5;  // Bias, requantization and the store.
constexpr double kPartialStoreCycles = 1;

// A band sweeps all the weights once. Small weights allow a band that stays in the first cache;
// large ones need many blocks to pay for their sweep, from the second.
constexpr int64_t kSmallBandBytes = 32 << 10;
constexpr int64_t kLargeBandBytes = 256 << 10;

// Cuts each run of `unit` elements into panels of at most `vectors`.
Blocking Cut(const Layer& layer, int64_t lanes, int64_t positions, int64_t unit, int64_t vectors) {
  const int64_t columns = std::min(positions * layer.columns.stride(), layer.columns.output());
  Blocking blocking = {.positions = positions, .elements = columns * layer.output_channels};
  for (int64_t first = 0; first < blocking.elements;) {
    const int64_t unit_end = std::min(first - first % unit + unit, blocking.elements);
    const int64_t elements = std::min(vectors * lanes, unit_end - first);
    const Panel panel = {first, elements, DivideUp(elements, lanes), blocking.slots};
    blocking.panels.push_back(panel);
    blocking.slots += panel.vectors * lanes;
    first += elements;
  }
  return blocking;
}

// How many quads a panel reads from one input row.
int64_t CountQuads(const Layer& layer, const Panel& panel, std::vector<Interval>& intervals) {
  intervals.clear();
  const int64_t channels = layer.output_channels;
  const int64_t last = panel.first + panel.elements - 1;
  for (int64_t column = panel.first / channels; column <= last / channels; ++column) {
    const int64_t first_group =
        layer.GroupOf(std::max<int64_t>(panel.first - column * channels, 0));
    const int64_t last_group = layer.GroupOf(std::min(last - column * channels, channels - 1));
    for (const Tap& tap : layer.columns.TapsOf(column % layer.columns.stride())) {
      const int64_t pixel = (column / layer.columns.stride() + tap.offset) * layer.input_channels;
      intervals.push_back({pixel + first_group * layer.group_inputs,
                           pixel + (last_group + 1) * layer.group_inputs});
    }
  }
  return std::ssize(CoverWithQuads(intervals));
}

// The cycles of one output row.
double EstimateCycles(const Layer& layer, const Machine& machine, const Blocking& blocking) {
  const double row_taps =
      static_cast<double>(layer.rows.taps().size()) / static_cast<double>(layer.rows.phases());
  std::vector<Interval> intervals;
  double cycles = 0;
  for (const Panel& panel : blocking.panels) {
    const double quads = row_taps * static_cast<double>(CountQuads(layer, panel, intervals));
    cycles += quads * machine.quad_cycles[static_cast<size_t>(panel.vectors - 1)];
    cycles += kPanelCycles + kVectorCycles * static_cast<double>(panel.vectors);
    if (panel.elements % machine.lanes != 0) cycles += kPartialStoreCycles;
  }
  return cycles * static_cast<double>(DivideUp(layer.columns.Positions(), blocking.positions));
}

// Panels may run through the whole block, or start afresh at each pixel or at each group, so that
// their lanes share more input. A unit far shorter than a vector would leave most lanes idle.
std::vector<int64_t> CuttingUnits(const Layer& layer, int64_t lanes, int64_t positions) {
  std::vector<int64_t> units = {layer.columns.output() * layer.output_channels};
  if (positions > 1) return units;  // Finer units would only repeat the panels of one position.
  for (const int64_t unit : {layer.output_channels, layer.group_outputs}) {
    if (unit != units.back() && 4 * unit >= lanes) units.push_back(unit);
  }
  return units;
}

// The largest count from `least` to `most` that fits, or else `least`; then lowered so that it
// cuts `most` into equal parts.
template <class Fits>
int64_t LargestEvenPart(int64_t least, int64_t most, const Fits& fits) {
  int64_t low = std::min(least, most);
  for (int64_t high = most; low < high;) {
    const int64_t middle = high - (high - low) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return DivideUp(most, DivideUp(most, low));
}

}  // namespace

Layer::Layer(const ConvGeometry& geometry)
    : batch(geometry.batch),
      input_channels(geometry.input_channels),
      output_channels(geometry.output_channels),
      group_inputs(input_channels / geometry.groups),
      group_outputs(output_channels / geometry.groups),
      rows(geometry.height),
      columns(geometry.width) {}

std::vector<int64_t> CoverWithQuads(std::vector<Interval>& intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<int64_t> quads;
  int64_t covered = std::numeric_limits<int64_t>::min();
  for (const Interval& interval : intervals) {
    for (covered = std::max(covered, interval.begin); covered < interval.end; covered += kQuad) {
      quads.push_back(covered);
    }
  }
  return quads;
}

Blocking ChooseBlocking(const Layer& layer, const Machine& machine) {
  const bool is_depthwise = layer.group_inputs == 1 && layer.group_outputs == 1;
  if (is_depthwise && 4 * layer.output_channels >= 3 * machine.lanes) {
    Blocking blocking = Cut(layer, machine.lanes, 1, layer.output_channels, 1);
    blocking.lanewise = true;
    return blocking;
  }

  const int64_t position_elements = layer.columns.phases() * layer.output_channels;
  const int64_t most_positions =
      std::clamp<int64_t>(kMaxBlockVectors * machine.lanes / position_elements, 1,
                          std::min(kMaxBlockPositions, layer.columns.Positions()));
  Blocking best;
  double best_cycles = std::numeric_limits<double>::infinity();
  for (int64_t positions = 1; positions <= most_positions; ++positions) {
    const int64_t most_vectors =
        std::min(kMaxPanelVectors, DivideUp(positions * position_elements, machine.lanes));
    for (const int64_t unit : CuttingUnits(layer, machine.lanes, positions)) {
      for (int64_t vectors = most_vectors; vectors >= 1; --vectors) {
        Blocking blocking = Cut(layer, machine.lanes, positions, unit, vectors);
        const double cycles = EstimateCycles(layer, machine, blocking);
        // A longer block has more weights, so it must gain something to be worth them.
        const double margin = positions > best.positions ? 0.97 : 1;
        if (cycles >= best_cycles * margin) continue;
        best = std::move(blocking);
        best_cycles = cycles;
      }
    }
  }
  return best;
}

BandShape ChooseBand(const Layer& layer, const Blocking& blocking, int64_t input_bytes,
                     int64_t block_bytes) {
  const int64_t weights = std::ssize(layer.rows.taps()) * std::ssize(layer.columns.taps()) *
                          layer.group_inputs * layer.output_channels * blocking.positions;
  const auto budget =
      static_cast<double>(std::clamp(2 * weights, kSmallBandBytes, kLargeBandBytes));
  // In floating point, since the windows of a whole dilated image can overflow any integer.
  const auto fits = [&](const BandShape& band) {
    const Window rows(layer.rows, band.rows);
    const Window columns(layer.columns, band.blocks * blocking.positions);
    const double staged = static_cast<double>(band.images * rows.length()) *
                          static_cast<double>(columns.length()) *
                          static_cast<double>(layer.input_channels * input_bytes);
    return staged + static_cast<double>(band.size() * block_bytes) <= budget;
  };

  const BandShape whole = {layer.batch, layer.rows.Positions(),
                           DivideUp(layer.columns.Positions(), blocking.positions)};
  BandShape band = whole;
  const auto shrink = [&](int64_t BandShape::* extent, int64_t least) {
    if (fits(band)) return;
    band.*extent = LargestEvenPart(least, whole.*extent, [&](int64_t count) {
      BandShape trial = band;
      trial.*extent = count;
      return fits(trial);
    });
  };
  // Rows are cut short before a band gets so flat that it stages little but its halo.
  shrink(&BandShape::images, 1);
  shrink(&BandShape::rows, std::ssize(layer.rows.taps()) > layer.rows.phases() ? 4 : 1);
  shrink(&BandShape::blocks, 8);
  shrink(&BandShape::rows, 1);
  shrink(&BandShape::blocks, 1);
  return band;
}

}  // namespace qverify::kernels::internal::conv
