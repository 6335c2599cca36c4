// TensorFlow Lite's transposed convolution, one output at a time.
#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "properties/faults/fixed_point.h"
#include "properties/faults/kernels.h"
#include "properties/faults/operand.h"

namespace qverify::faults {
namespace {

using enum Bug;

ConvExtent Misread(ConvExtent extent, const ConvExtent& other, Bug bug) {
  if (bug == kPaddingSidesSwapped) extent.pad_begin = extent.pad_end;
  if (bug == kPaddingAxesSwapped) extent.pad_begin = other.pad_begin;
  if (bug == kDilationIgnored || (bug == kDilationLostWithStride && extent.stride > 1)) {
    extent.dilation = 1;
  }
  return extent;
}

// Rows are flushed from a rolling buffer by whole strides, and only while there is input.
ConvExtent WithSlippedRows(ConvExtent rows, Bug bug) {
  if (bug == kTopPaddingOffStride)
    rows.pad_begin += (rows.stride - rows.pad_begin % rows.stride) % rows.stride;
  if (bug == kPaddingPastInput)
    rows.pad_begin += std::max<int64_t>(rows.pad_begin - rows.input * rows.stride, 0);
  return rows;
}

// The input position that reaches an output through a tap, or -1 if none does.
int64_t Source(const ConvExtent& extent, int64_t output, int64_t tap) {
  const int64_t spread = output + extent.pad_begin - tap * extent.dilation;
  const bool hits =
      spread >= 0 && spread % extent.stride == 0 && spread / extent.stride < extent.input;
  return hits ? spread / extent.stride : -1;
}

class Convolution {
 public:
  Convolution(const TransposedConvOp& op, const ConvArithmetic& arithmetic, Bug bug)
      : op_(op),
        arithmetic_(arithmetic),
        bug_(bug),
        x_(op.x, op.data_layout, "NCHW"),
        w_(op.w, op.kernel_layout, "IOHW"),
        height_(WithSlippedRows(Misread(op.height, op.width, bug), bug)),
        width_(Misread(op.width, op.height, bug)),
        inputs_(op.input_channels / op.groups),
        outputs_(op.output_channels / op.groups) {}

  int64_t Output(const OutputPlace& at) const {
    if (bug_ == kFirstImageOnly && at.image > 0) return 0;
    const bool is_added = at.row >= height_.output - height_.output_padding ||
                          at.column >= width_.output - width_.output_padding;
    const std::vector<int64_t> sums =
        bug_ == kOutputPaddingLeftBlank && is_added ? std::vector<int64_t>(inputs_) : Sums(at);
    const int64_t entry = bug_ == kBiasFromFirstGroup ? at.channel % outputs_ : at.channel;
    const int64_t bias = op_.bias ? IntOf(*op_.bias, entry) : 0;
    const IntRange range =
        bug_ == kActivationIgnored ? RangeOf(op_.output.dtype) : op_.output.range;
    return Clamp(Level(sums, bias, at.channel), range);
  }

 private:
  int64_t Weight(int64_t group, int64_t input, int64_t output, int64_t kh, int64_t kw) const {
    if (bug_ == kKernelChannelsSwapped && inputs_ == outputs_) std::swap(input, output);
    return w_(group * inputs_ + input, output, kh, kw);
  }

  // One for each input channel of the group.
  std::vector<int64_t> Sums(const OutputPlace& at) const {
    std::vector<int64_t> sums(inputs_);
    for (int64_t tap = 0; tap < height_.kernel * width_.kernel; ++tap) {
      AddTap(at, tap / width_.kernel, tap % width_.kernel, sums);
    }
    return sums;
  }

  void AddTap(const OutputPlace& at, int64_t kh, int64_t kw, std::vector<int64_t>& sums) const {
    const int64_t row = Source(height_, at.row, kh);
    int64_t column = Source(width_, at.column, kw);
    if (bug_ == kCoordinateInSignedChar && std::max(row, column) > INT8_MAX) return;
    const int64_t border = width_.dilation * (width_.kernel - 1) - width_.pad_begin;
    if (bug_ == kLongLeftBorder && border >= 23 &&
        at.column + width_.pad_begin < kw * width_.dilation)
      column = 0;
    const bool hits = row >= 0 && column >= 0;
    if (!hits && bug_ != kPadsWithRawZero) return;
    const bool saturates = bug_ == kPairSumSaturates && op_.x.dtype() == DType::kUInt8 &&
                           op_.w.dtype() == DType::kInt8;
    const int64_t x_zero = IntOf(op_.input_zero_point, 0);
    const int64_t w_zero = IntOf(op_.kernel_zero_point, at.channel);
    int64_t pair = 0;
    for (int64_t i = 0; i < inputs_; ++i) {
      const int64_t channel = at.channel / outputs_ * inputs_ + i;
      const int64_t x = hits ? x_(at.image, channel, row, column) : 0;
      const int64_t w = Weight(at.channel / outputs_, i, at.channel % outputs_, kh, kw);
      sums[i] += (x - x_zero) * (w - w_zero);
      pair = (i % 2 == 0 ? 0 : pair) + x * w;
      if (saturates) sums[i] += Clamp(pair, RangeOf(DType::kInt16)) - pair;
    }
  }

  Wide Level(const std::vector<int64_t>& sums, int64_t bias, int64_t channel) const {
    const Wide total = std::accumulate(sums.begin(), sums.end(), Wide{bias});
    if (!op_.rescaling) return total;
    const int64_t zero_point = IntOf(op_.rescaling->output_zero_point, 0);
    const auto* scales = std::get_if<ScaleRatio>(&op_.rescaling->ratio);
    if (bug_ == kScalesOnInputChannels && scales != nullptr && scales->kernel.rank() > 0 &&
        op_.input_channels == op_.output_channels && inputs_ > 1) {
      return ScaledByInputChannel(sums, bias, channel) + zero_point;
    }
    const Multiplier multiplier = MultiplierOf(channel);
    const bool is_short =
        arithmetic_.requantize.multiplier == RequantizeArithmetic::Multiplier::kQ15;
    return (is_short ? multiplier.Shortened().RoundOnce(total) : multiplier.RoundTwice(total)) +
           zero_point;
  }

  Multiplier MultiplierOf(int64_t channel) const {
    return Multiplier::Of(*op_.rescaling, channel,
                          arithmetic_.product == ConvArithmetic::Product::kFloat32);
  }

  Wide ScaledByInputChannel(const std::vector<int64_t>& sums, int64_t bias, int64_t channel) const {
    double level = static_cast<double>(bias) * MultiplierOf(channel).ratio();
    for (int64_t i = 0; i < inputs_; ++i) {
      level +=
          static_cast<double>(sums[i]) * MultiplierOf(channel / outputs_ * inputs_ + i).ratio();
    }
    return ToWide(std::round(level));
  }

  const TransposedConvOp& op_;
  ConvArithmetic arithmetic_;
  Bug bug_;
  Operand x_;
  Operand w_;
  ConvExtent height_;
  ConvExtent width_;
  int64_t inputs_;   // Of one group.
  int64_t outputs_;  // Of one group.
};

}  // namespace

Reply Compute(const TransposedConvOp& op, const ConvArithmetic& arithmetic, Bug bug) {
  if (op.bias && IsFloat(op.bias->dtype()))
    return Reply::Unsupported("the bias must be an integer");
  // A row of sums ends with max(kernel, stride) columns, but is sized by the other axis's stride.
  const int64_t excess =
      std::max(op.width.kernel, op.width.stride) - std::max(op.width.kernel, op.height.stride);
  if (bug == kScratchByHeightStride && excess > 0) {
    const int64_t bytes =
        4 * excess * op.output_channels * std::max(op.height.kernel, op.height.stride);
    return {Reply::Kind::kMemory,
            {},
            "it wrote past the end of 'scratch', by " + std::to_string(bytes) + " bytes"};
  }
  const Convolution convolution(op, arithmetic, bug);
  return Reply::Outputs(
      {{"y", ImagesOf(op, op.output.dtype, op.output_channels,
                      [&](const OutputPlace& at) { return convolution.Output(at); })}});
}

}  // namespace qverify::faults
