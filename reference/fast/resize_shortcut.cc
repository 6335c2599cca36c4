#include <array>
#include <vector>

#include "reference/fast/code_reader.h"
#include "reference/fast/shortcut.h"
#include "reference/operators/resize.h"

namespace qverify::reference {
namespace {

class ScreenedResize final : public Shortcut {
 public:
  ScreenedResize(const ResizeOp& op, const ResizeArithmetic& arithmetic)
      : op_(op),
        x_(op.x),
        steps_(StepsOf(op.x.shape(), op.data_layout, "NCHW")),
        rows_(FixedPlaces(op.height, arithmetic)),
        columns_(FixedPlaces(op.width, arithmetic)) {
    // Each of the two places is cut to kPlaceBits.
    const IntRange codes = RangeOf(op.x.dtype());
    margin_ =
        *InUnits((FloatBlendError() + Real::PowerOfTwo(1 - kPlaceBits)) * (codes.max - codes.min));
  }

  std::optional<SureElement> At(size_t index) override {
    const auto [image, channel, output_row, output_column] = op_.PlaceOf(index, op_.input_channels);
    const int64_t row = rows_[output_row];
    const int64_t column = columns_[output_column];
    if (row < 0 || column < 0) return std::nullopt;
    const int64_t first = image * steps_[0] + channel * steps_[1];
    const Int128 level = Between(row, [&](int64_t h) {
      return Between(column, [&](int64_t w) { return x_[first + h * steps_[2] + w * steps_[3]]; });
    });
    return NearestCode(level, margin_, op_.output.range);
  }

 private:
  static constexpr int kPlaceBits = kPointBits / 2;

  // -1 where it is undefined.
  std::vector<int64_t> FixedPlaces(const ConvExtent& extent,
                                   const ResizeArithmetic& arithmetic) const {
    std::vector<int64_t> places;
    places.reserve(extent.output);
    for (const std::optional<Real>& place : PlacesAlong(op_, extent, arithmetic))
      places.push_back(place ? static_cast<int64_t>(*InUnits(*place) >> kPlaceBits) : -1);
    return places;
  }

  // The result has kPlaceBits more bits after the point.
  template <class ValueAt>
  static Int128 Between(int64_t place, const ValueAt& value_at) {
    constexpr int64_t kOne = int64_t{1} << kPlaceBits;
    const int64_t weight = place % kOne;
    const Int128 below = Int128{value_at(place / kOne)} * (kOne - weight);
    return weight == 0 ? below : below + Int128{value_at(place / kOne + 1)} * weight;
  }

  const ResizeOp& op_;
  CodeReader x_;
  std::array<int64_t, 4> steps_;
  std::vector<int64_t> rows_;
  std::vector<int64_t> columns_;
  Int128 margin_;
};

}  // namespace

std::unique_ptr<Shortcut> ResizeShortcut(const ResizeOp& op, const ResizeArithmetic& arithmetic) {
  if (!op.has_same_parameters() || arithmetic.rounding == Rounding::kTruncate) return nullptr;
  return std::make_unique<ScreenedResize>(op, arithmetic);
}

}  // namespace qverify::reference
