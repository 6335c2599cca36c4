// Pixel lanes: the lanes are neighbouring positions, and one word of weights is broadcast. So no
// lane is idle however few the output channels are, at the price of a transposition on each side.
//
// A band is staged as planes, one for each word of a pixel. Its rows lie end to end in a plane,
// halo and all, so a tap is the same offset for every position and a vector may span two rows. Each
// filter computes one of the outputs of a position, (row phase, column phase, channel), as a plane
// of codes. Those planes are then interleaved, and the halo is dropped.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "optimized/kernels/conv/band.h"
#include "optimized/kernels/conv/panel.h"
#include "optimized/kernels/conv/staging.h"
#include "optimized/kernels/conv/strategy.h"

namespace qverify::kernels::internal::conv {

struct PixelShape {
  explicit PixelShape(const Setup& setup);

  // The outputs of one position: one for each row phase, column phase and channel.
  int64_t outputs() const { return layer.rows.phases() * row_outputs(); }
  int64_t row_outputs() const { return layer.columns.phases() * layer.output_channels; }

  // The blocks that hold a band's positions and the halo between its rows, in whole tiles.
  int64_t CountBlocks(const BandShape& band) const;

  // Positions start where the uncropped output does, so that all phases read the same inputs if the
  // kernel is a multiple of the stride. `layer` then has this many rows and columns too many.
  int64_t spare_rows;
  int64_t spare_columns;
  Layer layer;
  int64_t lanes;
  int64_t planes;  // Words in a pixel, rounded up to what one transposition moves.
  Bands bands;
  Staging staging;
};

struct PixelPlan : PixelShape {
  // `filters` has the number of outputs that each panel computes, in their order.
  PixelPlan(const Setup& setup, const CenteredWeights& weights,
            const std::vector<int64_t>& filters);

  const Setup& setup;
  int64_t plane_bytes;
  Epilogue epilogue;
  std::vector<Panel> panels;
};

std::unique_ptr<Strategy> PackPixels(const Setup& setup, const CenteredWeights& weights,
                                     const std::vector<int64_t>& filters);

}  // namespace qverify::kernels::internal::conv
