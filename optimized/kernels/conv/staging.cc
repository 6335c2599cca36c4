#include "optimized/kernels/conv/staging.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace qverify::kernels::internal::conv {

static_assert(std::endian::native == std::endian::little, "the low byte must come first");

Staging::Staging(const Setup& setup, const Layer& layer, const BandShape& largest)
    : setup_(setup),
      channels_(layer.input_channels),
      rows_(layer.rows, largest.rows),
      columns_(layer.columns, largest.columns) {}

void Staging::Fill(const Band& band, const StagedRow& row, const std::byte* x,
                   std::byte* to) const {
  if (row.input_row < 0 || row.input_row >= setup_.geometry.height.input) {
    return Pad(pixels_per_row(), to);
  }
  for (const Window::Segment& segment : columns_.segments()) {
    const int64_t first = band.first_column * columns_.step() + segment.offset;
    const int64_t length = columns_.LengthOf(segment, band.shape.columns);
    // The image fills the segment from `begin` up to `end`.
    const int64_t begin = std::clamp<int64_t>(-first, 0, length);
    const int64_t end = std::clamp(setup_.geometry.width.input - first, begin, length);
    const auto at = [&](int64_t pixel) { return to + (segment.start + pixel) * pixel_bytes(); };
    Pad(begin, at(0));
    if (begin < end) Copy(row, first + begin, end - begin, x, at(begin));
    Pad(length - end, at(end));
  }
}

void Staging::Pad(int64_t pixels, std::byte* to) const {
  const int64_t terms = pixels * channels_;
  if (terms == 0) return;
  if (setup_.words == Words::kQuads) {
    std::fill_n(to, terms, static_cast<std::byte>(setup_.staged_zero_point));
  } else {
    std::fill_n(reinterpret_cast<int16_t*>(to), terms,
                static_cast<int16_t>(setup_.staged_zero_point));
  }
}

void Staging::Copy(const StagedRow& row, int64_t column, int64_t pixels, const std::byte* x,
                   std::byte* to) const {
  const int64_t width = setup_.geometry.width.input;
  const int64_t area = setup_.geometry.height.input * width;
  const int64_t pixel = row.input_row * width + column;
  const int64_t size = setup_.input_bytes;
  const int64_t count = pixels * channels_;
  const std::byte* from = x + row.image * area * channels_ * size;
  if (setup_.channels_first_input) {
    // NCHW data is transposed into the end of its destination, and widened from there. So it needs
    // no buffer.
    std::byte* const transposed = to + count * (TermBytes(setup_.words) - size);
    setup_.movers.transpose(
        {from + pixel * size, area * size, transposed, channels_ * size, channels_, pixels, size});
    from = transposed;
  } else {
    from += pixel * channels_ * size;
  }
  const Movers& movers = setup_.movers;
  const Movers::Converter to_pairs = size == 1 ? movers.bytes_to_pairs : movers.pairs_to_pairs;
  const Movers::Converter convert =
      setup_.words == Words::kQuads ? movers.bytes_to_bytes : to_pairs;
  convert(from, static_cast<size_t>(count), setup_.flip, to);
}

}  // namespace qverify::kernels::internal::conv
