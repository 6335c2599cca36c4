// LiteRT's operators without weights, one output at a time.

#include <algorithm>
#include <bit>
#include <cmath>

#include "properties/faults/fixed_point.h"
#include "properties/faults/kernels.h"
#include "properties/faults/operand.h"

namespace qverify::faults {
namespace {

double ScaleOf(const Tensor& scale) { return FloatOf(scale, 0); }

// `scaled` takes each operand less its zero point, and their scales.
template <class Scaled>
Reply Combine(BinaryOp op, Bug bug, const Scaled& scaled) {
  auto& [a, b] = op.operands;
  std::vector<int64_t> y(ElementCount(op.shape));
  if (bug == Bug::kSwappedWithoutParameters && b.codes.size() < y.size()) {
    std::swap(a.scale, b.scale);
    std::swap(a.zero_point, b.zero_point);
  }
  // Its vector loads drop the low bits of an address, and a's buffer ends on a page.
  const bool loads_vectors = bug == Bug::kAssumesAlignment && y.size() >= 12 &&
                             a.codes.size() == y.size() && b.codes.size() == y.size();
  const size_t slip = loads_vectors ? (16 - y.size() % 16) % 16 : 0;
  for (size_t i = 0; i < y.size(); ++i) {
    const int64_t va =
        (i < slip ? 0 : a.codes.IntAt(op.IndexIn(a, i - slip))) - IntOf(a.zero_point, 0);
    const int64_t vb = b.codes.IntAt(op.IndexIn(b, i)) - IntOf(b.zero_point, 0);
    y[i] =
        Clamp(scaled(va, vb, ScaleOf(a.scale), ScaleOf(b.scale)) + IntOf(op.output_zero_point, 0),
              op.output.range);
  }
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, op.shape, y)}});
}

Reply AddOrSubtract(const BinaryOp& op, int sign, Bug bug) {
  return Combine(op, bug, [&](int64_t va, int64_t vb, double sa, double sb) {
    const double common = 2 * std::max(sa, sb);
    const Wide sum = Multiplier::Of(sa / common).RoundTwice(Wide{va} * (1 << 20)) +
                     sign * Multiplier::Of(sb / common).RoundTwice(Wide{vb} * (1 << 20));
    return Multiplier::Of(common / (0x1p20 * ScaleOf(op.output_scale))).RoundTwice(sum);
  });
}

// `steps` gives an element's result, before the zero point.
template <class Steps>
Reply MapCodes(const CodesOp& op, const Steps& steps) {
  std::vector<int64_t> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i)
    y[i] = Clamp(steps(i) + IntOf(op.output_zero_point, 0), op.output.range);
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, op.x.shape(), y)}});
}

int64_t DividedAway(int64_t sum, int64_t count) {
  return (sum + (sum < 0 ? -count : count) / 2) / count;
}

// The two inputs around an output, and the weight of the second in 1024ths.
std::array<int64_t, 3> Neighbours(const ResizeOp& op, const ConvExtent& extent, int64_t i,
                                  Bug bug) {
  const int64_t less = op.aligns_corners && extent.output > 1 ? 1 : 0;
  if (!op.is_bilinear) {
    const float p =
        (static_cast<float>(i) + (op.has_half_pixels ? 0.5F : 0)) *
        (static_cast<float>(extent.input - less) / static_cast<float>(extent.output - less));
    const int64_t source =
        std::min(static_cast<int64_t>(op.aligns_corners ? std::round(p) : p), extent.input - 1);
    return {source, source, 0};
  }
  const int64_t step =
      (1024 * (extent.input - less) + (extent.output - less) / 2) / (extent.output - less);
  int64_t p = i * step + (op.has_half_pixels ? step / 2 - 512 : 0);
  if (bug != Bug::kIndexTowardZero) p = std::max<int64_t>(p, 0);
  return {std::min(p / 1024, extent.input - 1), std::min(p / 1024 + 1, extent.input - 1), p % 1024};
}

}  // namespace

Reply Compute(const AddOp& op, const AddArithmetic& /*arithmetic*/, Bug bug) {
  return AddOrSubtract(op, 1, bug);
}

Reply Compute(const SubOp& op, const AddArithmetic& /*arithmetic*/, Bug bug) {
  return AddOrSubtract(op, -1, bug);
}

Reply Compute(const MulOp& op, const MulArithmetic& /*arithmetic*/, Bug bug) {
  return Combine(op, bug, [&](int64_t va, int64_t vb, double sa, double sb) {
    return Multiplier::Of(sa * sb / ScaleOf(op.output_scale)).RoundTwice(Wide{va} * vb);
  });
}

Reply Compute(const AveragePoolOp& op, const MeanArithmetic& /*arithmetic*/, Bug bug) {
  const Operand x(op.x, op.data_layout, "NCHW");
  const auto code = [&](const OutputPlace& at) {
    const int64_t top = at.row * op.height.stride - op.height.pad_begin;
    const int64_t left = at.column * op.width.stride - op.width.pad_begin;
    int64_t sum = 0;
    int64_t count = 0;
    for (int64_t row = std::max<int64_t>(top, 0);
         row < std::min(top + op.height.kernel, op.height.input); ++row) {
      for (int64_t column = std::max<int64_t>(left, 0);
           column < std::min(left + op.width.kernel, op.width.input); ++column, ++count)
        sum += x(at.image, at.channel, row, column);
    }
    const int64_t divisor =
        std::max<int64_t>(op.counts_padding ? op.height.kernel * op.width.kernel : count, 1);
    sum += (divisor - count) * IntOf(op.input_zero_point, 0);
    return Clamp(bug == Bug::kMeanTruncates ? sum / divisor : DividedAway(sum, divisor),
                 op.output.range);
  };
  return Reply::Outputs({{"y", ImagesOf(op, op.output.dtype, op.input_channels, code)}});
}

Reply Compute(const MeanOp& op, const MeanArithmetic& /*arithmetic*/, Bug bug) {
  const size_t count = ElementCount(op.reduced);
  std::vector<int64_t> y(ElementCount(op.kept));
  for (size_t i = 0; i < op.x.size(); ++i)
    y[BroadcastSource(op.kept, op.x.shape(), i)] += op.x.IntAt(i) - IntOf(op.input_zero_point, 0);
  const Multiplier whole = Multiplier::Of(ScaleOf(op.input_scale) / ScaleOf(op.output_scale));
  const int shift = std::min(static_cast<int>(std::bit_width(count)) - 1, 31 + whole.e);
  const Multiplier multiplier = {(whole.m << shift) / static_cast<int64_t>(count), whole.e - shift};
  const IntRange type = RangeOf(op.output.dtype);
  for (int64_t& code : y) {
    Wide level = multiplier.RoundTwice(code) + IntOf(op.output_zero_point, 0);
    if (bug == Bug::kMeanWraps) level = type.min + ((level - type.min) & 255);
    code = Clamp(level, op.output.range);
  }
  return Reply::Outputs({{"y", Tensor::OfInts(op.output.dtype, op.shape, y)}});
}

Reply Compute(const SoftmaxOp& op, const SoftmaxArithmetic& /*arithmetic*/, Bug bug) {
  const std::vector<int64_t> x = op.x.Ints();
  const int64_t length = op.x.shape().back();
  std::vector<float> shares;
  for (auto row = x.begin(); row != x.end(); row += length) {
    const int64_t greatest = *std::max_element(row, row + length);
    float sum = 0;
    for (auto code = row; code != row + length; ++code) {
      const int64_t difference = *code - greatest;
      // A difference below -128 wraps to a positive one, which the table takes as 0.
      const int64_t held = bug == Bug::kDifferenceInInt8 && difference < INT8_MIN ? 0 : difference;
      sum += shares.emplace_back(
          std::exp(FloatOf(op.input_scale, 0) * op.beta * static_cast<float>(held)));
    }
    const float inverse = 1 / (sum * FloatOf(op.output_scale, 0));
    std::for_each(shares.end() - length, shares.end(),
                  [inverse](float& share) { share *= inverse; });
  }
  return MapCodes(op, [&](size_t i) {
    return ToWide(IsSigned(op.x.dtype()) ? std::round(shares[i]) : std::trunc(shares[i] + 0.5F));
  });
}

Reply Compute(const LogisticOp& op, const SigmoidArithmetic& /*arithmetic*/, Bug bug) {
  const auto lowest = static_cast<float>(RangeOf(op.x.dtype()).min);
  return MapCodes(op, [&](size_t i) {
    auto code = static_cast<float>(op.x.IntAt(i));
    if (bug == Bug::kTableOver255Codes) code = lowest + 1 + (code - lowest) * 254 / 255;
    const float u =
        (code - static_cast<float>(IntOf(op.input_zero_point, 0))) * FloatOf(op.input_scale, 0);
    return ToWide(std::round(1 / (1 + std::exp(-u)) * (1 / FloatOf(op.output_scale, 0))));
  });
}

Reply Compute(const LeakyReluOp& op, const LeakyArithmetic& /*arithmetic*/, Bug bug) {
  const size_t in_vectors = bug == Bug::kVectorRoundsOtherwise ? op.x.size() - op.x.size() % 64 : 0;
  return MapCodes(op, [&](size_t i) {
    const int64_t a = op.x.IntAt(i) - IntOf(op.input_zero_point, 0);
    const Multiplier multiplier = Multiplier::Of(
        ScaleOf(op.input_scale) * (a < 0 ? std::fabs(op.alpha) : 1) / ScaleOf(op.output_scale));
    const Wide scaled = i < in_vectors ? multiplier.RoundOnce(a) : multiplier.RoundTwice(a);
    return a < 0 && op.alpha < 0 ? -scaled : scaled;
  });
}

Reply Compute(const ResizeOp& op, const ResizeArithmetic& /*arithmetic*/, Bug bug) {
  const Operand x(op.x, op.data_layout, "NCHW");
  const auto code = [&](const OutputPlace& at) {
    const auto [top, bottom, down] = Neighbours(op, op.height, at.row, bug);
    const auto [left, right, across] = Neighbours(op, op.width, at.column, bug);
    const auto along = [&](int64_t row) {
      return x(at.image, at.channel, row, left) * (1024 - across) +
             x(at.image, at.channel, row, right) * across;
    };
    return Clamp(DividedAway(along(top) * (1024 - down) + along(bottom) * down, 1 << 20),
                 op.output.range);
  };
  return Reply::Outputs({{"y", ImagesOf(op, op.output.dtype, op.input_channels, code)}});
}

}  // namespace qverify::faults
