#include "optimized/kernels/conv/place.h"

#include <algorithm>
#include <cstring>

#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {
namespace {

// Copies the last block of a row, which has only `size` bytes.
void PlaceCutShort(const PanelCodes& panel, int64_t size, std::byte* to) {
  const std::byte* codes = panel.codes;
  for (int64_t byte = 0; byte < size; byte += panel.vector_bytes, codes += panel.filter_pitch) {
    std::memcpy(to + byte, codes, std::min(panel.vector_bytes, size - byte));
  }
}

// A block takes kCopies chunks, which lie `from_step` apart in the codes and `to_step` in the
// block.
template <int64_t kChunk, int64_t kCopies>
void PlaceChunks(PanelCodes panel, int64_t from_step, int64_t to_step,
                 std::span<const Destination> blocks, std::byte* out) {
  for (const auto [offset, size] : blocks) {
    std::byte* const to = out + offset + panel.begin;
    if (size >= panel.end) [[likely]] {
      for (int64_t k = 0; k < kCopies; ++k) {
        std::memcpy(to + k * to_step, panel.codes + k * from_step, kChunk);
      }
    } else {
      PlaceCutShort(PanelCodes(panel), size - panel.begin, to);
    }
    panel.codes += panel.vector_bytes;
  }
}

// Takes four, two or one whole vectors; or part of one, as two chunks that overlap.
template <int64_t kChunk = kMaxLanes * sizeof(int64_t)>
void PlaceVectors(const PanelCodes& panel, std::span<const Destination> blocks, std::byte* out) {
  const int64_t size = panel.end - panel.begin;
  if constexpr (kChunk > 1) {
    if (std::min(size, panel.vector_bytes) < kChunk) {
      return PlaceVectors<kChunk / 2>(panel, blocks, out);
    }
  }
  if (size == kChunk) return PlaceChunks<kChunk, 1>(panel, 0, 0, blocks, out);
  if (size == 4 * kChunk)
    return PlaceChunks<kChunk, 4>(panel, panel.filter_pitch, kChunk, blocks, out);
  const int64_t from_step = size == 2 * kChunk ? panel.filter_pitch : size - kChunk;
  PlaceChunks<kChunk, 2>(panel, from_step, size - kChunk, blocks, out);
}

}  // namespace

void Place(PanelCodes panel, std::span<const Destination> blocks, std::byte* out) {
  const int64_t end = panel.end;
  while (panel.begin < end) {
    int64_t vectors = 4;
    while (vectors > 1 && panel.begin + vectors * panel.vector_bytes > end) vectors /= 2;
    panel.end = std::min(panel.begin + vectors * panel.vector_bytes, end);
    PlaceVectors(panel, blocks, out);
    panel.begin = panel.end;
    panel.codes += vectors * panel.filter_pitch;
  }
}

}  // namespace qverify::kernels::internal::conv
