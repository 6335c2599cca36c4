// The loops of a BlockPlan, from the outside in: bands, row phases, panels and strips.
#include <hwy/cache_control.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "optimized/kernels/conv/block_plan.h"
#include "optimized/kernels/conv/place.h"
#include "optimized/kernels/conv/strip.h"

namespace qverify::kernels::internal::conv {
namespace {

// The weights of a row phase stay in the first cache if they are no larger.
constexpr int64_t kCachedWeightBytes = 16 << 10;

// From `begin` up to `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;
};

// A band can be shared out by its row phases and panels, but NCHW is transposed by whole phases.
int64_t PanelsPerPart(const BlockPlan& plan) {
  return plan.setup.channels_first_output ? std::ssize(plan.blocking.spans) : 1;
}

int64_t MostPartsOfBand(const BlockPlan& plan) {
  return plan.layer.rows.phases() * std::ssize(plan.blocking.spans) / PanelsPerPart(plan);
}

class Worker {
 public:
  Worker(const BlockPlan& plan, Images images, Scratch& scratch)
      : plan_(plan),
        setup_(plan.setup),
        layer_(plan.layer),
        images_(images),
        strip_runner_(plan.setup, plan.epilogue, scratch),
        vector_bytes_(setup_.lanes() * setup_.code_bytes) {
    const BandShape& band = plan.bands.largest();
    const int64_t blocks = band.size() / plan.blocking.positions;
    const int64_t rows = band.images * plan.staging.rows_per_image();
    // A last word or vector may reach past the data, where its weights are 0.
    constexpr int64_t kReach = kCacheLine * kWordBytes;
    const int64_t block_bytes = plan.blocking.elements * setup_.code_bytes;
    sources_ = scratch.Take<size_t>(blocks + int64_t{kMaxTileBlocks});
    destinations_ = scratch.Take<Destination>(blocks + int64_t{kMaxTileBlocks});
    codes_ = scratch.Take(int64_t{kMaxFilters} * MostStripBlocks(setup_) * vector_bytes_);
    untransposed_ = scratch.Take(setup_.channels_first_output ? blocks * block_bytes : 0);
    staged_ = scratch.Take(rows * plan.staging.row_bytes() + kReach);
  }

  void Run(size_t band_index) {
    const Band band = Stage(band_index);
    for (int64_t phase = 0, phases = layer_.rows.phases(); phase < phases; ++phase)
      RunPhase(band, phase, {0, std::ssize(plan_.blocking.spans)});
  }

  // Runs one of `parts` equal parts of a band's panels, counted through its row phases.
  void RunPart(size_t band_index, int64_t part, int64_t parts) {
    const Band band = Stage(band_index);
    const auto start_of = [&](int64_t index) {
      return index * MostPartsOfBand(plan_) / parts * PanelsPerPart(plan_);
    };
    const Range all = {start_of(part), start_of(part + 1)};
    const int64_t panels = std::ssize(plan_.blocking.spans);
    for (int64_t phase = all.begin / panels; phase * panels < all.end; ++phase) {
      RunPhase(band, phase,
               {std::max<int64_t>(all.begin - phase * panels, 0),
                std::min(all.end - phase * panels, panels)});
    }
  }

 private:
  Band Stage(size_t band_index) {
    const Band band = plan_.bands.At(band_index);
    if (std::exchange(staged_band_, band_index) == band_index) return band;
    const Staging& staging = plan_.staging;
    staging.ForEachRow(band, [&](const StagedRow& row) {
      staging.Fill(band, row, images_.x, staged_ + row.index * staging.row_bytes());
    });
    return band;
  }

  int64_t FirstOutputColumn(const Band& band) const {
    return band.first_column * layer_.columns.stride();
  }

  int64_t OutputColumns(const Band& band) const {
    return std::min(band.shape.columns * layer_.columns.stride(),
                    layer_.columns.output() - FirstOutputColumn(band));
  }

  int64_t OutputPixelBytes() const { return layer_.output_channels * setup_.code_bytes; }

  void RunPhase(Band band, int64_t phase, Range panels) {
    band.shape.rows = std::min(band.shape.rows, layer_.rows.Positions(phase) - band.first_row);
    if (band.shape.rows <= 0) return;
    ListBlocks(band.shape, OutputColumns(band) * OutputPixelBytes());
    const int64_t first_row = band.first_row * layer_.rows.stride() + phase;
    const int64_t first_pixel =
        (band.first_image * layer_.rows.output() + first_row) * layer_.columns.output() +
        FirstOutputColumn(band);
    std::byte* const out =
        setup_.channels_first_output ? untransposed_ : images_.y + first_pixel * OutputPixelBytes();

    // If the weights fit the cache, all panels run on one strip before the next, which writes the
    // output in order.
    const int64_t blocks = listed_blocks_;
    const bool is_cached = plan_.weight_bytes <= kCachedWeightBytes * layer_.rows.phases();
    const int64_t sweep = is_cached ? MostStripBlocks(setup_) : blocks;
    const std::vector<Panel>& packed = plan_.PanelsOf(phase);
    for (int64_t first = 0; first < blocks; first += sweep) {
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        RunPanel(packed[panel], plan_.blocking.spans[panel],
                 {first, std::min(first + sweep, blocks)}, out);
      }
    }
    if (setup_.channels_first_output) TransposeOutput(band, first_row);
  }

  // Lists where each block reads and writes, so that tiles may span rows and images. The lists are
  // relative to the band, and most bands are alike.
  void ListBlocks(const BandShape& shape, int64_t row_bytes) {
    if (shape == listed_shape_ && row_bytes == listed_row_bytes_) return;
    listed_shape_ = shape;
    listed_row_bytes_ = row_bytes;

    const int64_t blocks = shape.columns / plan_.blocking.positions;
    const int64_t input_bytes =
        plan_.blocking.positions * layer_.columns.step() * plan_.staging.pixel_bytes();
    const int64_t output_bytes = plan_.blocking.elements * setup_.code_bytes;
    const int64_t output_row = layer_.columns.output() * OutputPixelBytes();
    size_t index = 0;
    for (int64_t image = 0; image < shape.images; ++image) {
      for (int64_t row = 0; row < shape.rows; ++row) {
        const int64_t source = (image * plan_.staging.rows_per_image() + row * layer_.rows.step()) *
                               plan_.staging.row_bytes();
        const int64_t destination =
            setup_.channels_first_output
                ? (image * shape.rows + row) * row_bytes
                : (image * layer_.rows.output() + row * layer_.rows.stride()) * output_row;
        size_t* const sources = sources_ + index;
        Destination* const destinations = destinations_ + index;
        for (int64_t block = 0; block < blocks; ++block) {
          sources[block] = static_cast<size_t>(source + block * input_bytes);
          destinations[block] = {destination + block * output_bytes, output_bytes};
        }
        destinations[blocks - 1].size =
            std::min(output_bytes, row_bytes - (blocks - 1) * output_bytes);
        index += blocks;
      }
    }
    listed_blocks_ = static_cast<int64_t>(index);
    std::fill_n(sources_ + index, kMaxTileBlocks, 0);
    std::fill_n(destinations_ + index, kMaxTileBlocks, Destination());
  }

  void RunPanel(const Panel& panel, Blocking::Span span, Range blocks, std::byte* out) const {
    const int64_t most = MostStripBlocks(setup_);
    const Range bytes = {span.first * setup_.code_bytes,
                         (span.first + span.elements) * setup_.code_bytes};
    for (int64_t first = blocks.begin; first < blocks.end; first += most) {
      const int64_t count = std::min(most, blocks.end - first);
      const std::span<const Destination> destinations(destinations_ + first, count);
      PrefetchOutput(destinations, bytes, out);
      strip_runner_.Run(panel, {staged_, sources_ + first, count, codes_, most * vector_bytes_},
                        {destinations, out, bytes.begin, bytes.end});
    }
  }

  // Fetches the output's cache lines while the products are being summed. To fetch each line once,
  // only the panel that starts it does.
  void PrefetchOutput(std::span<const Destination> blocks, Range bytes,
                      const std::byte* out) const {
    const int64_t line = RoundUp(bytes.begin, kCacheLine);
    if (!plan_.prefetches || line >= bytes.end) return;
    for (const Destination& block : blocks) {
      hwy::Prefetch(out + block.offset + std::min(line, block.size - 1));
    }
  }

  void TransposeOutput(const Band& band, int64_t first_row) const {
    const int64_t area = layer_.rows.output() * layer_.columns.output();
    Transposition copy = {.from = untransposed_,
                          .from_pitch = OutputPixelBytes(),
                          .to_pitch = area * setup_.code_bytes,
                          .rows = OutputColumns(band),
                          .columns = layer_.output_channels,
                          .element_bytes = setup_.code_bytes};
    for (int64_t image = band.first_image; image < band.first_image + band.shape.images; ++image) {
      for (int64_t row = 0; row < band.shape.rows; ++row) {
        const int64_t pixel = (first_row + row * layer_.rows.stride()) * layer_.columns.output() +
                              FirstOutputColumn(band);
        copy.to = images_.y + (image * layer_.output_channels * area + pixel) * setup_.code_bytes;
        setup_.movers.transpose(copy);
        copy.from += copy.rows * copy.from_pitch;
      }
    }
  }

  const BlockPlan& plan_;
  const Setup& setup_;
  const Layer& layer_;
  Images images_;
  StripRunner strip_runner_;
  int64_t vector_bytes_;  // Of codes.

  size_t* sources_;
  Destination* destinations_;
  std::byte* codes_;
  std::byte* untransposed_;
  std::byte* staged_;

  size_t staged_band_ = std::numeric_limits<size_t>::max();
  BandShape listed_shape_;
  int64_t listed_row_bytes_ = 0;
  int64_t listed_blocks_ = 0;
};

class BlockStrategy final : public Strategy {
 public:
  BlockStrategy(const Setup& setup, const CenteredWeights& weights, const Blocking& blocking)
      : plan_(setup, weights, blocking) {}

  size_t ScratchBytes() const override {
    Scratch scratch;
    const Worker worker(plan_, {}, scratch);
    return scratch.used();
  }

  // Each worker that takes a part of a band stages all of it, so bands are cut only if they are
  // few.
  size_t CountJobs(size_t wanted) const override {
    const size_t bands = plan_.bands.count();
    if (wanted <= bands) return bands;
    return bands * std::min<size_t>((wanted + bands - 1) / bands, MostPartsOfBand(plan_));
  }

  void Work(Images images, Scratch scratch, Jobs& jobs) const override {
    Worker worker(plan_, images, scratch);
    while (const std::optional<size_t> job = jobs.Take()) {
      if (jobs.count() == plan_.bands.count()) {
        worker.Run(*job);
        continue;
      }
      const size_t parts = jobs.count() / plan_.bands.count();
      worker.RunPart(*job / parts, static_cast<int64_t>(*job % parts), static_cast<int64_t>(parts));
    }
  }

 private:
  BlockPlan plan_;
};

}  // namespace

Proposal ProposeBlocks(std::string_view name, double cycles, Blocking blocking) {
  const Words words = blocking.words;
  return {name, cycles, words,
          [blocking = std::move(blocking)](const Setup& setup, const CenteredWeights& weights) {
            return std::make_unique<BlockStrategy>(setup, weights, blocking);
          }};
}

}  // namespace qverify::kernels::internal::conv
