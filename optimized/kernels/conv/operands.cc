#include "optimized/kernels/conv/operands.h"

#include <algorithm>
#include <cstdlib>

namespace qverify::kernels::internal::conv {
namespace {

// The elements between neighbours along the dimension that `letter` names.
int64_t PitchOf(char letter, const ConvParams& params, Direction direction) {
  const ConvGeometry& geometry = params.geometry;
  const char of_one_group = direction == Direction::kForward ? 'I' : 'O';
  int64_t pitch = 1;
  for (const char inner : params.kernel_layout.substr(params.kernel_layout.find(letter) + 1)) {
    if (inner == 'I') pitch *= geometry.input_channels;
    if (inner == 'O') pitch *= geometry.output_channels;
    if (inner == of_one_group) pitch /= geometry.groups;
    if (inner == 'H') pitch *= geometry.height.kernel;
    if (inner == 'W') pitch *= geometry.width.kernel;
  }
  return pitch;
}

int32_t WeightAt(ConstView weights, int64_t index) {
  const auto at = static_cast<size_t>(index);
  if (Bytes(weights.dtype) == 1) {
    return IsSigned(weights.dtype) ? ElementOf<int8_t>(weights, at)
                                   : ElementOf<uint8_t>(weights, at);
  }
  return IsSigned(weights.dtype) ? ElementOf<int16_t>(weights, at)
                                 : ElementOf<uint16_t>(weights, at);
}

}  // namespace

CenteredWeights::CenteredWeights(const ConvParams& params, Direction direction)
    : kernel_height(params.geometry.height.kernel),
      kernel_width(params.geometry.width.kernel),
      group_inputs(params.geometry.input_channels / params.geometry.groups) {
  const int64_t group_outputs = params.geometry.output_channels / params.geometry.groups;
  const int64_t input_pitch = PitchOf('I', params, direction);
  const int64_t output_pitch = PitchOf('O', params, direction);
  const int64_t row_pitch = PitchOf('H', params, direction);
  const int64_t column_pitch = PitchOf('W', params, direction);

  values.reserve(params.weights.size());
  for (int64_t channel = 0; channel < params.geometry.output_channels; ++channel) {
    const std::span<const int32_t> zero_points = params.kernel_zero_point;
    const int32_t zero_point =
        zero_points.empty() ? 0 : ForChannel(zero_points, static_cast<size_t>(channel));
    const int64_t filter = direction == Direction::kForward
                               ? channel * output_pitch
                               : channel / group_outputs * group_inputs * input_pitch +
                                     channel % group_outputs * output_pitch;
    int64_t magnitude = 0;
    for (int64_t tap = 0; tap < kernel_height * kernel_width; ++tap) {
      const int64_t run =
          filter + tap / kernel_width * row_pitch + tap % kernel_width * column_pitch;
      for (int64_t input = 0; input < group_inputs; ++input) {
        const int32_t value = WeightAt(params.weights, run + input * input_pitch) - zero_point;
        values.push_back(value);
        magnitude += std::abs(value);
        peak = std::max(peak, std::abs(value));
      }
    }
    magnitudes.push_back(magnitude);
  }
}

}  // namespace qverify::kernels::internal::conv
