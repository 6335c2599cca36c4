#include "optimized/kernels/conv/staging.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace qverify::kernels::internal::conv {
namespace {

static_assert(std::endian::native == std::endian::little, "the low byte must come first");

class Stager {
 public:
  Stager(const Layer& layer, const Staging& staging, const Routines& routines, const Band& band,
         const std::byte* x)
      : layer_(layer), staging_(staging), routines_(routines), band_(band), x_(x) {}

  void StageImage(int64_t image, uint8_t* to) const {
    for (const Window::Segment& segment : staging_.rows.segments()) {
      for (int64_t i = 0; i < band_.shape.rows + segment.halo; ++i) {
        const int64_t row = band_.first_row + segment.offset + i;
        uint8_t* const staged_row = to + (segment.start + i) * staging_.row_bytes;
        if (row >= 0 && row < layer_.rows.input()) {
          StageRow(image, row, staged_row);
        } else {
          Pad(staging_.columns.length(), staged_row);
        }
      }
    }
  }

 private:
  void StageRow(int64_t image, int64_t row, uint8_t* to) const {
    const int64_t positions = band_.shape.blocks * staging_.block_positions;
    for (const Window::Segment& segment : staging_.columns.segments()) {
      const int64_t first = band_.first_column + segment.offset;
      const int64_t length = positions + segment.halo;
      // The image fills the segment from `begin` up to `end`.
      const int64_t begin = std::clamp<int64_t>(-first, 0, length);
      const int64_t end = std::clamp(layer_.columns.input() - first, begin, length);
      const auto at = [&](int64_t pixel) {
        return to + (segment.start + pixel) * staging_.channels;
      };
      Pad(begin, at(0));
      if (begin < end) Copy(image, row, first + begin, end - begin, at(begin));
      Pad(length - end, at(end));
    }
  }

  void Pad(int64_t pixels, uint8_t* to) const {
    for (int64_t plane = 0; pixels > 0 && plane < staging_.planes; ++plane) {
      std::memset(to + plane * staging_.plane_bytes, (staging_.zero_point >> (8 * plane)) & 0xFF,
                  static_cast<size_t>(pixels * staging_.channels));
    }
  }

  void Copy(int64_t image, int64_t row, int64_t column, int64_t pixels, uint8_t* to) const {
    const int64_t area = layer_.rows.input() * layer_.columns.input();
    const int64_t pixel = row * layer_.columns.input() + column;
    const int64_t in_image = staging_.channels_first ? pixel : pixel * staging_.channels;
    const std::byte* const from =
        x_ + (image * area * staging_.channels + in_image) * staging_.planes;
    if (staging_.channels_first) {
      const auto channels = static_cast<size_t>(staging_.channels);
      CopyChannelsFirst({from, static_cast<size_t>(area), reinterpret_cast<std::byte*>(to),
                         channels, channels, static_cast<size_t>(pixels)});
      return;
    }
    const auto* const bytes = reinterpret_cast<const uint8_t*>(from);
    const auto count = static_cast<size_t>(pixels * staging_.channels);
    if (staging_.planes == 1) {
      routines_.copy_bytes(bytes, count, staging_.flip, to);
    } else {
      routines_.split_bytes(bytes, count, staging_.flip, to, to + staging_.plane_bytes);
    }
  }

  void CopyChannelsFirst(const Transposition& copy) const {
    if (staging_.planes == 1) {
      routines_.transpose_bytes(copy, staging_.flip);
      return;
    }
    std::byte* const high = copy.to + staging_.plane_bytes;
    const std::byte flip{staging_.flip};
    for (size_t channel = 0; channel < copy.rows; ++channel) {
      const std::byte* const values = copy.from + 2 * channel * copy.from_pitch;
      for (size_t pixel = 0; pixel < copy.columns; ++pixel) {
        copy.to[pixel * copy.to_pitch + channel] = values[2 * pixel];
        high[pixel * copy.to_pitch + channel] = values[2 * pixel + 1] ^ flip;
      }
    }
  }

  const Layer& layer_;
  const Staging& staging_;
  const Routines& routines_;
  const Band& band_;
  const std::byte* x_;
};

}  // namespace

Staging::Staging(const ConvParams& params, const Layer& layer, const Blocking& blocking,
                 const BandShape& band)
    : rows(layer.rows, band.rows),
      columns(layer.columns, band.blocks * blocking.positions),
      block_positions(blocking.positions),
      channels(layer.input_channels),
      planes(static_cast<int64_t>(Bytes(params.input_dtype))),
      row_bytes(columns.length() * channels),
      image_bytes(rows.length() * row_bytes),
      plane_bytes(band.images * image_bytes),
      expansion(blocking.lanewise ? kQuad : 1),
      channels_first(params.input_layout == ImageLayout::kNchw && channels > 1),
      flip(IsSigned(params.input_dtype) ? 0x80 : 0),
      zero_point(params.input_zero_point + (flip << (8 * (planes - 1)))) {}

size_t Staging::bytes() const {
  const int64_t reach = expansion == 1 ? kQuad - 1 : (kQuad - 1) * channels + int64_t{kCacheLine};
  return static_cast<size_t>(planes * plane_bytes + reach);
}

size_t Staging::expanded_bytes() const {
  return expansion == 1 ? 0 : (static_cast<size_t>(planes * plane_bytes) + kCacheLine) * kQuad;
}

void StageBand(const Layer& layer, const Staging& staging, const Routines& routines,
               const Band& band, const std::byte* x, uint8_t* staged, uint8_t* expanded) {
  const Stager stager(layer, staging, routines, band, x);
  for (int64_t image = 0; image < band.shape.images; ++image) {
    stager.StageImage(band.first_image + image, staged + image * staging.image_bytes);
  }
  if (staging.expansion == 1) return;
  routines.expand_to_quads(staged, static_cast<size_t>(staging.planes * staging.plane_bytes),
                           static_cast<size_t>(staging.channels), expanded);
}

}  // namespace qverify::kernels::internal::conv
