#include "reference/operators/conv_scatter.h"

#include <string_view>

#include "reference/reference.h"

namespace qverify::reference {
namespace {

// The operands less their zero points, with input channels innermost.
class Operands {
 public:
  explicit Operands(const ConvOp& op)
      : op_(op),
        inputs_(op.input_channels / op.groups),
        outputs_(op.output_channels / op.groups),
        data_(Reordered(op.x, op.data_layout, "NHWC")),
        weights_(Reordered(op.w, op.kernel_layout, "HWOI")) {
    const auto zx = static_cast<int32_t>(op.input_zero_point.IntAt(0));
    for (int32_t& value : data_) value -= zx;
    const bool per_channel = op.kernel_zero_point.rank() != 0;
    for (size_t index = 0; index < weights_.size(); ++index) {
      const size_t group = index % op.input_channels / inputs_;
      const size_t channel = group * outputs_ + index / op.input_channels % outputs_;
      weights_[index] -=
          static_cast<int32_t>(op.kernel_zero_point.IntAt(per_channel ? channel : 0));
    }
  }

  // `pixel` counts over N, H and W; `tap` over the kernel's H and W.
  std::span<const int32_t> Data(size_t pixel, size_t channel) const {
    return {&data_[pixel * op_.input_channels + channel / outputs_ * inputs_], inputs_};
  }
  std::span<const int32_t> Weights(size_t tap, size_t channel) const {
    const size_t row = tap * outputs_ + channel % outputs_;
    return {&weights_[row * op_.input_channels + channel / outputs_ * inputs_], inputs_};
  }

 private:
  const ConvOp& op_;
  size_t inputs_;   // Of one group.
  size_t outputs_;  // Of one group.
  std::vector<int32_t> data_;
  std::vector<int32_t> weights_;
};

bool IsChannelsLast(const ConvOp& op) { return op.out_layout == "NHWC"; }
size_t OutputPixels(const ConvOp& op) { return op.height.output * op.width.output; }

}  // namespace

std::vector<int32_t> Reordered(const Tensor& tensor, std::string_view layout,
                               std::string_view wanted) {
  struct Walk {
    size_t extent;
    size_t stride;
  };
  std::vector<Walk> axes;
  for (const char letter : wanted) {
    const size_t axis = layout.find(letter);
    size_t stride = 1;
    for (size_t later = axis + 1; later < 4; ++later) stride *= tensor.shape()[later];
    axes.push_back({static_cast<size_t>(tensor.shape()[axis]), stride});
  }
  std::vector<int32_t> values(tensor.size());
  for (size_t index = 0; index < values.size(); ++index) {
    size_t rest = index;
    size_t source = 0;
    for (size_t axis = 4; axis-- > 0; rest /= axes[axis].extent) {
      source += rest % axes[axis].extent * axes[axis].stride;
    }
    values[index] = static_cast<int32_t>(tensor.IntAt(source));
  }
  return values;
}

int64_t Landing(const ConvExtent& extent, int64_t i, int64_t k) {
  const int64_t position = i * extent.stride + k * extent.dilation - extent.pad_begin;
  return 0 <= position && position < extent.output ? position : -1;
}

void Scatter(const ConvOp& op, const std::function<void(const Contribution&)>& add) {
  const Operands operands(op);
  const size_t channels = op.output_channels;
  const size_t channel_stride = IsChannelsLast(op) ? 1 : OutputPixels(op);
  const size_t pixel_stride = IsChannelsLast(op) ? channels : 1;
  const int64_t input_pixels = op.height.input * op.width.input;

  for (int64_t tap = 0; tap < op.height.kernel * op.width.kernel; ++tap) {
    for (int64_t pixel = 0; pixel < op.batch * input_pixels; ++pixel) {
      const int64_t ih = pixel % input_pixels / op.width.input;
      const int64_t oh = Landing(op.height, ih, tap / op.width.kernel);
      const int64_t ow = Landing(op.width, pixel % op.width.input, tap % op.width.kernel);
      if (oh < 0 || ow < 0) continue;
      const size_t image = pixel / input_pixels * OutputPixels(op) * channels;
      const size_t first = image + (oh * op.width.output + ow) * pixel_stride;
      for (size_t channel = 0; channel < channels; ++channel) {
        add({first + channel * channel_stride, channel, operands.Data(pixel, channel),
             operands.Weights(tap, channel)});
      }
    }
  }
}

size_t OutputElements(const ConvOp& op) { return op.batch * op.output_channels * OutputPixels(op); }

size_t OutputChannelOf(const ConvOp& op, size_t output) {
  return (IsChannelsLast(op) ? output : output / OutputPixels(op)) % op.output_channels;
}

size_t ChannelsLastIndexOf(const ConvOp& op, size_t output) {
  if (IsChannelsLast(op)) return output;
  const size_t image = output / OutputPixels(op) / op.output_channels;
  const size_t pixel = image * OutputPixels(op) + output % OutputPixels(op);
  return pixel * op.output_channels + OutputChannelOf(op, output);
}

// Differences of 16-bit values are below 2^16, and an output has at most 2^28 products, one for
// each weight. So sums stay below 2^60, and int64 is exact.
std::vector<int64_t> Accumulators(const ConvOp& op) {
  static_assert(kMaxElements <= size_t{1} << 31);
  std::vector<int64_t> sums(OutputElements(op));
  Scatter(op, [&](const Contribution& contribution) {
    int64_t sum = 0;
    for (size_t i = 0; i < contribution.data.size(); ++i) {
      sum += int64_t{contribution.data[i]} * contribution.weights[i];
    }
    sums[contribution.output] += sum;
  });
  return sums;
}

}  // namespace qverify::reference
