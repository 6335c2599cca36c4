// Cuts the output into bands: parts whose input is staged at one time, in all their phases.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/layer.h"

namespace qverify::kernels::internal::conv {

// Rows and columns count positions. Each stands for a whole stride of the output.
struct BandShape {
  int64_t images = 1;
  int64_t rows = 1;
  int64_t columns = 1;

  int64_t size() const { return images * rows * columns; }
  bool operator==(const BandShape&) const = default;
};

struct Band {
  int64_t first_image = 0;
  int64_t first_row = 0;
  int64_t first_column = 0;
  BandShape shape;
};

// What a strategy needs of its bands.
struct BandNeeds {
  int64_t most_images = 1;
  int64_t column_step = 1;  // The columns are a multiple of this.
  // The scratch for each staged pixel, and for each position.
  int64_t pixel_bytes = 0;
  int64_t position_bytes = 0;
  int64_t weight_bytes = 0;  // Each band sweeps them all.
};

// Equal bands that stay in the cache. Those at the ends of the tensor may be smaller.
class Bands {
 public:
  Bands(const Layer& layer, const BandNeeds& needs);

  const BandShape& largest() const { return largest_; }
  size_t count() const { return static_cast<size_t>(counts_.size()); }
  Band At(size_t index) const;

 private:
  BandShape whole_;
  BandShape largest_;
  BandShape counts_;
};

}  // namespace qverify::kernels::internal::conv
