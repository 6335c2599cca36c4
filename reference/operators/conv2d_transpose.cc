#include "reference/operators/conv2d_transpose.h"

#include <array>
#include <string_view>
#include <utility>

#include "reference/operators/weighted.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using Coordinates4 = std::array<int64_t, 4>;

// The element at the coordinates that `axes` names, of a tensor whose own order is `layout`.
Real ElementAt(const Tensor& tensor, std::string_view layout, std::string_view axes,
               const Coordinates4& at) {
  size_t index = 0;
  for (size_t axis = 0; axis < 4; ++axis)
    index = index * tensor.shape()[axis] + at[axes.find(layout[axis])];
  return ValueAt(tensor, index);
}

// Each kernel position k and input position i with i * stride + k * dilation - padding = output.
std::vector<std::pair<int64_t, int64_t>> PairsLandingOn(int64_t output, const ConvExtent& extent) {
  std::vector<std::pair<int64_t, int64_t>> pairs;
  for (int64_t k = 0; k < extent.kernel; ++k) {
    for (int64_t i = 0; i < extent.input; ++i) {
      if (i * extent.stride + k * extent.dilation - extent.pad_begin == output)
        pairs.emplace_back(k, i);
    }
  }
  return pairs;
}

}  // namespace

size_t TransposedConvolution::ChannelOf(size_t index) const {
  return op_.PlaceOf(index, op_.output_channels)[1];
}

std::vector<Tap> TransposedConvolution::TapsOf(size_t index) const {
  const auto [n, channel, oh, ow] = op_.PlaceOf(index, op_.output_channels);
  const int64_t inputs_of_a_group = op_.input_channels / op_.groups;
  const int64_t outputs_of_a_group = op_.output_channels / op_.groups;
  const int64_t g = channel / outputs_of_a_group;
  const int64_t o = channel % outputs_of_a_group;
  std::vector<Tap> taps;
  for (const auto& [kh, ih] : PairsLandingOn(oh, op_.height)) {
    for (const auto& [kw, iw] : PairsLandingOn(ow, op_.width)) {
      Tap& tap = taps.emplace_back();
      for (int64_t i = g * inputs_of_a_group; i < (g + 1) * inputs_of_a_group; ++i) {
        tap.push_back({ElementAt(op_.x, op_.data_layout, "NCHW", {n, i, ih, iw}),
                       ElementAt(op_.w, op_.kernel_layout, "IOHW", {i, o, kh, kw})});
      }
    }
  }
  return taps;
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const TransposedConvOp& op,
                                         const ConvArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, {arithmetic}, std::make_unique<TransposedConvolution>(op));
}

}  // namespace qverify::reference
