#include "reference/fast/conv_band.h"

#include <array>

namespace qverify::reference {
namespace {

bool IsChannelsLast(const TransposedConvOp& op) { return op.out_layout == "NHWC"; }
size_t OutputPixels(const TransposedConvOp& op) { return op.height.output * op.width.output; }

}  // namespace

Band BandAround(const TransposedConvOp& op, size_t index, size_t most) {
  Band band = {.size = 1,
               .images = {0, op.batch},
               .channels = {0, op.output_channels},
               .rows = {0, op.height.output},
               .columns = {0, op.width.output}};
  const auto innermost_first =
      IsChannelsLast(op) ? std::array{&band.channels, &band.columns, &band.rows, &band.images}
                         : std::array{&band.columns, &band.rows, &band.channels, &band.images};
  size_t stride = 1;
  for (Positions* axis : innermost_first) {
    const int64_t extent = axis->end;
    // A band is consecutive in memory. So once it takes only part of an axis, the outer ones get
    // one position.
    const auto length = static_cast<int64_t>(std::max<size_t>(most / stride, 1));
    const auto position = static_cast<int64_t>(index / stride % extent);
    axis->begin = position - position % length;
    axis->end = std::min(axis->begin + length, extent);
    band.first += axis->begin * stride;
    band.size *= axis->size();
    stride *= extent;
  }
  return band;
}

size_t OutputElements(const TransposedConvOp& op) {
  return op.batch * op.output_channels * OutputPixels(op);
}

size_t OutputChannelOf(const TransposedConvOp& op, size_t output) {
  return (IsChannelsLast(op) ? output : output / OutputPixels(op)) % op.output_channels;
}

}  // namespace qverify::reference
