// The loops of a PixelPlan. Each band is staged, computed strip by strip, and interleaved.
#include <algorithm>
#include <cstring>

#include "optimized/kernels/conv/pixel_lanes.h"
#include "optimized/kernels/conv/strip.h"

namespace qverify::kernels::internal::conv {
namespace {

// All panels read a strip's data, so it should stay in the first cache.
constexpr int64_t kStripDataBytes = 8 << 10;

class Worker {
 public:
  Worker(const PixelPlan& plan, Images images, Scratch& scratch)
      : plan_(plan),
        setup_(plan.setup),
        layer_(plan.layer),
        images_(images),
        strip_runner_(plan.setup, plan.epilogue, scratch) {
    const int64_t bytes = plan.CountBlocks(plan.bands.largest()) * plan.lanes * setup_.code_bytes;
    codes_pitch_ = (DivideUp(bytes, kCacheLine) | 1) * kCacheLine;
    // A last square of words may reach past the row, where its weights are 0.
    row_ = scratch.Take(plan.staging.row_bytes() + kCacheLine);
    planes_ = scratch.Take(plan.planes * plan.plane_bytes);
    codes_ = scratch.Take(plan.outputs() * codes_pitch_);
    interleaved_ = scratch.Take(plan.row_outputs() * bytes);
  }

  void Run(const Band& band) const {
    Stage(band);
    Compute(plan_.CountBlocks(band.shape));
    const int64_t parts = setup_.channels_first_output ? layer_.output_channels : 1;
    for (int64_t phase = 0; phase < layer_.rows.phases(); ++phase) {
      for (int64_t channel = 0; channel < parts; ++channel) Emit(band, phase, channel, parts);
    }
  }

 private:
  void Stage(const Band& band) const {
    const Staging& staging = plan_.staging;
    staging.ForEachRow(band, [&](const StagedRow& row) {
      staging.Fill(band, row, images_.x, row_);
      setup_.movers.transpose({.from = row_,
                               .from_pitch = staging.pixel_bytes(),
                               .to = planes_ + row.index * staging.pixels_per_row() * kWordBytes,
                               .to_pitch = plan_.plane_bytes,
                               .rows = staging.pixels_per_row(),
                               .columns = plan_.planes,
                               .element_bytes = kWordBytes});
    });
  }

  void Compute(int64_t blocks) const {
    const int64_t block_bytes = plan_.lanes * kWordBytes;
    const int64_t cached =
        RoundUp(DivideUp(kStripDataBytes, plan_.planes * block_bytes), kPackedVectors);
    const int64_t most = std::min(cached, MostStripBlocks(setup_) / 2);
    for (int64_t first = 0; first < blocks; first += most) {
      Strip strip = {.staged = planes_ + first * block_bytes,
                     .blocks = std::min(most, blocks - first),
                     .codes = codes_ + first * plan_.lanes * setup_.code_bytes,
                     .filter_pitch = codes_pitch_};
      for (const Panel& panel : plan_.panels) {
        strip_runner_.Run(panel, strip);
        strip.codes += panel.filters * codes_pitch_;
      }
    }
  }

  // Writes the band's rows of one phase. An NCHW image is `parts` images of one channel each.
  void Emit(const Band& band, int64_t phase, int64_t part, int64_t parts) const {
    const int64_t pixel_bytes = layer_.output_channels / parts * setup_.code_bytes;
    const int64_t position_bytes = layer_.columns.phases() * pixel_bytes;
    const int64_t row_positions = plan_.staging.pixels_per_row();
    const std::byte* const positions =
        Interleave({.from = codes_ + (phase * plan_.row_outputs() + part) * codes_pitch_,
                    .from_pitch = parts * codes_pitch_,
                    .to = interleaved_,
                    .to_pitch = position_bytes,
                    .rows = plan_.row_outputs() / parts,
                    .columns = plan_.CountBlocks(band.shape) * plan_.lanes,
                    .element_bytes = setup_.code_bytes});

    const int64_t height = layer_.rows.output() - plan_.spare_rows;
    const int64_t width = layer_.columns.output() - plan_.spare_columns;
    const int64_t stride = layer_.columns.stride();
    const int64_t origin = band.first_column * stride - plan_.spare_columns;
    const int64_t begin = std::max<int64_t>(origin, 0);
    const int64_t end = std::min(origin + band.shape.columns * stride, width);
    for (int64_t i = 0; i < band.shape.rows; ++i) {
      const int64_t row = (band.first_row + i) * layer_.rows.stride() + phase - plan_.spare_rows;
      if (row < 0 || row >= height) continue;
      const int64_t pixel = ((band.first_image * parts + part) * height + row) * width + begin;
      std::memcpy(images_.y + pixel * pixel_bytes,
                  positions + i * row_positions * position_bytes + (begin - origin) * pixel_bytes,
                  (end - begin) * pixel_bytes);
    }
  }

  const std::byte* Interleave(const Transposition& copy) const {
    if (copy.rows == 1) return copy.from;
    setup_.movers.transpose(copy);
    return copy.to;
  }

  const PixelPlan& plan_;
  const Setup& setup_;
  const Layer& layer_;
  Images images_;
  StripRunner strip_runner_;
  int64_t codes_pitch_;

  std::byte* row_;
  std::byte* planes_;
  std::byte* codes_;
  std::byte* interleaved_;
};

class PixelStrategy final : public Strategy {
 public:
  PixelStrategy(const Setup& setup, const CenteredWeights& weights,
                const std::vector<int64_t>& filters)
      : plan_(setup, weights, filters) {}

  size_t ScratchBytes() const override {
    Scratch scratch;
    const Worker worker(plan_, {}, scratch);
    return scratch.used();
  }

  size_t CountJobs(size_t /*wanted*/) const override { return plan_.bands.count(); }

  void Work(Images images, Scratch scratch, Jobs& jobs) const override {
    const Worker worker(plan_, images, scratch);
    while (const std::optional<size_t> job = jobs.Take()) worker.Run(plan_.bands.At(*job));
  }

 private:
  PixelPlan plan_;
};

}  // namespace

std::unique_ptr<Strategy> PackPixels(const Setup& setup, const CenteredWeights& weights,
                                     const std::vector<int64_t>& filters) {
  return std::make_unique<PixelStrategy>(setup, weights, filters);
}

}  // namespace qverify::kernels::internal::conv
