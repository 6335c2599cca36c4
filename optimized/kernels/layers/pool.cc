// Finds the group of codes of each output. Outputs that lie side by side, as their groups do, share
// the lanes of a vector.
#include "optimized/kernels/pool.h"

#include <algorithm>
#include <vector>

#include "optimized/kernels/layers/averages.h"
#include "optimized/kernels/layers/plan.h"

namespace qverify::kernels {
namespace {

using namespace internal;

bool IsWindow(const ConvAxis& axis) {
  const auto within = [](int64_t value, int64_t least) {
    return value >= least && value <= INT32_MAX;
  };
  return within(axis.input, 1) && within(axis.kernel, 1) && within(axis.stride, 1) &&
         within(axis.pad_begin, 0) && within(axis.pad_end, 0) && axis.dilation == 1 &&
         axis.output_padding == 0 && axis.pad_begin < axis.kernel && axis.forward_output() > 0 &&
         (axis.forward_output() - 1) * axis.stride - axis.pad_begin < axis.input;
}

Status CheckPool(const CodesParams& params, const PoolGeometry& g) {
  if (!IsWindow(g.height) || !IsWindow(g.width))
    return Status::Invalid("each window must hold an element of x, and have no dilation");
  const bool has_sizes =
      ElementsOf({g.batch, g.channels, g.height.input, g.width.input}) &&
      ElementsOf({g.batch, g.channels, g.height.forward_output(), g.width.forward_output()});
  return has_sizes ? CheckParams(params) : kBadShape;
}

// A unit is one row of an output. An NCHW image counts as many of one channel.
class PoolWindows {
 public:
  PoolWindows(const CodesParams& params, const PoolGeometry& g)
      : height_(g.height),
        width_(g.width),
        channels_(g.layout == ImageLayout::kNhwc ? g.channels : 1),
        flip_(FlipOf(params.input.dtype)),
        rows_(std::min(g.height.kernel, g.height.input)) {
    for (size_t row = 0; row < rows_.size(); ++row) rows_[row] = row * width_.input * channels_;
  }

  size_t row_elements() const { return width_.forward_output() * channels_; }

  template <class Action>
  void ForEachGroup(const LayerPart& part, const Action& action) const {
    const int64_t output_height = height_.forward_output();
    const int64_t output_width = width_.forward_output();
    for (auto unit = static_cast<int64_t>(part.begin); unit < static_cast<int64_t>(part.end);
         ++unit) {
      const auto [top, rows] = Inside(height_, unit % output_height);
      const std::byte* const row =
          part.x + (unit / output_height * height_.input + top) * width_.input * channels_;
      for (int64_t column = 0; column < output_width; ++column) {
        const auto [left, columns] = Inside(width_, column);
        action(CodeGroup{row + left * channels_, std::span(rows_).first(rows), columns, channels_,
                         channels_, flip_});
      }
    }
  }

 private:
  // The first input of a window, and how many it has.
  static std::pair<int64_t, size_t> Inside(const ConvAxis& axis, int64_t output) {
    const int64_t start = output * axis.stride - axis.pad_begin;
    const int64_t first = std::max<int64_t>(start, 0);
    return {first, std::min(start + axis.kernel, axis.input) - first};
  }

  ConvAxis height_;
  ConvAxis width_;
  size_t channels_;
  uint8_t flip_;
  std::vector<size_t> rows_;
};

CodesLayer PoolLayer(const CodesParams& params, const PoolGeometry& g,
                     std::function<void(const LayerPart&)> run) {
  const size_t planes = g.batch * g.channels;
  const size_t rows =
      (g.layout == ImageLayout::kNhwc ? g.batch : planes) * g.height.forward_output();
  return LayerOf({params.input.dtype, params.output.dtype, planes * g.height.input * g.width.input,
                  planes * g.height.forward_output() * g.width.forward_output(), rows, 0,
                  std::move(run)});
}

// The axes of a mean. A unit is the run of outputs along the innermost axes, if those are kept.
class MeanGroups {
 public:
  MeanGroups(std::span<const int64_t> shape, std::span<const int64_t> kept, uint8_t flip)
      : group_{.columns = 1, .count = 1, .flip = flip} {
    size_t pitch = 1;
    for (size_t axis = shape.size(); axis-- > 0; pitch *= shape[axis]) {
      const auto extent = static_cast<size_t>(shape[axis]);
      if (extent == 1) continue;
      if (kept[axis] == 1) {
        AddAveraged(extent, pitch);
      } else if (pitch == group_.count) {
        group_.count *= extent;
      } else {
        outer_.emplace_back(extent, pitch);
      }
    }
  }

  size_t count() const { return group_.count; }

  CodeGroup At(const std::byte* x, size_t unit) const {
    CodeGroup group = group_;
    group.first = x;
    group.rows = rows_;
    for (const auto& [extent, pitch] : outer_) {
      group.first += unit % extent * pitch;
      unit /= extent;
    }
    return group;
  }

 private:
  // The innermost of these axes, and its neighbours, are the columns. The others are listed as
  // rows.
  void AddAveraged(size_t extent, size_t pitch) {
    if (group_.columns == 1) group_.column_pitch = pitch;
    if (pitch == group_.columns * group_.column_pitch) {
      group_.columns *= extent;
      return;
    }
    const size_t listed = rows_.size();
    for (size_t i = listed; i < listed * extent; ++i) rows_.push_back(rows_[i - listed] + pitch);
  }

  CodeGroup group_;
  std::vector<size_t> rows_ = {0};
  std::vector<std::pair<size_t, size_t>>
      outer_;  // The extent and the pitch of each other kept axis.
};

}  // namespace

Result<CodesLayer> PrepareMaxPool(const CodesParams& params, const PoolGeometry& geometry,
                                  Target target) {
  if (const Status status = CheckPool(params, geometry); !status.ok()) return status;
  if (params.input != params.output) return kMustKeepQuantization;
  return PoolLayer(params, geometry,
                   [windows = PoolWindows(params, geometry), range = params.range(),
                    find = LayerStagesFor(target).find_greatest](const LayerPart& part) {
                     std::byte* y = part.y + part.begin * windows.row_elements();
                     windows.ForEachGroup(part, [&](const CodeGroup& group) {
                       find(group, range, y);
                       y += group.count;
                     });
                   });
}

Result<CodesLayer> PrepareAveragePool(const CodesParams& params, const PoolGeometry& geometry,
                                      bool counts_padding, const MeanArithmetic& arithmetic,
                                      Target target) {
  if (const Status status = CheckPool(params, geometry); !status.ok()) return status;
  const MeanRule rule = {params, arithmetic, &LayerStagesFor(target), &WideStagesFor(target)};
  const int64_t area = geometry.height.kernel * geometry.width.kernel;
  if (const Status status = rule.Check(static_cast<double>(area)); !status.ok()) return status;
  return PoolLayer(
      params, geometry, [=, windows = PoolWindows(params, geometry)](const LayerPart& part) {
        Averages averages(rule, part.y + part.begin * windows.row_elements());
        windows.ForEachGroup(part, [&](const CodeGroup& group) {
          averages.Add(group, counts_padding
                                  ? area
                                  : static_cast<int64_t>(group.rows.size() * group.columns));
        });
        averages.Flush();
      });
}

Result<CodesLayer> PrepareMean(const CodesParams& params, std::span<const int64_t> shape,
                               std::span<const int64_t> kept, const MeanArithmetic& arithmetic,
                               Target target) {
  const size_t inputs = ElementsOf(shape).value_or(0);
  const bool fits = std::ranges::equal(
      shape, kept, [](int64_t own, int64_t left) { return left == own || left == 1; });
  if (inputs == 0 || !fits)
    return Status::Invalid("x needs from 1 to 2^40 elements, and each axis is kept or becomes 1");
  if (const Status status = CheckParams(params); !status.ok()) return status;
  const size_t outputs = ElementsOf(kept).value_or(1);
  const auto size = static_cast<int64_t>(inputs / outputs);
  const MeanRule rule = {params, arithmetic, &LayerStagesFor(target), &WideStagesFor(target)};
  if (const Status status = rule.Check(static_cast<double>(size)); !status.ok()) return status;
  const MeanGroups groups(shape, kept, FlipOf(params.input.dtype));
  const auto run = [=](const LayerPart& part) {
    Averages averages(rule, part.y + part.begin * groups.count());
    for (size_t unit = part.begin; unit < part.end; ++unit)
      averages.Add(groups.At(part.x, unit), size);
    averages.Flush();
  };
  return LayerOf(
      {params.input.dtype, params.output.dtype, inputs, outputs, outputs / groups.count(), 0, run});
}

}  // namespace qverify::kernels
