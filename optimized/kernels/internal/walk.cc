#include "optimized/kernels/internal/walk.h"

#include <numeric>

namespace qverify::kernels::internal {
namespace {

// Blocks along the last axis that divide it are simply channels, across all rows.
bool IsOneRowOfBlocks(const Layout& layout) {
  return layout.inner() == 1 && layout.extent() % layout.block_size() == 0;
}

size_t SlabCount(const Layout& layout) {
  if (layout.elements() == 0) return 0;
  if (layout.block_size() == 0 || IsOneRowOfBlocks(layout)) return 1;
  return layout.inner() == 1 ? layout.outer() : layout.outer() * layout.blocks();
}

// Whether a run can take Spacing::kBlocks. One longer than a tile is a uniform group by itself.
bool IsBlockOfVectors(size_t run) {
  return std::has_single_bit(run) && run * (kSpareParameters + 1) >= kGranule && run <= kTileLanes;
}

// As many whole rows as fit in a tile. Whole granules are preferred, since they leave no tail.
size_t LanesOfWholeRows(size_t row_length) {
  const size_t both = std::lcm(row_length, kGranule);
  return kTileLanes - kTileLanes % (both <= kTileLanes ? both : row_length);
}

// Repeats the first `period` values until there are `count`.
template <class T>
void Repeat(T* values, size_t period, size_t count) {
  for (size_t filled = period; filled < count; filled *= 2) {
    std::copy_n(values, std::min(filled, count - filled), values + filled);
  }
}

}  // namespace

Groups::Groups(const Layout& layout, Broadcasts broadcasts)
    : layout_(layout), broadcasts_(broadcasts), slabs_(SlabCount(layout)) {}

Groups::Slab Groups::SlabAt(size_t index) const {
  const size_t extent = layout_.extent();
  const size_t inner = layout_.inner();
  const size_t block_size = layout_.block_size();
  if (layout_.parameters() == 1) return {0, 0, 1, layout_.elements(), layout_.elements()};
  if (block_size == 0) return {0, 0, layout_.outer(), extent * inner, inner};
  if (IsOneRowOfBlocks(layout_)) return {0, 0, 1, layout_.elements(), block_size};
  if (inner == 1) {
    return {index * extent, index * layout_.blocks(), 1, extent, std::min(block_size, extent)};
  }
  // One block, in which the parameters vary along the inner axes.
  const size_t start = index % layout_.blocks() * block_size;
  const size_t offset = (index / layout_.blocks() * extent + start) * inner;
  return {offset, index * inner, std::min(block_size, extent - start), inner, 1};
}

std::optional<Group> Groups::Next() {
  if (slab_ == slabs_) return std::nullopt;
  const Slab slab = SlabAt(slab_);
  if (broadcasts_ == Broadcasts::kYes && slab.rows == 1 && IsBlockOfVectors(slab.run)) {
    ++slab_;
    return Group{.spacing = Spacing::kBlocks,
                 .first_parameter = slab.first_parameter,
                 .run = slab.run,
                 .lanes = kTileLanes,
                 .offset = slab.offset,
                 .length = slab.row_length};
  }
  const size_t runs = std::max<size_t>(kTileLanes / slab.run, 1);
  const size_t length = std::min(runs * slab.run, slab.row_length - done_in_row_);
  Group group = {.spacing = length > slab.run ? Spacing::kLanes : Spacing::kUniform,
                 .first_parameter = slab.first_parameter + done_in_row_ / slab.run,
                 .parameters = (length - 1) / slab.run + 1,
                 .run = slab.run,
                 .lanes = std::min(length, kTileLanes),
                 .offset = slab.offset + done_in_row_,
                 .length = length,
                 .rows = slab.rows,
                 .stride = slab.row_length};
  if (length == slab.row_length && slab.rows > 1) {
    // The rows are short and follow one another, so a tile takes several.
    group.length = length * slab.rows;
    group.rows = 1;
    group.lanes = std::min(LanesOfWholeRows(length), group.length);
  }

  done_in_row_ += length;
  if (done_in_row_ == slab.row_length) {
    done_in_row_ = 0;
    ++slab_;
  }
  return group;
}

template <class T>
const T* Lanes<T>::Spread(const std::vector<T>& column, const Group& group) {
  const T* values = column.data() + group.first_parameter;
  T* lanes = this->data();
  const size_t period = std::min(group.parameters * group.run, group.lanes);
  if (group.run == 1) {
    std::copy_n(values, period, lanes);
  } else {
    for (size_t lane = 0; lane < period; lane += group.run) {
      std::fill_n(lanes + lane, std::min(group.run, period - lane), *values++);
    }
  }
  Repeat(lanes, period, WholeGranules(group.lanes));
  return lanes;
}

template struct Lanes<float>;
template struct Lanes<double>;
template struct Lanes<int32_t>;
template struct Lanes<int64_t>;

// Streaming gains up to half on data that is beyond the last cache, and loses much more on data
// that fits. In place, the lines are in the cache already.
bool Operands::AreLarge() const {
  constexpr size_t kCacheBytes = size_t{24} << 20;
  const bool is_in_place =
      y.bytes.data() == x.bytes.data() || (gradients && y.bytes.data() == gradients->bytes.data());
  return x.bytes.size() * (gradients ? 2 : 1) + y.bytes.size() > kCacheBytes && !is_in_place;
}

Tile TailBuffers::CopyIn(const Tile& tile, const Operands& operands) {
  const size_t element_size = Bytes(operands.x.dtype);
  const auto padded_copy = [&](const std::byte* source, Granule& copy) {
    std::memset(copy.data(), 0, kGranule * element_size);
    std::memcpy(copy.data(), source, tile.count * element_size);
    return copy.data();
  };
  Tile copy = tile;
  copy.x = padded_copy(tile.x, x_);
  if (tile.gradients != nullptr) copy.gradients = padded_copy(tile.gradients, gradients_);
  copy.y = y_.data();
  copy.streams = false;
  return copy;
}

void TailBuffers::CopyOut(const Tile& tile, const Operands& operands) const {
  std::memcpy(tile.y, y_.data(), tile.count * Bytes(operands.y.dtype));
}

}  // namespace qverify::kernels::internal
