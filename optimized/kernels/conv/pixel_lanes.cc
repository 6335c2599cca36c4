#include "optimized/kernels/conv/pixel_lanes.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace qverify::kernels::internal::conv {
namespace {

// A layer beyond these limits is left to the channel lanes: it has channels enough to fill them,
// and its planes would not fit the cache.
constexpr int64_t kMostPositionBytes = 1024;
constexpr int64_t kMostPixelWords = 256;
constexpr int64_t kMostTaps = 1024;

constexpr int64_t kSquareWords = 4;

ConvGeometry FromUncroppedStart(ConvGeometry geometry) {
  for (ConvAxis* axis : {&geometry.height, &geometry.width}) {
    axis->pad_begin -= axis->pad_begin % axis->stride;
  }
  return geometry;
}

bool Suits(const Setup& setup) {
  const ConvGeometry& geometry = setup.geometry;
  const ConvAxis& h = geometry.height;
  const ConvAxis& w = geometry.width;
  if (setup.direction == Direction::kForward && h.stride * w.stride > 1) return false;
  return h.stride * w.stride <= kMostPositionBytes / setup.code_bytes / geometry.output_channels &&
         geometry.input_channels <= kMostPixelWords * TermsOf(setup.words) &&
         h.kernel * w.kernel <= kMostTaps;
}

// Calls action(row tap, column tap, channel) for each tap of one output of a position.
template <class Action>
void ForEachTap(const PixelShape& shape, int64_t output, const Action& action) {
  const Layer& layer = shape.layer;
  const int64_t column_phase = output % shape.row_outputs() / layer.output_channels;
  for (const Tap& row : layer.rows.TapsOf(output / shape.row_outputs())) {
    for (const Tap& column : layer.columns.TapsOf(column_phase)) {
      action(row, column, output % layer.output_channels);
    }
  }
}

// Terms are numbered as if each pixel had all its planes' words side by side.
int64_t FirstTerm(const PixelShape& shape, Words words, const Tap& row, const Tap& column,
                  int64_t channel) {
  return shape.staging.Locate(row, column) * shape.planes * TermsOf(words) +
         shape.layer.FirstInputOf(channel);
}

// Cuts each run of `unit` outputs into the fewest panels, as evenly as it can.
std::vector<int64_t> CutOutputs(int64_t outputs, int64_t unit) {
  const int64_t panels = DivideUp(unit, kMostPixelFilters);
  std::vector<int64_t> filters;
  filters.reserve(outputs / unit * panels);
  for (int64_t panel = 0; panel < outputs / unit * panels; ++panel) {
    filters.push_back((unit + panel % panels) / panels);
  }
  return filters;
}

// The cycles that the products of one block take.
double ProductCycles(const PixelShape& shape, Words words, const std::vector<int64_t>& filters) {
  double cycles = 0;
  int64_t output = 0;
  for (const int64_t count : filters) {
    std::vector<Interval> intervals;
    for (const int64_t end = output + count; output < end; ++output) {
      ForEachTap(shape, output, [&](const Tap& row, const Tap& column, int64_t channel) {
        const int64_t first = FirstTerm(shape, words, row, column, channel);
        intervals.push_back({first, first + shape.layer.group_inputs});
      });
    }
    // Most vectors of data straddle two cache lines, so it takes three filters to hide their loads.
    const double step = kProductCycles * (std::max(static_cast<double>(count), 2.5) + 0.3);
    cycles +=
        1 + step * static_cast<double>(CoverWithWords(intervals, words, LaneUse::kPixels).size());
  }
  return cycles;
}

// The cycles of everything else, for one block.
double OtherCycles(const Setup& setup, const PixelShape& shape) {
  const auto lines = [&](int64_t bytes) { return static_cast<double>(bytes * shape.lanes) / 16; };
  const double staged_rows = static_cast<double>(shape.staging.rows_per_image()) /
                             static_cast<double>(shape.bands.largest().rows);
  const double staging = staged_rows * lines(shape.planes * kWordBytes) * 2.5 * kShuffleCycles;

  const int64_t interleaved =
      setup.channels_first_output ? shape.layer.columns.phases() : shape.row_outputs();
  const auto side = std::bit_ceil(static_cast<size_t>(std::min<int64_t>(interleaved, 16)));
  const int64_t padded = RoundUp(interleaved, static_cast<int64_t>(side));
  const double rounds = 1 + static_cast<double>(std::bit_width(side));
  const double output =
      lines(shape.outputs() / interleaved * padded * setup.code_bytes) * rounds * kShuffleCycles;
  return staging + output + kFinishCycles * static_cast<double>(shape.outputs());
}

}  // namespace

PixelShape::PixelShape(const Setup& setup)
    : spare_rows(setup.geometry.height.pad_begin % setup.geometry.height.stride),
      spare_columns(setup.geometry.width.pad_begin % setup.geometry.width.stride),
      layer(FromUncroppedStart(setup.geometry), setup.direction),
      lanes(setup.lanes()),
      planes(RoundUp(DivideUp(layer.input_channels, TermsOf(setup.words)), kSquareWords)),
      bands(layer,
            {.pixel_bytes = planes * kWordBytes + (outputs() + row_outputs()) * setup.code_bytes}),
      staging(setup, layer, bands.largest()) {}

int64_t PixelShape::CountBlocks(const BandShape& band) const {
  const int64_t positions = (band.rows - 1) * staging.pixels_per_row() + band.columns;
  return RoundUp(DivideUp(positions, lanes), kPackedVectors);
}

PixelPlan::PixelPlan(const Setup& setup, const CenteredWeights& weights,
                     const std::vector<int64_t>& filters)
    : PixelShape(setup), setup(setup), epilogue(setup.epilogue) {
  // An odd number of cache lines, so that the planes do not all fall into the same sets.
  const int64_t words =
      staging.rows_per_image() * staging.pixels_per_row() + int64_t{kPackedVectors} * lanes;
  plane_bytes = (DivideUp(words * kWordBytes, kCacheLine) | 1) * kCacheLine;

  std::vector<size_t> channels(outputs() * lanes + kMaxLanes);
  for (size_t slot = 0; slot < channels.size(); ++slot)
    channels[slot] = slot / lanes % layer.output_channels;
  epilogue.Spread(channels);

  const auto locate = [&](int64_t term) {
    const int64_t word = term / TermsOf(setup.words);
    return word % planes * plane_bytes + word / planes * kWordBytes;
  };
  int64_t output = 0;
  for (const int64_t count : filters) {
    PanelSpec spec = {LaneUse::kPixels, count, output * lanes, {}, locate};
    for (int64_t filter = 0; filter < count; ++filter, ++output) {
      ForEachTap(*this, output, [&](const Tap& row, const Tap& column, int64_t channel) {
        spec.runs.push_back({filter, FirstTerm(*this, setup.words, row, column, channel),
                             weights.Of(row, column, channel)});
      });
    }
    panels.push_back(Pack(setup, epilogue, spec));
  }
}

std::optional<Proposal> ProposePixelLanes(const Setup& setup) {
  if (!Suits(setup)) return std::nullopt;
  const PixelShape shape(setup);
  // A panel that spans several phases or groups multiplies by 0 where their inputs differ.
  std::vector<int64_t> best;
  double best_cycles = std::numeric_limits<double>::infinity();
  for (const int64_t unit : {shape.outputs(), shape.row_outputs(), shape.layer.output_channels,
                             shape.layer.group_outputs}) {
    const std::vector<int64_t> filters = CutOutputs(shape.outputs(), unit);
    const double cycles = ProductCycles(shape, setup.words, filters);
    if (cycles >= best_cycles) continue;
    best = filters;
    best_cycles = cycles;
  }
  const BandShape& band = shape.bands.largest();
  const double bands = static_cast<double>(shape.layer.batch * shape.layer.rows.Positions() *
                                           shape.layer.columns.Positions()) /
                       static_cast<double>(band.size());
  const double blocks = bands * static_cast<double>(shape.CountBlocks(band));
  const auto pack = [best](const Setup& kept, const CenteredWeights& weights) {
    return PackPixels(kept, weights, best);
  };
  return Proposal{"pixel lanes", blocks * (best_cycles + OtherCycles(setup, shape)), setup.words,
                  pack};
}

}  // namespace qverify::kernels::internal::conv
