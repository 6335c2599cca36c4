// Quantize, dequantize and quantize_blocks on small floats, as `onnx`, `ocp` and `mlx` have them.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/faults/kernels.h"

namespace qverify::faults {
namespace {

float Largest(DType dtype) {
  return static_cast<float>(DecodeFloat(dtype, FormatOf(dtype).largest()));
}

uint64_t Saturating(DType dtype, float q) {
  return EncodeFloat(dtype, std::clamp(q, -Largest(dtype), Largest(dtype)));
}

bool SignAt(const Tensor& x, size_t index) {
  return (x.BitsAt(index) & FormatOf(x.dtype()).sign_bit()) != 0;
}

std::vector<float> PeaksOfBlocks(const MxOp& op, bool skips_nan, Bug bug) {
  std::vector<float> peaks(ElementCount(ParameterShape(op.x.shape(), op.placement)));
  for (size_t i = 0; i < op.x.size(); ++i) {
    float& peak = peaks[EntryOf(op.x.shape(), op.placement, i, bug)];
    const float magnitude = std::fabs(FloatOf(op.x, i));
    if (magnitude > peak || (std::isnan(magnitude) && !skips_nan)) peak = magnitude;
  }
  return peaks;
}

// The exponent of a block's scale, before it is held to its range.
double SharedExponent(const MxOp& op, const MxArithmetic& arithmetic, float peak, Bug bug) {
  if (bug == Bug::kPeakThroughBFloat16)
    peak = static_cast<float>(RoundedTo(DType::kBFloat16, peak));
  if (arithmetic.exponent == MxArithmetic::Exponent::kFloor)
    return std::logb(peak) - (bug == Bug::kScaleIgnoresEmax ? 0 : std::logb(Largest(op.output)));
  const double ratio = RoundedTo(op.x.dtype(), peak / Largest(op.output));
  if (bug != Bug::kScaleToNearest) return std::ceil(std::log2(ratio));
  return std::nearbyint(RoundedTo(op.x.dtype(), static_cast<float>(std::log2(ratio))));
}

}  // namespace

Reply Compute(const FloatQuantizeOp& op, const FloatQuantizeArithmetic& arithmetic, Bug bug) {
  using A = FloatQuantizeArithmetic;
  const FloatFormat& format = FormatOf(op.output);
  const DType precision =
      arithmetic.precision == A::Precision::kInput ? op.x.dtype() : DType::kFloat32;
  std::vector<uint64_t> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t entry = EntryOf(op.x.shape(), op.placement, i, bug);
    auto q = static_cast<float>(RoundedTo(precision, FloatOf(op.x, i) / FloatOf(op.scale, entry)));
    if (op.zero_point && arithmetic.zero_point >= A::ZeroPoint::kAdded)
      q += FloatOf(*op.zero_point, entry);
    if (arithmetic.zero_point == A::ZeroPoint::kAddedNarrow)
      q = static_cast<float>(RoundedTo(precision, q));
    if (std::isnan(q) && !format.has_nan) {
      y[i] = SignAt(op.x, i) ? 0 : format.sign_bit();
      continue;
    }
    // A double has room for a nudge that moves nothing but a tie.
    const bool nudges = bug == Bug::kFloat4TiesAway && op.output == DType::kFloat4E2M1Fn;
    y[i] = nudges ? EncodeFloat(format, q * (1 + 0x1p-40))
                  : (op.saturates ? Saturating(op.output, q) : EncodeFloat(format, q));
    if (bug == Bug::kTopBinadeSaturates && op.output == DType::kFloat8E4M3Fn &&
        std::fabs(DecodeFloat(format, y[i])) >= 256)
      y[i] = EncodeFloat(format, std::copysign(448, q));
  }
  return Reply::Outputs({{"y", Tensor::OfBits(op.output, op.x.shape(), y)}});
}

Reply Compute(const PowerQuantizeOp& op, const PowerQuantizeArithmetic& /*arithmetic*/, Bug bug) {
  std::vector<uint64_t> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t entry = EntryOf(op.x.shape(), op.placement, i, bug);
    const float q = std::fabs(FloatOf(op.x, i) / FloatOf(op.scale, entry));
    const double significand = q / std::exp2(static_cast<double>(std::logb(q)));
    const bool goes_up = bug == Bug::kE8M0MissesLowBits ? significand >= 1.5 : significand > 1;
    const double code = double{std::logb(q)} + 127 + (goes_up ? 1 : 0);
    const bool is_nan = std::isnan(q) || (!op.saturates && (code > 254 || q < 0x1p-127F));
    y[i] = is_nan ? 255 : static_cast<uint64_t>(std::clamp(code, 0.0, 254.0));
  }
  return Reply::Outputs({{"y", Tensor::OfBits(op.output, op.x.shape(), y)}});
}

Reply Compute(const FloatDequantizeOp& op, const FloatDequantizeArithmetic& /*arithmetic*/,
              Bug bug) {
  std::vector<double> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t entry = EntryOf(op.x.shape(), op.placement, i, bug);
    float scale = FloatOf(op.scale, entry);
    if (bug == Bug::kSubnormalScaleAsNormal && op.scale.dtype() == DType::kFloat8E4M3Fn &&
        std::fabs(scale) < 0x1p-6F)
      scale = std::copysign(0x1p-7F + std::fabs(scale) / 2, scale);
    if (op.tensor_scale) scale *= FloatOf(*op.tensor_scale, 0);
    const bool subtracts = op.zero_point && Bits(op.x.dtype()) < 8;
    y[i] = (FloatOf(op.x, i) - (subtracts ? FloatOf(*op.zero_point, entry) : 0)) * scale;
  }
  return Reply::Outputs({{"y", Tensor::OfFloats(op.output, op.x.shape(), y)}});
}

Reply Compute(const MxOp& op, const MxArithmetic& arithmetic, Bug bug) {
  const bool is_mlx = arithmetic.exponent != MxArithmetic::Exponent::kFloor;
  const Shape shape = ParameterShape(op.x.shape(), op.placement);
  const std::vector<float> peaks = PeaksOfBlocks(op, /*skips_nan=*/is_mlx, bug);
  std::vector<double> exponents;
  std::vector<uint64_t> scales;
  for (const float peak : peaks) {
    const double e = exponents.emplace_back(SharedExponent(op, arithmetic, peak, bug));
    scales.push_back(std::isnan(e) ? 255 : static_cast<uint64_t>(std::clamp(e + 127, 0.0, 254.0)));
  }
  std::vector<uint64_t> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const size_t block = EntryOf(op.x.shape(), op.placement, i, bug);
    float inverse = std::exp2(127 - static_cast<float>(scales[block]));
    if (is_mlx && std::isinf(exponents[block])) inverse = 1;
    if (bug == Bug::kTinyBlockOverflows && scales[block] == 0 && peaks[block] > 0)
      inverse = INFINITY;
    float q = FloatOf(op.x, i) * inverse;
    if (bug == Bug::kZeroBlockGivesNan && peaks[block] == 0) q = NAN;
    if (is_mlx) q = static_cast<float>(RoundedTo(op.x.dtype(), q));
    if (is_mlx && q == 0 && Bits(op.output) == 4) q = 0;
    y[i] = Saturating(op.output, std::isnan(q) && !FormatOf(op.output).has_nan ? INFINITY : q);
  }
  return Reply::Outputs({{"y", Tensor::OfBits(op.output, op.x.shape(), y)},
                         {"scale", Tensor::OfBits(DType::kFloat8E8M0Fnu, shape, scales)}});
}

}  // namespace qverify::faults
