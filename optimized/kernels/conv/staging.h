// Copies the input of a band, a row at a time, into terms in the order [column][channel]. The zero
// point stands wherever the image has ended, so borders need no code of their own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/band.h"
#include "optimized/kernels/conv/layer.h"
#include "optimized/kernels/conv/setup.h"

namespace qverify::kernels::internal::conv {

struct StagedRow {
  int64_t image = 0;
  int64_t input_row = 0;  // It may lie outside the image.
  int64_t index = 0;      // Among the rows of the band, whose images follow one another.
};

class Staging {
 public:
  // Keeps a reference to the setup.
  Staging(const Setup& setup, const Layer& layer, const BandShape& largest);

  int64_t rows_per_image() const { return rows_.length(); }
  int64_t pixels_per_row() const { return columns_.length(); }
  int64_t pixel_bytes() const { return channels_ * TermBytes(setup_.words); }
  int64_t row_bytes() const { return pixels_per_row() * pixel_bytes(); }

  // The pixel, counted through the staged rows, that the band's first position reads for a tap.
  int64_t Locate(const Tap& row, const Tap& column) const {
    return rows_.Locate(row) * pixels_per_row() + columns_.Locate(column);
  }

  // Calls action(StagedRow) for each row that the band reads.
  template <class Action>
  void ForEachRow(const Band& band, const Action& action) const {
    for (int64_t image = 0; image < band.shape.images; ++image) {
      for (const Window::Segment& segment : rows_.segments()) {
        const int64_t first = band.first_row * rows_.step() + segment.offset;
        const bool skips_rows = rows_.step() > segment.halo + 1;
        for (int64_t i = 0; i < rows_.LengthOf(segment, band.shape.rows); ++i) {
          if (skips_rows && i % rows_.step() > segment.halo) continue;
          action(StagedRow{band.first_image + image, first + i,
                           image * rows_per_image() + segment.start + i});
        }
      }
    }
  }

  // Writes at most row_bytes().
  void Fill(const Band& band, const StagedRow& row, const std::byte* x, std::byte* to) const;

 private:
  void Pad(int64_t pixels, std::byte* to) const;
  void Copy(const StagedRow& row, int64_t column, int64_t pixels, const std::byte* x,
            std::byte* to) const;

  const Setup& setup_;
  int64_t channels_;
  Window rows_;
  Window columns_;
};

}  // namespace qverify::kernels::internal::conv
