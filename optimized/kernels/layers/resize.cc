// Each input row that is needed is stretched to the output's width once. An output row then blends
// two of those, element by element.
#include "optimized/kernels/resize.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "optimized/kernels/internal/walk.h"
#include "optimized/kernels/layers/plan.h"
#include "optimized/kernels/layers/stages.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using Bilinear = ResizeArithmetic::Bilinear;

// Both fixed-point forms fit this many fraction bits.
constexpr int kWeightBits = 11;

// The two inputs around an output, and their weights.
struct Neighbours {
  int32_t FixedWeight(size_t side) const {
    return static_cast<int32_t>(weights[side] * (1 << kWeightBits));
  }

  std::array<int64_t, 2> inputs{};
  std::array<float, 2> weights{};
};

// Where output `i` lies among the inputs, before that is limited to the image.
double PositionOf(int64_t i, ResizeGeometry::Axis axis, const ResizeGeometry& g,
                  const ResizeArithmetic& arithmetic) {
  if (g.aligns_corners && axis.output > 1) axis = {axis.input - 1, axis.output - 1};
  const float step = static_cast<float>(axis.input) / static_cast<float>(axis.output);
  const auto index = static_cast<float>(i);
  if (!g.is_bilinear) {
    const bool is_q16 = arithmetic.nearest == ResizeArithmetic::Nearest::kStepQ16 &&
                        !g.aligns_corners && !g.has_half_pixels;
    const int64_t step_q16 = (axis.input << 16) / axis.output + 1;
    if (is_q16) return std::floor(std::ldexp(static_cast<double>(i * step_q16), -16));
    const float place =
        static_cast<float>(static_cast<double>(i) + (g.has_half_pixels ? 0.5 : 0)) * step;
    return g.aligns_corners ? std::round(place) : std::floor(place);
  }
  if (arithmetic.bilinear == Bilinear::kStepQ10) {
    const int64_t step_q10 = ((axis.input << 10) + axis.output / 2) / axis.output;
    const int64_t start = g.has_half_pixels ? step_q10 / 2 - (1 << 9) : 0;
    return std::ldexp(static_cast<double>(start + i * step_q10), -10);
  }
  if (arithmetic.bilinear != Bilinear::kWeightsQ11)
    return g.has_half_pixels ? (index + 0.5F) * step - 0.5F : index * step;
  const double place = index * step + (g.has_half_pixels ? 0.5F * step - 0.5F : 0);
  return std::ldexp(std::nearbyint(std::ldexp(place, kWeightBits)), -kWeightBits);
}

bool BlendsFloats(const ResizeGeometry& g, const ResizeArithmetic& arithmetic) {
  return g.is_bilinear && arithmetic.bilinear >= Bilinear::kFloat32;
}

// In floats, a position before the first input keeps its weights, though both are of that input.
std::vector<Neighbours> NeighboursAlong(ResizeGeometry::Axis axis, const ResizeGeometry& g,
                                        const ResizeArithmetic& arithmetic) {
  std::vector<Neighbours> all(axis.output);
  const IntRange image = {0, axis.input - 1};
  for (int64_t i = 0; i < axis.output; ++i) {
    const double lowest = BlendsFloats(g, arithmetic) ? -1 : 0;
    const double place = std::clamp(PositionOf(i, axis, g, arithmetic), lowest,
                                    static_cast<double>(image.max) - lowest);
    const int64_t below = Saturated(std::floor(place), image);
    const auto weight = static_cast<float>(place - static_cast<double>(below));
    all[i] = {{below, Saturated(std::ceil(place), image)}, {1 - weight, weight}};
  }
  return all;
}

// A unit is one row of an output. An NCHW image counts as many of one channel.
class Resizer {
 public:
  Resizer(const CodesParams& params, const ResizeGeometry& g, const ResizeArithmetic& arithmetic,
          Target target)
      : geometry_(g),
        arithmetic_(arithmetic),
        output_{params.output.dtype, params.range()},
        stages_(&LayerStagesFor(target)),
        channels_(g.layout == ImageLayout::kNhwc ? g.channels : 1),
        length_(g.width.output * channels_),
        rows_(NeighboursAlong(g.height, g, arithmetic)),
        columns_(NeighboursAlong(g.width, g, arithmetic)) {
    for (size_t side = 0; side < 2 && BlendsFloats(g, arithmetic); ++side) {
      for (const Neighbours& column : columns_)
        column_weights_[side].insert(column_weights_[side].end(), channels_, column.weights[side]);
      column_weights_[side].resize(WholeGranules(length_));
    }
  }

  // Two stretched rows, each of two arrays.
  size_t scratch_bytes() const { return geometry_.is_bilinear ? 4 * ArrayBytes() : 0; }

  void operator()(const LayerPart& part) const {
    std::array<const std::byte*, 2> stretched{};  // The input rows that the scratch holds.
    for (size_t unit = part.begin; unit < part.end; ++unit) {
      const Neighbours& down = rows_[unit % rows_.size()];
      const auto input_row = [&](size_t side) {
        return part.x + (unit / rows_.size() * geometry_.height.input + down.inputs[side]) *
                            geometry_.width.input * channels_;
      };
      std::byte* const y = part.y + unit * length_;
      if (!geometry_.is_bilinear) {
        if (std::exchange(stretched[0], input_row(0)) == input_row(0)) {
          std::memcpy(y, y - length_, length_);
        } else {
          CopyNearest(input_row(0), y);
        }
        continue;
      }
      // The two rows are the same or neighbours, so their parity can choose their place.
      std::array<std::byte*, 2> rows{};
      for (const size_t side : {0, 1}) {
        const size_t place = down.inputs[side] % 2;
        rows[side] = part.scratch + place * 2 * ArrayBytes();
        if (std::exchange(stretched[place], input_row(side)) != input_row(side))
          Stretch(input_row(side), rows[side]);
      }
      BlendRows(down, rows, y);
    }
  }

 private:
  size_t ArrayBytes() const { return WholeGranules(length_) * sizeof(float); }

  void CopyNearest(const std::byte* row, std::byte* y) const {
    for (size_t column = 0; column < columns_.size(); ++column)
      std::copy_n(row + columns_[column].inputs[0] * channels_, channels_, y + column * channels_);
    if (output_.range == RangeOf(output_.dtype)) return;
    for (std::byte& code : std::span(y, length_))
      code = static_cast<std::byte>(std::clamp<int64_t>(CodeOf(code, FlipOf(output_.dtype)),
                                                        output_.range.min, output_.range.max));
  }

  // `value(first, second, weights)` gives an element from the codes on its two sides.
  template <class T, class Value>
  void Fill(const std::byte* row, std::byte* array, const Value& value) const {
    const uint8_t flip = FlipOf(output_.dtype);
    const size_t channels = channels_;
    auto* to = reinterpret_cast<T*>(array);
    for (const Neighbours& across : columns_) {
      const std::byte* const left = row + across.inputs[0] * channels;
      const std::byte* const right = row + across.inputs[1] * channels;
      const int32_t weight = across.FixedWeight(1);
      for (size_t channel = 0; channel < channels; ++channel)
        *to++ = static_cast<T>(
            value(CodeOf(left[channel], flip), CodeOf(right[channel], flip), weight));
    }
    std::fill_n(to, WholeGranules(length_) - length_, 0);
  }

  void Stretch(const std::byte* row, std::byte* to) const {
    if (!BlendsFloats(geometry_, arithmetic_))
      return Fill<int32_t>(row, to, [](int32_t left, int32_t right, int32_t weight) {
        return left * (1 << kWeightBits) + (right - left) * weight;
      });
    Fill<float>(row, to, [](int32_t left, int32_t, int32_t) { return left; });
    Fill<float>(row, to + ArrayBytes(), [](int32_t, int32_t right, int32_t) { return right; });
  }

  void BlendRows(const Neighbours& down, std::array<std::byte*, 2> rows, std::byte* y) const {
    Blend blend = {.shift = 2 * kWeightBits,
                   .ties_away = arithmetic_.rounding == Rounding::kAway,
                   .row_weights = down.weights,
                   .has_one_weight = arithmetic_.bilinear == Bilinear::kFloat32Weights};
    for (const size_t side : {0, 1}) {
      blend.sums[side] = reinterpret_cast<const int32_t*>(rows[side]);
      blend.weights[side] = down.FixedWeight(side);
      blend.codes[side] = {reinterpret_cast<const float*>(rows[side]),
                           reinterpret_cast<const float*>(rows[side] + ArrayBytes())};
      blend.column_weights[side] = column_weights_[side].data();
    }
    const auto stage =
        BlendsFloats(geometry_, arithmetic_) ? stages_->blend_floats : stages_->blend_sums;
    Lanes<int32_t> levels;
    for (size_t first = 0; first < length_; first += kTileLanes) {
      const size_t count = std::min(kTileLanes, length_ - first);
      stage(blend, first, WholeGranules(count), levels.data());
      stages_->store_codes(levels.data(), 0, output_, count, y + first);
    }
  }

  ResizeGeometry geometry_;
  ResizeArithmetic arithmetic_;
  PackedCodes output_;
  const LayerStages* stages_;
  size_t channels_;
  size_t length_;  // Of an output row.
  std::vector<Neighbours> rows_;
  std::vector<Neighbours> columns_;
  std::array<std::vector<float>, 2> column_weights_;  // For each element of an output row.
};

bool IsOffered(const ResizeGeometry& g, const ResizeArithmetic& arithmetic) {
  if (!g.is_bilinear) return arithmetic.nearest != ResizeArithmetic::Nearest::kExact;
  if (arithmetic.bilinear == Bilinear::kExact) return false;
  // To round a tie away from 0 is not the same as away from the zero point.
  return arithmetic.rounding == Rounding::kUp ||
         (arithmetic.rounding == Rounding::kAway && arithmetic.result == CodesResult::kAsItIs &&
          !BlendsFloats(g, arithmetic));
}

}  // namespace

Result<CodesLayer> PrepareResize(const CodesParams& params, const ResizeGeometry& geometry,
                                 const ResizeArithmetic& arithmetic, Target target) {
  const auto& [batch, channels, height, width, layout, is_bilinear, aligns_corners,
               has_half_pixels] = geometry;
  const auto [least, most] = std::minmax({height.input, height.output, width.input, width.output});
  if (least < 1 || most > INT32_MAX)
    return Status::Invalid("heights and widths must be from 1 to 2^31 - 1");
  const std::optional<size_t> inputs = ElementsOf({batch, channels, height.input, width.input});
  const std::optional<size_t> outputs = ElementsOf({batch, channels, height.output, width.output});
  if (!inputs || !outputs) return kBadShape;
  if (const Status status = CheckParams(params); !status.ok()) return status;
  if (params.input != params.output) return kMustKeepQuantization;
  if (!IsOffered(geometry, arithmetic)) return kFormNotOffered;
  const Resizer resizer(params, geometry, arithmetic, target);
  const size_t rows = batch * (layout == ImageLayout::kNhwc ? 1 : channels) * height.output;
  return LayerOf({params.input.dtype, params.output.dtype, *inputs, *outputs, rows,
                  resizer.scratch_bytes(), resizer});
}

}  // namespace qverify::kernels
