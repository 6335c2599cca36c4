#include "optimized/kernels/conv/band.h"

#include <algorithm>

namespace qverify::kernels::internal::conv {
namespace {

// A small band stays in the first cache, and a large one in the second.
constexpr double kSmallBandBytes = 32 << 10;
constexpr double kLargeBandBytes = 240 << 10;

// Neighbouring bands both stage the input rows between them, the halo. With this many rows for each
// row of halo, at most an eighth of the copying is repeated.
constexpr int64_t kRowsPerHalo = 8;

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

// The scratch of a band, whose columns are here counted in units of column_step. In floating point,
// since the windows of a whole dilated image can overflow any integer.
double BytesOf(const Layer& layer, const BandNeeds& needs, const BandShape& band) {
  const int64_t columns = band.columns * needs.column_step;
  const double pixels = static_cast<double>(band.images * Window(layer.rows, band.rows).length()) *
                        static_cast<double>(Window(layer.columns, columns).length());
  return pixels * static_cast<double>(needs.pixel_bytes) +
         static_cast<double>(band.images * band.rows * columns * needs.position_bytes);
}

BandShape ChooseShape(const Layer& layer, const BandNeeds& needs, const BandShape& whole) {
  BandShape band = {std::min(whole.images, needs.most_images), whole.rows,
                    whole.columns / needs.column_step};
  const int64_t halo = std::max<int64_t>(Window(layer.rows, 1).length() - layer.rows.step(), 0);
  const double for_halo =
      BytesOf(layer, needs,
              {1, std::min(1 + kRowsPerHalo * halo / layer.rows.step(), band.rows), band.columns});
  const double for_weights = 4 * static_cast<double>(needs.weight_bytes);
  const double budget =
      std::clamp(std::max(for_halo, for_weights), kSmallBandBytes, kLargeBandBytes);

  const auto shrink = [&](int64_t BandShape::* extent, int64_t least) {
    band.*extent = LargestEvenPart(least, band.*extent, [&](int64_t count) {
      BandShape trial = band;
      trial.*extent = count;
      return BytesOf(layer, needs, trial) <= budget;
    });
  };
  // The order matters: a band of too few rows would stage little but its halo, so columns go before
  // that.
  shrink(&BandShape::images, 1);
  shrink(&BandShape::rows, halo > 0 ? 4 : 1);
  shrink(&BandShape::columns, 8);
  shrink(&BandShape::rows, 1);
  shrink(&BandShape::columns, 1);
  band.columns *= needs.column_step;
  return band;
}

}  // namespace

Bands::Bands(const Layer& layer, const BandNeeds& needs)
    : whole_{layer.batch, layer.rows.Positions(),
             RoundUp(layer.columns.Positions(), needs.column_step)},
      largest_(ChooseShape(layer, needs, whole_)),
      counts_{DivideUp(whole_.images, largest_.images), DivideUp(whole_.rows, largest_.rows),
              DivideUp(whole_.columns, largest_.columns)} {}

Band Bands::At(size_t index) const {
  const auto number = static_cast<int64_t>(index);
  const int64_t image = number / (counts_.rows * counts_.columns) * largest_.images;
  const int64_t row = number / counts_.columns % counts_.rows * largest_.rows;
  const int64_t column = number % counts_.columns * largest_.columns;
  return {
      image,
      row,
      column,
      {std::min(largest_.images, whole_.images - image), std::min(largest_.rows, whole_.rows - row),
       std::min(largest_.columns, whole_.columns - column)}};
}

}  // namespace qverify::kernels::internal::conv
