#include "optimized/kernels/conv/packing.h"

#include <algorithm>
#include <numeric>

namespace qverify::kernels::internal::conv {
namespace {

// A step adds less than 4 * 256 * 128 = 2^17 to a lane, so this many stay within int32.
constexpr size_t kMaxPassSteps = size_t{1} << 14;
// A difference of 16-bit values has up to three signed digits.
constexpr int kDigits = 3;

// What one tap contributes to one lane: weights for consecutive staged bytes. In a lanewise panel
// it is a single weight, and offsets count pixels.
struct Run {
  int64_t lane = 0;
  int64_t offset = 0;
  std::span<const int32_t> weights;
};

// The weights of a panel before they are cut down to int8.
struct PanelWeights {
  std::span<int32_t> Of(size_t quad) { return std::span(values).subspan(quad * width, width); }

  size_t width = 0;  // 4 for each lane.
  std::vector<int64_t> quads;
  std::vector<int32_t> values;  // [quad][lane][byte of the quad].
};

std::vector<Run> ListRuns(const Layer& layer, const Staging& staging,
                          const CenteredWeights& weights, std::span<const Tap> row_taps,
                          const Panel& panel, bool lanewise) {
  std::vector<Run> runs;
  for (int64_t lane = 0; lane < panel.elements; ++lane) {
    const int64_t column = (panel.first + lane) / layer.output_channels;
    const int64_t channel = (panel.first + lane) % layer.output_channels;
    const int64_t position = column / layer.columns.stride();
    const int64_t first_input = layer.GroupOf(channel) * layer.group_inputs;
    for (const Tap& column_tap : layer.columns.TapsOf(column % layer.columns.stride())) {
      for (const Tap& row_tap : row_taps) {
        const int64_t pixel = staging.rows.Locate(row_tap) * staging.columns.length() +
                              staging.columns.Locate(column_tap) + position;
        const int64_t offset = lanewise ? pixel : pixel * staging.channels + first_input;
        runs.push_back({lane, offset, weights.Of(row_tap, column_tap, channel)});
      }
    }
  }
  return runs;
}

PanelWeights Spread(const std::vector<Run>& runs, int64_t panel_lanes) {
  std::vector<Interval> intervals;
  intervals.reserve(runs.size());
  for (const Run& run : runs)
    intervals.push_back({run.offset, run.offset + std::ssize(run.weights)});

  PanelWeights spread = {static_cast<size_t>(panel_lanes * kQuad), CoverWithQuads(intervals)};
  spread.values.resize(spread.quads.size() * spread.width);
  for (const Run& run : runs) {
    // The quads that cover a run follow one another without a gap.
    const auto after = std::ranges::upper_bound(spread.quads, run.offset);
    const auto first_quad = static_cast<size_t>(after - spread.quads.begin() - 1);
    int32_t* const lane = spread.Of(first_quad).data() + run.lane * kQuad;
    auto byte = static_cast<size_t>(run.offset - spread.quads[first_quad]);
    for (const int32_t weight : run.weights) {
      lane[byte / kQuad * spread.width + byte % kQuad] = weight;
      ++byte;
    }
  }
  return spread;
}

// Each of these removes an int8 from `weight`, and returns it.
int8_t TakeMost(int32_t& weight) {
  const int32_t most = std::clamp(weight, -128, 127);
  weight -= most;
  return static_cast<int8_t>(most);
}

int8_t TakeDigit(int32_t& weight) {
  const auto digit = static_cast<int8_t>(weight);
  weight = (weight - digit) / 256;
  return digit;
}

void BeginPass(int shift, RowProgram& program) {
  program.passes.push_back({program.quad_offsets.size(), 0, program.weights.size(), shift});
}

// Appends a step with a part of each weight of one quad. Says false, and appends nothing, if all
// those parts are 0.
template <class Take>
bool AppendStep(PanelWeights& spread, size_t quad, const Take& take, RowProgram& program) {
  const size_t start = program.weights.size();
  program.weights.resize(start + spread.width);
  const std::span<int8_t> parts = std::span(program.weights).subspan(start);
  std::ranges::transform(spread.Of(quad), parts.begin(), take);
  if (std::ranges::all_of(parts, [](int8_t part) { return part == 0; })) {
    program.weights.resize(start);
    return false;
  }
  program.quad_offsets.push_back(static_cast<size_t>(spread.quads[quad]));
  ++program.passes.back().steps;
  return true;
}

// Makes room for one more step.
void SplitLongPass(RowProgram& program) {
  const Pass pass = program.passes.back();
  if (pass.steps == kMaxPassSteps) BeginPass(pass.shift, program);
}

void AppendByRepeating(PanelWeights& spread, bool single_pass, RowProgram& program) {
  BeginPass(0, program);
  for (size_t quad = 0; quad < spread.quads.size(); ++quad) {
    bool more = true;
    while (more) {
      if (!single_pass) SplitLongPass(program);
      more = AppendStep(spread, quad, TakeMost, program);
    }
  }
}

void AppendByDigits(PanelWeights& spread, RowProgram& program) {
  for (int digit = 0; digit < kDigits; ++digit) {
    BeginPass(8 * digit, program);
    for (size_t quad = 0; quad < spread.quads.size(); ++quad) {
      SplitLongPass(program);
      AppendStep(spread, quad, TakeDigit, program);
    }
    if (program.passes.back().steps == 0) program.passes.pop_back();
  }
}

}  // namespace

RowProgram Pack(const Layer& layer, const Blocking& blocking, const Staging& staging,
                const CenteredWeights& weights, std::span<const Tap> row_taps, int64_t lanes,
                bool single_pass) {
  RowProgram program;
  program.weight_sums.resize(static_cast<size_t>(blocking.slots));
  for (const Panel& panel : blocking.panels) {
    const std::vector<Run> runs =
        ListRuns(layer, staging, weights, row_taps, panel, blocking.lanewise);
    for (const Run& run : runs) {
      int64_t& sum = program.weight_sums[static_cast<size_t>(panel.slot + run.lane)];
      sum = std::accumulate(run.weights.begin(), run.weights.end(), sum);
    }
    program.first_pass.push_back(program.passes.size());
    PanelWeights spread = Spread(runs, panel.vectors * lanes);
    if (blocking.lanewise) {
      const int64_t first_channel = panel.first % staging.channels;
      for (int64_t& quad : spread.quads) quad = (quad * staging.channels + first_channel) * kQuad;
    }
    if (weights.peak <= kLargestRepeatedWeight) {
      AppendByRepeating(spread, single_pass, program);
    } else {
      AppendByDigits(spread, program);
    }
  }
  program.first_pass.push_back(program.passes.size());
  program.weights.shrink_to_fit();
  return program;
}

}  // namespace qverify::kernels::internal::conv
