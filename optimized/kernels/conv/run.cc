// The loops of a run, from the outside in: bands, row phases, panels, strips.
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "optimized/kernels/conv/plan.h"

namespace qverify::kernels::internal::conv {
namespace {

constexpr size_t kPanelLanes = kMaxPanelVectors * kMaxLanes;

// The parts of the scratch. Each starts on a cache line.
struct Workspace {
  // Calls `place(pointer, count)` for each.
  template <class Place>
  void LayOut(const Plan& plan, const Place& place) {
    const auto blocks = static_cast<size_t>(plan.band.size());
    const size_t strip = kStripVectors * static_cast<size_t>(plan.routines.machine.lanes);
    const size_t output_bytes =
        blocks * static_cast<size_t>(plan.blocking.elements) * Bytes(plan.epilogue.dtype);
    place(sums, strip);
    place(totals, plan.single_pass ? 0 : strip + kMaxLanes);
    place(sources, blocks + kMaxTileBlocks);
    place(destinations, blocks);
    place(output, plan.channels_first_output ? output_bytes : 0);
    place(staged, plan.staging.bytes());
    place(expanded, plan.staging.expanded_bytes());
  }

  int32_t* sums = nullptr;
  int64_t* totals = nullptr;
  size_t* sources = nullptr;
  Destination* destinations = nullptr;
  std::byte* output = nullptr;
  uint8_t* staged = nullptr;
  uint8_t* expanded = nullptr;
};

template <class T>
size_t PaddedBytes(size_t count) {
  return (count * sizeof(T) + kCacheLine - 1) / kCacheLine * kCacheLine;
}

template <size_t kBytes>
void TransposeElements(const Transposition& copy) {
  for (size_t column = 0; column < copy.columns; ++column) {
    for (size_t row = 0; row < copy.rows; ++row) {
      std::memcpy(copy.to + (column * copy.to_pitch + row) * kBytes,
                  copy.from + (row * copy.from_pitch + column) * kBytes, kBytes);
    }
  }
}

class Runner {
 public:
  Runner(const Plan& plan, const std::byte* x, std::byte* y, std::span<std::byte> scratch)
      : plan_(plan),
        layer_(plan.layer),
        code_bytes_(static_cast<int64_t>(Bytes(plan.epilogue.dtype))),
        x_(x),
        y_(y) {
    void* aligned = scratch.data();
    size_t room = scratch.size();
    auto* next = static_cast<std::byte*>(std::align(kCacheLine, 1, aligned, room));
    memory_.LayOut(plan, [&]<class T>(T*& part, size_t count) {
      part = reinterpret_cast<T*>(next);
      next += PaddedBytes<T>(count);
    });
  }

  void RunBand(const Band& band) {
    StageBand(layer_, plan_.staging, plan_.routines, band, x_, memory_.staged, memory_.expanded);
    for (int64_t phase = 0; phase < layer_.rows.phases(); ++phase) {
      const int64_t rows = std::min(band.shape.rows, layer_.rows.Positions(phase) - band.first_row);
      if (rows <= 0) return;
      Band part = band;
      part.shape.rows = rows;
      RunPhase(part, phase);
    }
  }

 private:
  int64_t FirstOutputColumn(const Band& band) const {
    return band.first_column * layer_.columns.stride();
  }

  int64_t OutputColumns(const Band& band) const {
    const int64_t most = band.shape.blocks * plan_.blocking.positions * layer_.columns.stride();
    return std::min(most, layer_.columns.output() - FirstOutputColumn(band));
  }

  void RunPhase(const Band& band, int64_t phase) {
    ListBlocks(band.shape, OutputColumns(band) * layer_.output_channels);
    const int64_t first_row = band.first_row * layer_.rows.stride() + phase;
    const int64_t first_pixel =
        (band.first_image * layer_.rows.output() + first_row) * layer_.columns.output() +
        FirstOutputColumn(band);
    std::byte* const out = plan_.channels_first_output
                               ? memory_.output
                               : y_ + first_pixel * layer_.output_channels * code_bytes_;
    const RowPhase& row_phase = plan_.Phase(phase);
    for (size_t panel = 0; panel < plan_.blocking.panels.size(); ++panel) {
      RunPanel(row_phase, panel, static_cast<size_t>(band.shape.size()), out);
    }
    if (plan_.channels_first_output) TransposeOutput(band, first_row);
  }

  // Lists where each block reads and writes, so that tiles may span rows and images. The lists are
  // relative to the band, and most bands are alike.
  void ListBlocks(const BandShape& shape, int64_t row_elements) {
    if (shape == listed_shape_ && row_elements == listed_row_elements_) return;
    listed_shape_ = shape;
    listed_row_elements_ = row_elements;

    const Staging& staging = plan_.staging;
    const int64_t inputs = staging.block_positions * staging.channels;
    const int64_t elements = plan_.blocking.elements;
    const int64_t output_row = layer_.columns.output() * layer_.output_channels;
    size_t index = 0;
    for (int64_t image = 0; image < shape.images; ++image) {
      for (int64_t row = 0; row < shape.rows; ++row) {
        const int64_t source = image * staging.image_bytes + row * staging.row_bytes;
        const int64_t destination =
            plan_.channels_first_output
                ? (image * shape.rows + row) * row_elements
                : (image * layer_.rows.output() + row * layer_.rows.stride()) * output_row;
        for (int64_t block = 0; block < shape.blocks; ++block, ++index) {
          memory_.sources[index] =
              static_cast<size_t>((source + block * inputs) * staging.expansion);
          memory_.destinations[index] = {destination + block * elements,
                                         std::min(elements, row_elements - block * elements)};
        }
      }
    }
    std::fill_n(memory_.sources + index, kMaxTileBlocks, 0);
  }

  void RunPanel(const RowPhase& phase, size_t panel_index, size_t blocks, std::byte* out) const {
    const Panel& panel = plan_.blocking.panels[panel_index];
    const std::span<const Pass> passes = phase.program.PassesOf(panel_index);
    const size_t strip_blocks = kStripVectors / static_cast<size_t>(panel.vectors);
    const bool prefetches =
        !plan_.channels_first_output && panel.elements * code_bytes_ >= int64_t{kCacheLine};
    for (size_t first = 0; first < blocks; first += strip_blocks) {
      const size_t count = std::min(strip_blocks, blocks - first);
      const Strip strip = {panel, {memory_.destinations + first, count}, out};
      if (prefetches) PrefetchOutput(strip);
      if (plan_.single_pass) {
        Multiply(strip, phase.program, passes.front(), 0, phase.wrapped_start.data() + panel.slot);
        plan_.routines.finish(plan_.epilogue, strip, memory_.sums);
      } else {
        AddUpPasses(strip, phase, passes);
        FinishTotals(strip);
      }
    }
  }

  // The lines then arrive while the products are summed. Narrower panels share their lines, and
  // do not repay this.
  void PrefetchOutput(const Strip& strip) const {
    for (const Destination& block : strip.blocks) {
      const int64_t last = std::min(strip.panel.first + strip.panel.elements, block.elements) - 1;
      hwy::Prefetch(strip.out + (block.offset + last) * code_bytes_);
    }
  }

  size_t LanesOf(const Strip& strip) const {
    return static_cast<size_t>(strip.panel.vectors * plan_.routines.machine.lanes);
  }

  void Multiply(const Strip& strip, const RowProgram& program, const Pass& pass, int64_t plane,
                const int32_t* start) const {
    const bool lanewise = plan_.blocking.lanewise;
    const uint8_t* const staged = lanewise ? memory_.expanded : memory_.staged;
    const auto multiply =
        lanewise ? plan_.routines.multiply_lanewise
                 : plan_.routines.multiply[static_cast<size_t>(strip.panel.vectors - 1)];
    multiply({.staged = staged + plane * plan_.staging.plane_bytes * plan_.staging.expansion,
              .sources = memory_.sources + (strip.blocks.data() - memory_.destinations),
              .blocks = strip.blocks.size(),
              .quad_offsets = std::span(program.quad_offsets).subspan(pass.first_step, pass.steps),
              .weights = program.weights.data() + pass.first_weight,
              .start = start,
              .sums = memory_.sums});
  }

  void AddUpPasses(const Strip& strip, const RowPhase& phase, std::span<const Pass> passes) const {
    static constexpr std::array<int32_t, kPanelLanes> kZeros{};
    const size_t lanes = LanesOf(strip);
    for (size_t block = 0; block < strip.blocks.size(); ++block) {
      std::copy_n(phase.start.data() + strip.panel.slot, lanes, memory_.totals + block * lanes);
    }
    for (const Pass& pass : passes) {
      for (int plane = 0; plane < plan_.staging.planes; ++plane) {
        Multiply(strip, phase.program, pass, plane, kZeros.data());
        plan_.routines.add_shifted(memory_.sums, pass.shift + 8 * plane,
                                   strip.blocks.size() * lanes, memory_.totals);
      }
    }
  }

  void FinishTotals(const Strip& strip) const {
    const Epilogue& epilogue = plan_.epilogue;
    const size_t lanes = LanesOf(strip);
    const int64_t* totals = memory_.totals;
    if (epilogue.finish != Finish::kGeneral) {
      std::transform(totals, totals + strip.blocks.size() * lanes, memory_.sums,
                     [](int64_t total) { return static_cast<int32_t>(total); });
      plan_.routines.finish(epilogue, strip, memory_.sums);
      return;
    }
    const RequantizeLanes constants = epilogue.GeneralLanes(static_cast<size_t>(strip.panel.slot));
    std::array<int64_t, kPanelLanes> codes{};
    for (const Destination& block : strip.blocks) {
      const int64_t elements = std::min(strip.panel.elements, block.elements - strip.panel.first);
      if (elements > 0) {
        const auto count = static_cast<size_t>(elements);
        std::byte* const out = strip.out + (block.offset + strip.panel.first) * code_bytes_;
        plan_.wide_stages->requantize(epilogue.arithmetic, constants, epilogue.range, totals, count,
                                      codes.data());
        plan_.wide_stages->narrow_codes(codes.data(), count, epilogue.dtype, out);
      }
      totals += lanes;
    }
  }

  void TransposeOutput(const Band& band, int64_t first_row) const {
    const int64_t area = layer_.rows.output() * layer_.columns.output();
    const auto channels = static_cast<size_t>(layer_.output_channels);
    Transposition copy = {.from = memory_.output,
                          .from_pitch = channels,
                          .to_pitch = static_cast<size_t>(area),
                          .rows = static_cast<size_t>(OutputColumns(band)),
                          .columns = channels};
    for (int64_t image = band.first_image; image < band.first_image + band.shape.images; ++image) {
      for (int64_t row = 0; row < band.shape.rows; ++row) {
        const int64_t pixel = (first_row + row * layer_.rows.stride()) * layer_.columns.output() +
                              FirstOutputColumn(band);
        copy.to = y_ + (image * layer_.output_channels * area + pixel) * code_bytes_;
        Transpose(copy);
        copy.from += copy.rows * channels * static_cast<size_t>(code_bytes_);
      }
    }
  }

  void Transpose(const Transposition& copy) const {
    if (code_bytes_ == 1) plan_.routines.transpose_bytes(copy, 0);
    if (code_bytes_ == 2) TransposeElements<2>(copy);
    if (code_bytes_ == 4) TransposeElements<4>(copy);
    if (code_bytes_ == 8) TransposeElements<8>(copy);
  }

  const Plan& plan_;
  const Layer& layer_;
  int64_t code_bytes_;
  const std::byte* x_;
  std::byte* y_;
  Workspace memory_;
  BandShape listed_shape_;
  int64_t listed_row_elements_ = 0;
};

}  // namespace

size_t ScratchBytes(const Plan& plan) {
  size_t bytes = kCacheLine - 1;
  Workspace().LayOut(plan, [&]<class T>(T*&, size_t count) { bytes += PaddedBytes<T>(count); });
  return bytes;
}

void Run(const Plan& plan, const std::byte* x, std::byte* y, std::span<std::byte> scratch) {
  const int64_t images = plan.layer.batch;
  const int64_t rows = plan.layer.rows.Positions();
  const int64_t positions = plan.blocking.positions;
  const int64_t blocks = DivideUp(plan.layer.columns.Positions(), positions);
  const BandShape& most = plan.band;

  Runner runner(plan, x, y, scratch);
  for (int64_t image = 0; image < images; image += most.images) {
    for (int64_t row = 0; row < rows; row += most.rows) {
      for (int64_t block = 0; block < blocks; block += most.blocks) {
        const BandShape shape = {std::min(most.images, images - image),
                                 std::min(most.rows, rows - row),
                                 std::min(most.blocks, blocks - block)};
        runner.RunBand({image, row, block * positions, shape});
      }
    }
  }
}

}  // namespace qverify::kernels::internal::conv
