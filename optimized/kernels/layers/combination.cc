#include "optimized/kernels/layers/combination.h"

#include <algorithm>
#include <cmath>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/layers/plan.h"

namespace qverify::kernels::internal {
namespace {

using Form = Combination::Form;

constexpr int kSpareBits = 20;
constexpr int64_t kLargestDifference = 255;

Combination Outlined(const BinaryParams& params, Form form) {
  Combination how = {.form = form, .zero_point = params.output.zero_point};
  for (const size_t k : {0, 1}) {
    const Quantization& codes = params.operands[k].codes;
    how.operands[k] = {.flip = FlipOf(codes.dtype), .zero_point = codes.zero_point};
  }
  return how;
}

Result<Combination> EndingIn(const LevelQuantizer& quantizer, Combination how) {
  if (!quantizer.is_offered()) return kFormNotOffered;
  how.quantizer = quantizer;
  if (quantizer.step != ZeroPointStep::kAfter) how.zero_point = 0;
  return how;
}

// For values within +-largest, which is below 2^29.
std::optional<FastFixedPoint> FastFormOf(const Result<Multiplier>& multiplier,
                                         const RequantizeArithmetic& arithmetic, int64_t largest) {
  if (!multiplier.ok()) return std::nullopt;
  const bool rounds_all_to_zero =
      std::abs(multiplier->numerator / multiplier->denominator) < 0x1p-30;
  if (rounds_all_to_zero) return FastFixedPoint{.limit = INT32_MAX};
  return AsFastFixedPoint(*multiplier, arithmetic, {-largest, largest},
                          {-kLargestDifference, kLargestDifference});
}

Result<Combination> OnCommonScale(const BinaryParams& params, const AddArithmetic& arithmetic,
                                  int sign) {
  using enum RequantizeArithmetic::Steps;
  using Ratio = RequantizeArithmetic::Ratio;
  const RequantizeArithmetic each = {
      .ratio =
          arithmetic.ratio == AddArithmetic::Ratio::kFloat32 ? Ratio::kFloat32 : Ratio::kFloat64,
      .steps = arithmetic.form == AddArithmetic::Form::kCommonScale ? kDouble : kSingle,
      .rounding = arithmetic.rounding};
  const auto fast = [&](double input, float output) {
    return FastFormOf(MultiplierOfScales(input, output, each), each,
                      kLargestDifference << kSpareBits);
  };
  const double sa = params.operands[0].codes.scale;
  const double sb = params.operands[1].codes.scale;
  const auto larger = static_cast<float>(std::max(sa, sb));
  const auto of_a = fast(sa / 2, larger);
  const auto of_b = fast(sb / 2, larger);
  const double unit = std::ldexp(double{larger}, 1 - kSpareBits);
  const auto of_sum = fast(unit, params.output.scale);
  if (unit >= params.output.scale)
    return Status::Unsupported("an operand's scale must be below 2^19 times the output's");
  if (!of_a || !of_b || !of_sum) return kFormNotOffered;
  Combination how = Outlined(params, Form::kCommonScale);
  how.operands[0].of_operand = *of_a;
  how.operands[1].of_operand = *of_b;
  how.operands[1].multiplier = sign;
  how.of_result = *of_sum;
  return how;
}

Result<Combination> WithCommonShift(const BinaryParams& params, std::array<float, 2> ratios,
                                    int bits, Rounding rounding) {
  if (rounding != Rounding::kUp && rounding != Rounding::kAway) return kFormNotOffered;
  const double shift = bits - std::logb(double{std::max(ratios[0], std::abs(ratios[1]))});
  if (shift < 1 || shift > 31)
    return Status::Unsupported("the ratios of the scales need a shift from 1 to 31");
  Combination how = Outlined(params, Form::kCommonShift);
  how.shift = static_cast<int>(shift);
  how.ties_away = rounding == Rounding::kAway;
  for (const size_t k : {0, 1})
    how.operands[k].multiplier =
        static_cast<int32_t>(std::nearbyint(std::ldexp(double{ratios[k]}, how.shift)));
  return how;
}

// The stored codes are multiplied, and the constant that they are added to has every zero point.
Combination Fused(const BinaryParams& params, std::array<float, 2> ratios, size_t last,
                  Rounding rounding) {
  const auto zero_point = [&](size_t k) {
    return static_cast<float>(params.operands[k].codes.zero_point);
  };
  const auto operand = [&](size_t k) {
    return Combination::Operand{.flip = FlipOf(params.operands[k].codes.dtype),
                                .factor = ratios[k]};
  };
  Combination how = {.form = Form::kFusedSum, .operands = {operand(last), operand(1 - last)}};
  how.operands[1].addend =
      static_cast<float>(params.output.zero_point) -
      std::fma(ratios[last], zero_point(last), ratios[1 - last] * zero_point(1 - last));
  how.quantizer.rounding = rounding;
  return how;
}

Combination Dequantized(const BinaryParams& params, Form form, Dequantizing input, int sign) {
  Combination how = Outlined(params, form);
  for (const size_t k : {0, 1}) {
    Combination::Operand& operand = how.operands[k];
    operand.factor = params.operands[k].codes.scale * static_cast<float>(k == 0 ? 1 : sign);
    if (input == Dequantizing::kFused)
      operand.addend = -(static_cast<float>(std::exchange(operand.zero_point, 0)) * operand.factor);
  }
  return how;
}

}  // namespace

Result<Combination> SumOf(const BinaryParams& params, const AddArithmetic& arithmetic, int sign,
                          size_t last) {
  using enum AddArithmetic::Form;
  if (arithmetic.loops != AddArithmetic::Loops::kPlain)
    return Status::Unsupported("the kernels do not imitate a dependence on position");
  const auto& [dtype, so, z] = params.output;
  const std::array ratios = {params.operands[0].codes.scale / so,
                             static_cast<float>(sign) * params.operands[1].codes.scale / so};
  switch (arithmetic.form) {
    case kCommonScale:
    case kCommonScaleSingle:
      return OnCommonScale(params, arithmetic, sign);
    case kCommonShift:
      return WithCommonShift(params, ratios, kSpareBits, arithmetic.rounding);
    case kCommonShift22:
      return WithCommonShift(params, ratios, kSpareBits + 1, arithmetic.rounding);
    case kFused:
      return Fused(params, ratios, last, arithmetic.rounding);
    case kDequantized:
      return EndingIn({so, z, arithmetic.scaling, ZeroPointStep::kAfter, arithmetic.rounding},
                      Dequantized(params, Form::kRealSum, arithmetic.input, sign));
    case kExact:
    case kSeparate:
      break;
  }
  return kFormNotOffered;
}

Result<Combination> ProductOf(const BinaryParams& params, const MulArithmetic& arithmetic) {
  const RequantizeArithmetic& requantize = arithmetic.requantize;
  LevelQuantizer quantizer(params.output.scale, params.output.zero_point, arithmetic.scaling,
                           arithmetic.zero_point, requantize.rounding);
  if (arithmetic.operands == MulArithmetic::Operands::kDequantized)
    return EndingIn(quantizer,
                    Dequantized(params, Form::kRealProduct, Dequantizing::kDifference, 1));
  const double product = ScaleProduct(params.operands[0].codes.scale,
                                      params.operands[1].codes.scale, arithmetic.product);
  const Result<Multiplier> multiplier =
      MultiplierOfScales(product, params.output.scale, requantize);
  if (const Status status = FirstFailure({CheckArithmetic(requantize), multiplier.status()});
      !status.ok())
    return status;
  if (requantize.steps == RequantizeArithmetic::Steps::kFloat32) {
    // The product of two differences is exact in float32.
    quantizer.divides = false;
    quantizer.factor = static_cast<float>(multiplier->numerator);
    return EndingIn(quantizer, Outlined(params, Form::kRealProduct));
  }
  const auto fast = FastFormOf(multiplier, requantize, kLargestDifference * kLargestDifference);
  if (!fast) return kFormNotOffered;
  Combination how = Outlined(params, Form::kFixedProduct);
  how.of_result = *fast;
  return how;
}

}  // namespace qverify::kernels::internal
