// Cuts the output into bands, so that the input of one band can be copied to a buffer that stays in
// the cache while all of its outputs are computed. That copy is called staging.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/layer.h"

namespace qverify::kernels::internal::conv {

// Rows and columns count positions (axis.h), so a band has rows * stride rows of the output.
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
  // A band needs pixel_bytes * staged pixels + position_bytes * positions of scratch.
  int64_t pixel_bytes = 0;
  int64_t position_bytes = 0;
  int64_t weight_bytes = 0;  // Every band reads all the weights once.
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
