// Walks data in tiles, whatever its layout. Elements that share one pattern of parameters form a
// group, so the pattern is spread over the lanes once and then serves every tile of the group.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/layout.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels::internal {

// Each parameter belongs to exactly one group.
struct Group {
  // Lane j, of `lanes`, takes the parameter first_parameter + (j / run) % parameters. Under
  // Spacing::kBlocks the parameters simply follow one another, each for `run` elements.
  Spacing spacing = Spacing::kUniform;
  size_t first_parameter = 0;
  size_t parameters = 1;
  size_t run = 1;
  size_t lanes = 0;
  // The elements are `rows` stretches of `length`, `stride` apart, from `offset` on. Each stretch
  // starts at lane 0, and goes back there after every `lanes` elements.
  size_t offset = 0;
  size_t length = 0;
  size_t rows = 1;
  size_t stride = 0;

  bool uniform() const { return spacing == Spacing::kUniform; }
};

// Whether the stage takes Spacing::kBlocks. Its arrays then need kSpareParameters more entries, for
// the padding of a last granule.
enum class Broadcasts : uint8_t { kNo, kYes };
inline constexpr size_t kSpareParameters = 3;

class Groups {
 public:
  Groups(const Layout& layout, Broadcasts broadcasts);

  std::optional<Group> Next();

 private:
  // A part of the data that is laid out per axis: `rows` rows, in each of which the parameters
  // take turns for `run` elements. The last run of a row may be short.
  struct Slab {
    size_t offset = 0;
    size_t first_parameter = 0;
    size_t rows = 0;
    size_t row_length = 0;
    size_t run = 1;
  };

  Slab SlabAt(size_t index) const;

  Layout layout_;
  Broadcasts broadcasts_;
  size_t slabs_ = 0;
  size_t slab_ = 0;
  size_t done_in_row_ = 0;
};

// Room for one value for each lane of a tile.
template <class T>
struct alignas(64) Lanes : std::array<T, kTileLanes> {
  std::byte* bytes() { return reinterpret_cast<std::byte*>(this->data()); }

  // Gives each lane of the group its value from `column`, which has one for each parameter.
  const T* Spread(const std::vector<T>& column, const Group& group);

  // The same, for a stage that heeds the tile's Spacing.
  const T* SpreadIfNeeded(const std::vector<T>& column, const Group& group) {
    return group.spacing == Spacing::kLanes ? Spread(column, group)
                                            : &column[group.first_parameter];
  }
};

// The data of one run.
struct Operands {
  // Whether y is better written past the caches, which it would only flush.
  bool AreLarge() const;

  ConstView x;
  MutableView y;
  std::optional<ConstView> gradients;
};

// Stands in for the operands in a last, partial granule, so that no stage needs code for tails.
class TailBuffers {
 public:
  // Copies the inputs of `tile`, and gives the same tile on the copies.
  Tile CopyIn(const Tile& tile, const Operands& operands);
  void CopyOut(const Tile& tile, const Operands& operands) const;

 private:
  using Granule = std::array<std::byte, kGranule * sizeof(int64_t)>;

  alignas(64) Granule x_;
  Granule gradients_;
  Granule y_;
};

// Whether the stage works straight from x to y. Its tiles may then stream, and be longer than
// kTileLanes unless their parameters are spread.
enum class Direct : uint8_t { kNo, kYes };

// Calls action(tile) for all elements of the group.
template <class Action>
void ForEachTile(const Group& group, const Operands& operands, Direct direct,
                 const Action& action) {
  const size_t x_size = Bytes(operands.x.dtype);
  const size_t y_size = Bytes(operands.y.dtype);
  const bool may_stream = direct == Direct::kYes && operands.AreLarge();
  const auto tile_at = [&](size_t element, size_t count, size_t first_lane) {
    std::byte* const y = operands.y.bytes.data() + element * y_size;
    const auto& gradients = operands.gradients;
    return Tile{.x = operands.x.bytes.data() + element * x_size,
                .gradients = gradients ? gradients->bytes.data() + element * x_size : nullptr,
                .y = y,
                .count = count,
                .first_lane = group.uniform() ? 0 : first_lane,
                .spacing = group.spacing,
                .block_shift = std::countr_zero(group.run),
                .streams = may_stream && reinterpret_cast<uintptr_t>(y) % kGranule == 0};
  };

  const bool is_long = direct == Direct::kYes && group.spacing != Spacing::kLanes;
  const size_t step = is_long ? group.length : group.lanes;
  for (size_t row = 0; row < group.rows; ++row) {
    const size_t begin = group.offset + row * group.stride;
    const size_t end = begin + group.length;
    for (size_t element = begin; element < end; element += step) {
      const size_t count = std::min(step, end - element);
      const size_t whole = count - count % kGranule;
      const size_t lane = group.spacing == Spacing::kBlocks ? element - begin : 0;
      if (whole != 0) action(tile_at(element, whole, lane));
      if (whole == count) continue;
      const Tile tail = tile_at(element + whole, count - whole, lane + whole);
      TailBuffers buffers;
      action(buffers.CopyIn(tail, operands));
      buffers.CopyOut(tail, operands);
    }
  }
}

}  // namespace qverify::kernels::internal
