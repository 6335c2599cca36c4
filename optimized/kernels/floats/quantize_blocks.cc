#include "optimized/kernels/quantize_blocks.h"

#include <cmath>
#include <cstring>

#include "optimized/kernels/floats/block_scales.h"
#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/share.h"

namespace qverify::kernels {
namespace {

using namespace internal;

// The elements that are read for their peaks, and then again from the first-level cache.
constexpr size_t kChunk = 2048;
constexpr size_t kShortestVectorBlock = 16;
constexpr size_t kElementsOfAJob = 16 * kChunk;

const BlockElements* ElementsOf(const BlockQuantizeSpec& spec) {
  if (const auto* mx = std::get_if<MxArithmetic>(&spec.arithmetic)) return &mx->elements;
  const auto* nvfp4 = std::get_if<Nvfp4Arithmetic>(&spec.arithmetic);
  return nvfp4 != nullptr ? &nvfp4->elements : nullptr;
}

Status Check(const BlockQuantizeSpec& spec) {
  const BlockElements* elements = ElementsOf(spec);
  const bool has_integers = spec.output == DType::kInt8 || spec.output == DType::kInt4;
  const Status valid = FirstFailure({
      Require(spec.layout.block_size() > 0, "the layout must be per block"),
      Require(IsReal(spec.input), "the input must be float32, float16 or bfloat16"),
      Require(elements != nullptr ? IsSignedSmallFloat(spec.output) : has_integers,
              "the arithmetic is for another output type"),
      Require(spec.tensor_scale > 0 && std::isfinite(spec.tensor_scale),
              "the tensor scale must be positive and finite"),
      std::visit([](const auto& arithmetic) { return CheckArithmetic(arithmetic); },
                 spec.arithmetic),
  });
  if (valid.ok() && elements != nullptr && elements->rounding == FloatRounding::kFirstNearest &&
      Bits(spec.output) != 4)
    return Status::Unsupported("the first nearest code is only for float4");
  return valid;
}

// The first of the largest magnitude among `peak` and `values`. A NaN is larger than any number,
// unless it is skipped.
float PeakOf(float peak, std::span<const std::byte> values, bool skips_nan) {
  for (size_t at = 0; at < values.size(); at += sizeof(float)) {
    float x = 0;
    std::memcpy(&x, &values[at], sizeof(x));
    if (std::fabs(x) > std::fabs(peak) || (std::isnan(x) && !skips_nan)) peak = x;
  }
  return peak;
}

struct Arrays {
  const std::byte* x;
  std::byte* y;
  std::byte* scales;
};

// One thread's room for the blocks of a chunk.
struct Room {
  alignas(64) std::array<float, kChunk> values;
  std::array<float, kChunk / kShortestVectorBlock> peaks{};
  std::array<float, kChunk / kShortestVectorBlock> factors{};
  std::array<std::byte, sizeof(uint16_t) * kChunk / kShortestVectorBlock> scales;
};

}  // namespace

struct BlockQuantizer::Plan {
  Plan(const BlockQuantizeSpec& given, Target target);

  // Runs the blocks whose scales have those places.
  void Run(const Arrays& arrays, size_t first, size_t end) const;
  // The first blocks of the arrays, which follow one another and make whole granules.
  void RunChunk(const Arrays& arrays, size_t count, Room& room) const;
  // A block of any length, whose elements may lie apart.
  void RunAlone(const Arrays& arrays, size_t block, Room& room) const;
  // From the room's peaks to its factors, and to the scales from `first` on.
  void Scale(const Arrays& arrays, size_t first, size_t count, Room& room) const;
  void Encode(const Room& room, const Tile& tile) const;

  BlockQuantizeSpec spec;
  const SmallFloatStages& stages;
  const FloatStages& float_stages;
  Conversion conversion;
  DType scale_type = DType::kFloat16;
  bool skips_nan = false;
  bool keeps_sign = false;
};

BlockQuantizer::Plan::Plan(const BlockQuantizeSpec& given, Target target)
    : spec(given), stages(SmallFloatStagesFor(target)), float_stages(FloatStagesFor(target)) {
  if (const auto* integers = std::get_if<IntegerBlocksArithmetic>(&spec.arithmetic)) {
    keeps_sign = integers->span == IntegerBlocksArithmetic::Span::kSignedPeak;
    return;
  }
  const auto* mx = std::get_if<MxArithmetic>(&spec.arithmetic);
  conversion = mx != nullptr ? ConversionOf(spec, *mx)
                             : ConversionOf(spec, std::get<Nvfp4Arithmetic>(spec.arithmetic));
  scale_type = mx != nullptr ? DType::kFloat8E8M0Fnu : DType::kFloat8E4M3Fn;
  skips_nan = ElementsOf(spec)->nan == BlockElements::Nan::kSkipped;
}

void BlockQuantizer::Plan::Scale(const Arrays& arrays, size_t first, size_t count,
                                 Room& room) const {
  const std::span peaks(room.peaks.data(), count);
  if (const auto* integers = std::get_if<IntegerBlocksArithmetic>(&spec.arithmetic)) {
    stages.scale_integers(*integers, spec.output, count, room.peaks.data(), room.factors.data());
    float_stages.narrow(room.peaks.data(), count, scale_type, room.scales.data());
  } else if (const auto* mx = std::get_if<MxArithmetic>(&spec.arithmetic)) {
    ScaleBlocks(spec, *mx, peaks, room.scales.data(), room.factors.data());
  } else {
    ScaleBlocks(spec, std::get<Nvfp4Arithmetic>(spec.arithmetic), peaks, room.scales.data(),
                room.factors.data());
  }
  std::memcpy(arrays.scales + first * Bytes(scale_type), room.scales.data(),
              count * Bytes(scale_type));
}

void BlockQuantizer::Plan::Encode(const Room& room, const Tile& tile) const {
  if (const auto* integers = std::get_if<IntegerBlocksArithmetic>(&spec.arithmetic))
    return stages.encode_integers(*integers, spec.output, room.factors.data(), tile);
  internal::Encode(stages, conversion, room.factors.data(), nullptr, tile);
  if (scale_type != DType::kFloat8E4M3Fn) return;
  const size_t size = std::min(size_t{1} << tile.block_shift, tile.count);
  for (size_t block = 0; block * size < tile.count; ++block) {
    if (room.scales[block] == std::byte{0}) std::memset(tile.y + block * size, 0, size);
  }
}

void BlockQuantizer::Plan::RunChunk(const Arrays& arrays, size_t count, Room& room) const {
  const size_t size = spec.layout.block_size();
  Tile tile = {.x = arrays.x,
               .y = arrays.y,
               .count = count * size,
               .spacing = Spacing::kBlocks,
               .block_shift = std::countr_zero(size)};
  if (spec.input != DType::kFloat32) {
    float_stages.widen(tile.x, spec.input, tile.count, room.values.data());
    tile.x = reinterpret_cast<const std::byte*>(room.values.data());
  }
  stages.find_peaks(tile, keeps_sign, room.peaks.data());
  for (size_t block = 0; skips_nan && block < count; ++block) {
    const size_t bytes = size * sizeof(float);
    if (std::isnan(room.peaks[block]))
      room.peaks[block] = std::fabs(PeakOf(0, {tile.x + block * bytes, bytes}, skips_nan));
  }
  Scale(arrays, 0, count, room);
  Encode(room, tile);
}

void BlockQuantizer::Plan::RunAlone(const Arrays& arrays, size_t block, Room& room) const {
  const Layout& layout = spec.layout;
  const size_t step = layout.inner();
  const size_t start = block / step % layout.blocks() * layout.block_size();
  const size_t length = std::min(layout.block_size(), layout.extent() - start);
  const size_t origin =
      (block / step / layout.blocks() * layout.extent() + start) * step + block % step;
  const size_t width = Bytes(spec.input);
  std::array<std::byte, kTileLanes * sizeof(float)> packed;
  const auto values = std::as_bytes(std::span(room.values));
  // Widens the elements from `done` on, as many as a tile holds, and gives their number.
  const auto gather = [&](size_t done) {
    const size_t count = std::min(kTileLanes, length - done);
    std::memset(packed.data(), 0, WholeGranules(count) * width);
    for (size_t i = 0; i < count; ++i)
      std::memcpy(&packed[i * width], arrays.x + (origin + (done + i) * step) * width, width);
    float_stages.widen(packed.data(), spec.input, WholeGranules(count), room.values.data());
    return count;
  };
  float peak = 0;
  for (size_t done = 0; done < length; done += kTileLanes)
    peak = PeakOf(peak, values.first(gather(done) * sizeof(float)), skips_nan);
  room.peaks[0] = keeps_sign ? peak : std::fabs(peak);
  Scale(arrays, block, 1, room);
  for (size_t done = 0; done < length; done += kTileLanes) {
    const size_t count = length <= kTileLanes ? length : gather(done);
    Encode(room, {.x = values.data(),
                  .y = packed.data(),
                  .count = WholeGranules(count),
                  .spacing = Spacing::kBlocks,
                  .block_shift = std::countr_zero(kTileLanes)});
    for (size_t i = 0; i < count; ++i) arrays.y[origin + (done + i) * step] = packed[i];
  }
}

void BlockQuantizer::Plan::Run(const Arrays& arrays, size_t first, size_t end) const {
  const Layout& layout = spec.layout;
  const size_t size = layout.block_size();
  const bool has_chunks = layout.inner() == 1 && std::has_single_bit(size) &&
                          kShortestVectorBlock <= size && size <= kTileLanes;
  Room room;
  while (first < end) {
    size_t count = has_chunks ? std::min(end - first, kChunk / size) : 0;
    // Rows that end in a short block do not follow one another.
    const size_t row = first / layout.blocks();
    const size_t whole = layout.extent() / size;
    const bool ends_short = layout.extent() % size != 0;
    if (ends_short) count = std::min(count, row * layout.blocks() + whole - first);
    count -= count % std::max<size_t>(kGranule / size, 1);
    if (count == 0) {
      RunAlone(arrays, first++, room);
      continue;
    }
    const size_t element =
        ends_short ? row * layout.extent() + first % layout.blocks() * size : first * size;
    RunChunk({arrays.x + element * Bytes(spec.input), arrays.y + element,
              arrays.scales + first * Bytes(scale_type)},
             count, room);
    first += count;
  }
}

Result<BlockQuantizer> BlockQuantizer::Create(const BlockQuantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return BlockQuantizer(std::make_shared<const Plan>(spec, target));
}

Status BlockQuantizer::Run(ConstView x, MutableView y, MutableView scales, Threads* threads) const {
  const Layout& layout = plan_->spec.layout;
  const Status status =
      FirstFailure({CheckOperands({x, y}, plan_->spec.input, plan_->spec.output, layout),
                    Require(scales.Holds(plan_->scale_type, layout.parameters()),
                            "the scales have the wrong type or size"),
                    Require(AreApart(scales.bytes, x.bytes) && AreApart(scales.bytes, y.bytes),
                            "the scales overlap another array")});
  if (!status.ok()) return status;
  const size_t blocks = std::max<size_t>(kElementsOfAJob / layout.block_size(), 1);
  Share(threads, (layout.parameters() + blocks - 1) / blocks, JobOrder::kByShares,
        [&](size_t /*worker*/, Jobs& jobs) {
          while (const std::optional<size_t> job = jobs.Take()) {
            plan_->Run({x.bytes.data(), y.bytes.data(), scales.bytes.data()}, *job * blocks,
                       std::min((*job + 1) * blocks, layout.parameters()));
          }
        });
  return {};
}

}  // namespace qverify::kernels
