#include "optimized/kernels/floats/block_scales.h"

#include "optimized/kernels/floats/scalars.h"

namespace qverify::kernels::internal {
namespace {

using Mx = MxArithmetic;
using Nvfp4 = Nvfp4Arithmetic;

constexpr uint64_t kDoubleFraction = (uint64_t{1} << 52) - 1;

DType PrecisionOf(const BlockQuantizeSpec& spec, const BlockElements& elements) {
  return elements.precision == BlockElements::Precision::kInput ? spec.input : DType::kFloat32;
}

Conversion OfElements(const BlockQuantizeSpec& spec, const BlockElements& elements) {
  return {.output = spec.output,
          .precision = PrecisionOf(spec, elements),
          .drops_sign_of_zero = elements.zero_sign == BlockElements::ZeroSign::kCompared,
          .rounding = elements.rounding};
}

// What MLX multiplies by: the largest float4 times the largest e4m3, over the tensor's peak.
float FactorOfTensor(float tensor_scale) { return 2688 / (2688 * tensor_scale); }

// The exponent of an MX scale, from the logarithm of a number d.
class MxExponent {
 public:
  MxExponent(const BlockQuantizeSpec& spec, const Mx& arithmetic)
      : rule_(arithmetic.exponent),
        precision_(PrecisionOf(spec, arithmetic.elements)),
        max_(LargestOf(FormatOf(spec.output))),
        emax_(rule_ < Mx::Exponent::kRatioCeil ? FormatOf(spec.output).max_exponent() : 0),
        has_rounded_logarithm_(
            rule_ == Mx::Exponent::kRatioNearest ||
            (rule_ != Mx::Exponent::kEven && arithmetic.logarithm == Mx::Logarithm::kFloat32)),
        carry_(rule_ == Mx::Exponent::kFloor ? 0 : kDoubleFraction) {
    if (rule_ == Mx::Exponent::kEven)
      carry_ = uint64_t{1} << (51 - FormatOf(spec.output).mantissa_bits);
  }

  // An infinite peak counts as 2^128, whose ratio keeps to float32.
  double Argument(float peak) const {
    if (rule_ < Mx::Exponent::kRatioCeil) return std::min<double>(peak, TwoTo(128));
    const bool multiplies = rule_ == Mx::Exponent::kReciprocalCeil;
    if (std::isinf(peak)) return TwoTo(128) * (1 / max_);
    return NearestOf(precision_, multiplies ? peak * (1 / max_) : peak / max_);
  }

  // Needs d > 0. Adding to the bits of the fraction carries into the exponent where it rounds up.
  int Logarithm(double d) const {
    if (!has_rounded_logarithm_)
      return ExponentOf(std::bit_cast<double>(std::bit_cast<uint64_t>(d) + carry_));
    const auto logarithm = static_cast<float>(std::log2(d));
    if (rule_ == Mx::Exponent::kRatioNearest)
      return static_cast<int>(std::nearbyint(NearestOf(precision_, logarithm)));
    return static_cast<int>(rule_ == Mx::Exponent::kFloor ? std::floor(logarithm)
                                                          : std::ceil(logarithm));
  }

  int emax() const { return emax_; }

 private:
  Mx::Exponent rule_;
  DType precision_;
  float max_;
  int emax_;
  bool has_rounded_logarithm_;
  uint64_t carry_;
};

// The e4m3 code of a d that is not negative, saturating.
uint64_t CodeOfScale(float d, Nvfp4::ScaleRounding rounding) {
  constexpr FloatFormat kFormat = FormatOf(DType::kFloat8E4M3Fn);
  const float held = std::min(d, LargestOf(kFormat));
  // A tie ends in zeros, so a last bit breaks it.
  const float nudged = std::bit_cast<float>(std::bit_cast<uint32_t>(held) |
                                            (rounding == Nvfp4::ScaleRounding::kEven ? 0 : 1));
  const int exponent = std::max(ExponentOf(nudged), kFormat.min_exponent());
  const double carrier = TwoTo(exponent + 52 - kFormat.mantissa_bits);
  const uint64_t steps = std::bit_cast<uint64_t>(nudged + carrier) & kDoubleFraction;
  const uint64_t code =
      steps + (static_cast<uint64_t>(exponent - kFormat.min_exponent()) << kFormat.mantissa_bits);
  if (rounding != Nvfp4::ScaleRounding::kAwayWithGaps) return code;
  constexpr uint64_t kLargestSubnormal = 0x07;
  constexpr uint64_t kCodeOf256 = 0x78;
  if (d < TwoTo(kFormat.min_exponent()))
    return std::min(static_cast<uint64_t>(std::floor(512 * d + 0.5F)), kLargestSubnormal);
  return code >= kCodeOf256 ? kFormat.largest() : code;
}

}  // namespace

// To multiply by the reciprocal of a power of two is to divide by it. The search for the first
// nearest code needs the scale itself.
Conversion ConversionOf(const BlockQuantizeSpec& spec, const Mx& arithmetic) {
  Conversion conversion = OfElements(spec, arithmetic.elements);
  conversion.divides = conversion.rounding == FloatRounding::kFirstNearest;
  if (arithmetic.elements.precision == BlockElements::Precision::kInput)
    conversion.distance = Conversion::Distance::kFromNarrowQuotient;
  return conversion;
}

Conversion ConversionOf(const BlockQuantizeSpec& spec, const Nvfp4& arithmetic) {
  Conversion conversion = OfElements(spec, arithmetic.elements);
  conversion.divides = arithmetic.scaling != Nvfp4::Scaling::kReciprocal;
  if (arithmetic.scaling != Nvfp4::Scaling::kDivide)
    conversion.distance = Conversion::Distance::kFromQuotient;
  if (arithmetic.scaling == Nvfp4::Scaling::kFactor)
    conversion.after = FactorOfTensor(spec.tensor_scale);
  return conversion;
}

void ScaleBlocks(const BlockQuantizeSpec& spec, const Mx& given, std::span<const float> peaks,
                 std::byte* codes, float* factors) {
  constexpr int kLowest = -127;
  const Mx arithmetic = given;  // A store to `codes` might change what a reference names.
  const MxExponent exponent(spec, arithmetic);
  const int lowest_divisor =
      std::array{kLowest, kLowest + 1, 0}[static_cast<size_t>(arithmetic.lowest_divisor)];
  const int sign = arithmetic.elements.rounding == FloatRounding::kFirstNearest ? 1 : -1;
  for (size_t i = 0; i < peaks.size(); ++i) {
    const float peak = peaks[i];
    const double d = exponent.Argument(peak);
    const int logarithm = d > 0 ? exponent.Logarithm(d) : 0;
    int e = std::clamp(logarithm - exponent.emax(), kLowest, -kLowest);
    if (std::isinf(peak) && arithmetic.infinity == Mx::Infinity::kHighest) e = -kLowest;
    if (d == 0) e = arithmetic.zero == Mx::Zero::kOne ? 0 : kLowest;
    int divisor = e == kLowest ? lowest_divisor : e;
    if (d == 0 && arithmetic.zero == Mx::Zero::kUnscaled) divisor = 0;
    const bool overflows =
        std::isinf(peak) || (arithmetic.exponent == Mx::Exponent::kEven && logarithm == 128);
    const bool is_nan =
        std::isnan(peak) || (overflows && arithmetic.infinity == Mx::Infinity::kNan);
    codes[i] = static_cast<std::byte>(is_nan ? 255 : e - kLowest);
    factors[i] = static_cast<float>(TwoTo(sign * divisor));
  }
}

void ScaleBlocks(const BlockQuantizeSpec& spec, const Nvfp4& given, std::span<const float> peaks,
                 std::byte* codes, float* factors) {
  constexpr FloatFormat kFormat = FormatOf(DType::kFloat8E4M3Fn);
  const Nvfp4 arithmetic = given;
  const DType precision = PrecisionOf(spec, arithmetic.elements);
  const float max = LargestOf(FormatOf(spec.output));
  const float t = spec.tensor_scale;
  const float k = FactorOfTensor(t);
  const float inverse = 1 / t;
  const auto least = static_cast<float>(
      arithmetic.least_scale == Nvfp4::LeastScale::kNormal ? TwoTo(kFormat.min_exponent()) : 0);
  for (size_t i = 0; i < peaks.size(); ++i) {
    const float r = NearestOf(precision, peaks[i] / max);
    const float d = arithmetic.scaling == Nvfp4::Scaling::kFactor ? r * k : r / t;
    const uint64_t code =
        std::isnan(d) ? kFormat.nan() : CodeOfScale(std::max(d, least), arithmetic.scale_rounding);
    const auto scale = static_cast<float>(MagnitudeOf(kFormat, code));
    codes[i] = static_cast<std::byte>(code);
    factors[i] = scale;
    if (arithmetic.scaling == Nvfp4::Scaling::kDivide) factors[i] = scale * t;
    if (arithmetic.scaling == Nvfp4::Scaling::kReciprocal) factors[i] = inverse / scale;
  }
}

}  // namespace qverify::kernels::internal
