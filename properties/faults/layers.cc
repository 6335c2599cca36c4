// The ordinary convolutions and the products of matrices, one output at a time.

#include <cmath>

#include "properties/faults/fixed_point.h"
#include "properties/faults/kernels.h"
#include "properties/faults/operand.h"

namespace qverify::faults {
namespace {

int64_t CodeOfSum(const WeightedOp& op, const WeightedArithmetic& arithmetic, int64_t sum,
                  int64_t channel) {
  const Wide total = Wide{sum} + (op.bias ? IntOf(*op.bias, channel) : 0);
  if (!op.rescaling) return Clamp(total, op.output.range);
  const int64_t zero_point = IntOf(op.rescaling->output_zero_point, 0);
  if (arithmetic.requantize.steps != RequantizeArithmetic::Steps::kFloat32) {
    const Multiplier multiplier = Multiplier::Of(*op.rescaling, channel, /*float32_product=*/false);
    const bool is_short =
        arithmetic.requantize.multiplier == RequantizeArithmetic::Multiplier::kQ15;
    const Wide level =
        is_short ? multiplier.Shortened().RoundOnce(total) : multiplier.RoundTwice(total);
    return Clamp(level + zero_point, op.output.range);
  }
  const auto& scales = std::get<ScaleRatio>(op.rescaling->ratio);
  const float ratio =
      FloatOf(scales.input, 0) * FloatOf(scales.kernel, channel) / FloatOf(scales.output, 0);
  return Clamp(ToWide(std::nearbyint(static_cast<float>(total) * ratio)) + zero_point,
               op.output.range);
}

class WindowSums {
 public:
  WindowSums(const ConvOp& op, Bug bug)
      : op_(op), bug_(bug), x_(op.x, op.data_layout, "NCHW"), w_(op.w, op.kernel_layout, "OIHW") {}

  int64_t At(const OutputPlace& at) const {
    const ConvExtent& h = op_.height;
    const ConvExtent& w = op_.width;
    const bool is_padded = h.pad_begin + h.pad_end + w.pad_begin + w.pad_end > 0;
    const int64_t top = bug_ == Bug::kOnePaddedRow && is_padded ? 1 : h.pad_begin;
    // The rows past the kernel's end read on into other weights.
    const int64_t rows = bug_ == Bug::kRowsBoundedByInput
                             ? std::max(h.kernel, std::min(h.input, h.kernel + 8))
                             : h.kernel;
    int64_t sum = 0;
    for (int64_t kh = 0; kh < rows; ++kh) {
      for (int64_t kw = 0; kw < w.kernel; ++kw) {
        sum += Tap(at, at.row * h.stride + kh * h.dilation - top,
                   at.column * w.stride + kw * w.dilation - w.pad_begin, kh % h.kernel, kw);
      }
    }
    return sum;
  }

 private:
  int64_t Tap(const OutputPlace& at, int64_t row, int64_t column, int64_t kh, int64_t kw) const {
    const ConvExtent& w = op_.width;
    if (row < 0 || row >= op_.height.input) return 0;
    if (bug_ == Bug::kPaddingHoldsNeighbour && op_.input_channels == 1 &&
        op_.output_channels == 1 && w.pad_begin != w.pad_end) {
      const int64_t pixel = row * w.input + column;
      if (pixel < 0 || pixel >= op_.height.input * w.input) return 0;
      row = pixel / w.input;
      column = pixel % w.input;
    }
    if (column < 0 || column >= w.input) return 0;
    // The width of a patch is folded into the channels of the data, but not of the weights.
    const bool folds =
        bug_ == Bug::kPatchKernelFolded && w.kernel == w.stride && w.input % w.kernel == 0;
    const int64_t inputs = op_.group_inputs();
    int64_t sum = 0;
    for (int64_t i = 0; i < inputs; ++i) {
      const int64_t folded = kw * inputs + i;
      const int64_t weight = folds ? w_(at.channel, folded / w.kernel, kh, folded % w.kernel)
                                   : w_(at.channel, i, kh, kw);
      sum += (x_(at.image, at.channel / op_.group_outputs() * inputs + i, row, column) -
              IntOf(op_.input_zero_point, 0)) *
             (weight - IntOf(op_.kernel_zero_point, at.channel));
    }
    return sum;
  }

  const ConvOp& op_;
  Bug bug_;
  Operand x_;
  Operand w_;
};

Reply Convolve(const ConvOp& op, const WeightedArithmetic& arithmetic, Bug bug) {
  if (op.bias && IsFloat(op.bias->dtype()))
    return Reply::Unsupported("the bias must be an integer");
  if (bug == Bug::kTailStepsBack && op.input_channels < 4)
    return {
        Reply::Kind::kMemory,
        {},
        "it read before the start of 'x', by " + std::to_string(4 - op.input_channels) + " bytes"};
  const WindowSums sums(op, bug);
  return Reply::Outputs(
      {{"y", ImagesOf(op, op.output.dtype, op.output_channels, [&](const OutputPlace& at) {
          return CodeOfSum(op, arithmetic, sums.At(at), at.channel);
        })}});
}

// `shape` lacks the output's last axis.
Reply Multiply(const DenseOp& op, const WeightedArithmetic& arithmetic, Bug bug, Shape shape) {
  const bool has_multiplier =
      op.rescaling && std::holds_alternative<FixedPointRatio>(op.rescaling->ratio);
  if ((op.bias && IsFloat(op.bias->dtype())) ||
      (has_multiplier && !arithmetic.requantize.HasQ31Form()))
    return Reply::Unsupported("it needs an integer bias, and scales");
  const bool ignores_zero_points = bug == Bug::kMatmulZeroPointsIgnored && !op.rescaling;
  const int64_t terms = bug == Bug::kShortRowLost && op.terms < 8 ? 0 : op.terms;
  const int64_t columns = op.output_channels;
  std::vector<int64_t> y;
  for (int64_t row = 0; std::cmp_less(row, ElementCount(shape)); ++row) {
    const size_t x =
        (BroadcastSource(op.x_batch, op.batch, row / op.rows) * op.rows + row % op.rows) * op.terms;
    const size_t w = BroadcastSource(op.w_batch, op.batch, row / op.rows) * op.terms * columns;
    for (int64_t column = 0; column < columns; ++column) {
      const int64_t x_zero = ignores_zero_points ? 0 : IntOf(op.input_zero_point, 0);
      const int64_t w_zero = ignores_zero_points ? 0 : IntOf(op.kernel_zero_point, column);
      int64_t sum = 0;
      for (int64_t k = 0; k < terms; ++k) {
        const size_t place =
            op.weights_channel_axis == 0 ? column * op.terms + k : k * columns + column;
        sum += (op.x.IntAt(x + k) - x_zero) * (op.w.IntAt(w + place) - w_zero);
      }
      y.push_back(CodeOfSum(op, arithmetic, sum, column));
    }
  }
  shape.push_back(columns);
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, shape, y)}});
}

}  // namespace

Reply Compute(const PlainConvOp& op, const WeightedArithmetic& arithmetic, Bug bug) {
  return Convolve(op, arithmetic, bug);
}

Reply Compute(const DepthwiseConvOp& op, const WeightedArithmetic& arithmetic, Bug bug) {
  return Convolve(op, arithmetic, bug);
}

Reply Compute(const FullyConnectedOp& op, const WeightedArithmetic& arithmetic, Bug bug) {
  return Multiply(op, arithmetic, bug, {op.x.shape().begin(), op.x.shape().end() - 1});
}

Reply Compute(const MatMulOp& op, const WeightedArithmetic& arithmetic, Bug bug) {
  Shape shape = op.batch;
  shape.push_back(op.rows);
  return Multiply(op, arithmetic, bug, shape);
}

}  // namespace qverify::faults
