// Reads the caller's weights and per-channel arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels::internal::conv {

template <class T>
T ElementOf(ConstView view, size_t index) {
  T value{};
  std::memcpy(&value, view.bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

// The entry for a channel, in an array that may have one for all.
template <class T>
T ForChannel(std::span<const T> values, size_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

// The weights less their zero points.
struct CenteredWeights {
  CenteredWeights(const ConvParams& params, Direction direction);

  // What one tap gives to one output channel, for each input channel of its group.
  std::span<const int32_t> Of(const Tap& row, const Tap& column, int64_t channel) const {
    const int64_t run = (channel * kernel_height + row.index) * kernel_width + column.index;
    return {values.data() + run * group_inputs, static_cast<size_t>(group_inputs)};
  }

  int64_t kernel_height;
  int64_t kernel_width;
  int64_t group_inputs;
  std::vector<int32_t> values;      // [output channel][row][column][input channel of the group].
  std::vector<int64_t> magnitudes;  // For each output channel, the sum of its |values|.
  int32_t peak = 0;                 // The largest |value|.
};

}  // namespace qverify::kernels::internal::conv
