#include "bench/operators/conv2d_transpose/plain_conv.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace qverify::bench::internal {
namespace {

const int8_t* Int8s(const Tensor& tensor) {
  return reinterpret_cast<const int8_t*>(tensor.bytes().data());
}

// Calls `action` with each tap that reaches this output index, and the input that it takes.
template <class Action>
void ForEachTap(const ConvExtent& extent, int64_t output, const Action& action) {
  const int64_t uncropped = output + extent.pad_begin;
  int64_t input = uncropped / extent.stride;
  for (int64_t tap = uncropped % extent.stride; tap < extent.kernel && input >= 0;
       tap += extent.stride, --input) {
    if (input < extent.input) action(tap, input);
  }
}

// away(up(sum * multiplier / 2^31) / 2^right_shift).
int64_t Rescale(int32_t sum, int32_t multiplier, int right_shift) {
  const int64_t high = (int64_t{sum} * multiplier + (1 << 30)) >> 31;
  if (right_shift == 0) return high;
  return (high + (int64_t{1} << (right_shift - 1)) - (high < 0 ? 1 : 0)) >> right_shift;
}

}  // namespace

PlainConv::PlainConv(const TransposedConvOp& op)
    : op_(op),
      input_zero_point_(static_cast<int16_t>(op.input_zero_point.IntAt(0))),
      output_zero_point_(static_cast<int32_t>(op.rescaling->output_zero_point.IntAt(0))),
      sums_(static_cast<size_t>(op.output_channels)),
      output_(ElementCount({op.batch, op.height.output, op.width.output, op.output_channels})) {
  const auto& scales = std::get<ScaleRatio>(op.rescaling->ratio);
  for (size_t channel = 0; channel < sums_.size(); ++channel) {
    const double ratio =
        scales.input.FloatAt(0) * scales.kernel.FloatAt(channel) / scales.output.FloatAt(0);
    int exponent = 0;
    int64_t multiplier = std::llround(std::ldexp(std::frexp(ratio, &exponent), 31));
    if (multiplier == int64_t{1} << 31) {
      multiplier /= 2;
      ++exponent;
    }
    channels_.push_back({static_cast<int32_t>(op.bias->IntAt(channel)),
                         static_cast<int32_t>(multiplier), -exponent});
  }
}

void PlainConv::AddTap(const int8_t* pixel, int64_t tap) {
  const int64_t group_inputs = op_.input_channels / op_.groups;
  const int64_t group_outputs = op_.output_channels / op_.groups;
  const int64_t filter_size = op_.height.kernel * op_.width.kernel * op_.input_channels;
  const int8_t* const weights = Int8s(op_.w) + tap * op_.input_channels;
  int32_t* sums = sums_.data();
  for (int64_t first = 0; first < op_.input_channels; first += group_inputs) {
    for (int64_t output = 0; output < group_outputs; ++output) {
      const int8_t* const filter = weights + output * filter_size;
      int32_t sum = 0;
      for (int64_t i = first; i < first + group_inputs; ++i) {
        sum += static_cast<int16_t>(pixel[i] - input_zero_point_) * filter[i];
      }
      *sums++ += sum;
    }
  }
}

void PlainConv::ComputePixel(int64_t image, int64_t row, int64_t column, int8_t* out) {
  std::ranges::transform(channels_, sums_.begin(), &Channel::bias);
  ForEachTap(op_.height, row, [&](int64_t tap_row, int64_t input_row) {
    ForEachTap(op_.width, column, [&](int64_t tap_column, int64_t input_column) {
      const int64_t pixel = (image * op_.height.input + input_row) * op_.width.input + input_column;
      AddTap(Int8s(op_.x) + pixel * op_.input_channels, tap_row * op_.width.kernel + tap_column);
    });
  });
  std::ranges::transform(sums_, channels_, out, [&](int32_t sum, const Channel& channel) {
    const int64_t code = Rescale(sum, channel.multiplier, channel.right_shift) + output_zero_point_;
    return static_cast<int8_t>(std::clamp(code, op_.output.range.min, op_.output.range.max));
  });
}

void PlainConv::Run() {
  int8_t* out = output_.data();
  for (int64_t image = 0; image < op_.batch; ++image) {
    for (int64_t row = 0; row < op_.height.output; ++row) {
      for (int64_t column = 0; column < op_.width.output; ++column) {
        ComputePixel(image, row, column, out);
        out += op_.output_channels;
      }
    }
  }
}

}  // namespace qverify::bench::internal
