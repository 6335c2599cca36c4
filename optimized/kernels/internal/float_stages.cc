#include "optimized/kernels/internal/float_stages.h"

#include <algorithm>

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/float_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// As many float32 lanes as there are doubles.
using PairedTag = hn::Rebind<float, Float64Tag>;
using Paired = hn::Vec<PairedTag>;
constexpr PairedTag kPaired;

constexpr uint32_t kFloat16Infinity = 0x7C00;
constexpr uint32_t kFloat16QuietNan = 0x7E00;
constexpr uint32_t kHalfSign = 0x8000;
// A float16 has 13 fewer fraction bits than a float32, and an exponent bias that is less by 112.
constexpr int kFloat16Shift = 13;
constexpr float kFloat16Rebias = 0x1p112F;

using BitsTag = hn::RebindToUnsigned<Float32Tag>;
using Bits32 = hn::Vec<BitsTag>;
constexpr BitsTag kBits;
constexpr hn::Rebind<uint16_t, BitsTag> kHalves;

HWY_INLINE Bits32 Float16Bits(Float32s v) {
  const Float32s rounded = RoundToFloat16(hn::Abs(v));
  const Float32s rebiased = hn::Mul(rounded, hn::Set(kFloats, 1 / kFloat16Rebias));
  const Bits32 magnitude = hn::Min(hn::ShiftRight<kFloat16Shift>(hn::BitCast(kBits, rebiased)),
                                   hn::Set(kBits, kFloat16Infinity));
  const Bits32 sign = hn::And(hn::ShiftRight<16>(hn::BitCast(kBits, v)), hn::Set(kBits, kHalfSign));
  return hn::IfThenElse(hn::RebindMask(kBits, hn::IsNaN(v)), hn::Set(kBits, kFloat16QuietNan),
                        hn::Or(sign, magnitude));
}

HWY_INLINE Float32s OfFloat16Bits(Bits32 bits) {
  const Bits32 sign = hn::And(bits, hn::Set(kBits, kHalfSign));
  const Float32s rebiased = hn::BitCast(kFloats, hn::ShiftLeft<kFloat16Shift>(hn::Xor(bits, sign)));
  const Float32s magnitude = hn::Mul(rebiased, hn::Set(kFloats, kFloat16Rebias));
  const auto not_finite = hn::RebindMask(kBits, hn::Gt(magnitude, hn::Set(kFloats, kFloat16Max)));
  const Bits32 exponent = hn::IfThenElseZero(not_finite, hn::Set(kBits, kFloat32Exponent));
  return hn::Or(magnitude, hn::BitCast(kFloats, hn::Or(exponent, hn::ShiftLeft<16>(sign))));
}

void Widen(const std::byte* in, DType dtype, size_t count, float* values) {
  if (dtype == DType::kFloat32) {
    std::copy_n(in, PaddedLanes(count) * sizeof(float), reinterpret_cast<std::byte*>(values));
    return;
  }
  for (size_t i = 0; i < PaddedLanes(count); i += hn::Lanes(kFloats)) {
    const Bits32 bits = hn::PromoteTo(kBits, LoadElements(kHalves, in, i));
    const Float32s v = dtype == DType::kFloat16 ? OfFloat16Bits(bits)
                                                : hn::BitCast(kFloats, hn::ShiftLeft<16>(bits));
    hn::StoreU(v, kFloats, values + i);
  }
}

void Narrow(const float* values, size_t count, DType dtype, std::byte* out) {
  if (dtype == DType::kFloat32) {
    std::copy_n(reinterpret_cast<const std::byte*>(values), count * sizeof(float), out);
    return;
  }
  for (size_t i = 0; i < count; i += hn::Lanes(kFloats)) {
    const Float32s v = hn::LoadU(kFloats, values + i);
    const Bits32 bits = dtype == DType::kFloat16
                            ? Float16Bits(v)
                            : hn::ShiftRight<16>(hn::BitCast(kBits, RoundToBFloat16(v)));
    StoreElements(hn::TruncateTo(kHalves, bits), kHalves, out, i);
  }
}

using Q = QuantizeArithmetic;

HWY_INLINE Paired Float32Quotient(const Q& arithmetic, DType input, Paired x, Paired factor,
                                  Paired z) {
  if (arithmetic.zero_point == Q::ZeroPoint::kFused) return FusedMulAdd(x, factor, z);
  const DType precision = arithmetic.precision == Q::Precision::kInput ? input : DType::kFloat32;
  const bool divide = arithmetic.scaling == Q::Scaling::kDivide;
  const Paired t = RoundToType(precision, divide ? hn::Div(x, factor) : hn::Mul(x, factor));
  if (arithmetic.zero_point == Q::ZeroPoint::kAfter) return t;
  if (arithmetic.zero_point == Q::ZeroPoint::kBefore) return RoundToType(precision, hn::Add(t, z));
  return hn::Add(RoundBy(arithmetic.rounding, t), z);
}

HWY_INLINE Float64s Float64Quotient(const Q& arithmetic, Float64s x, Float64s factor, Float64s z) {
  const bool divide = arithmetic.scaling == Q::Scaling::kDivide;
  const Float64s t = divide ? hn::Div(x, factor) : hn::Mul(x, factor);
  return arithmetic.zero_point == Q::ZeroPoint::kBefore ? hn::Add(t, z) : t;
}

void Quotients(const Q& given, DType input, const float* x, const double* factor,
               const int64_t* zero_point, size_t count, double* values) {
  const Q arithmetic = given;
  const Float64s infinity = hn::Set(kDoubles, NanStandIn(arithmetic.nan));
  for (size_t i = 0; i < PaddedLanes(count); i += hn::Lanes(kDoubles)) {
    Paired real = hn::LoadU(kPaired, x + i);
    if (arithmetic.subnormals == Q::Subnormals::kFlush) real = FlushSubnormals(real);
    const Float64s wide = hn::PromoteTo(kDoubles, real);
    const Float64s f = hn::LoadU(kDoubles, factor + i);
    const Float64s z = SmallToDoubles(hn::LoadU(kIntegers, zero_point + i));

    Float64s value;
    if (arithmetic.precision == Q::Precision::kExact) {
      const Float64s signed_infinity = hn::Xor(infinity, hn::And(f, hn::SignBit(kDoubles)));
      value = hn::IfThenElse(hn::IsNaN(hn::Div(wide, f)), signed_infinity, wide);
    } else if (arithmetic.precision == Q::Precision::kFloat64) {
      value = Float64Quotient(arithmetic, wide, f, z);
    } else {
      const Paired t = Float32Quotient(arithmetic, input, real, ToFloat32s(f), ToFloat32s(z));
      value = hn::PromoteTo(kDoubles, t);
    }
    hn::StoreU(ReplaceNan(value, infinity), kDoubles, values + i);
  }
}

// (x + minus_z) * scale, rounded to odd. Both error terms are multiples of the scale's last place,
// and small enough that their sum is exact.
HWY_INLINE Float64s OddDifferenceTimesScale(Int64s x, Int64s minus_z, Float64s scale) {
  const Float64s high = HighPart(x, minus_z);
  const Float64s low = LowPart(x, minus_z);
  const Float64s difference = hn::Add(high, low);
  const Float64s product = hn::Mul(difference, scale);
  const Float64s rest =
      hn::Add(ProductError(difference, scale), hn::Mul(SumError(high, low), scale));
  // Adding a zero would lose the sign of a zero product.
  return hn::IfThenElse(hn::Eq(rest, hn::Zero(kDoubles)), product, OddSum(product, rest));
}

// Rounds to odd at the 24 bits of a float32.
HWY_INLINE Float64s ToOdd24Bits(Float64s v) {
  const Int64s bits = hn::BitCast(kIntegers, v);
  const Int64s dropped = hn::Set(kIntegers, (1 << 29) - 1);
  const Int64s carried = hn::Add(hn::And(bits, dropped), dropped);
  return hn::BitCast(kDoubles, hn::AndNot(dropped, hn::Or(bits, carried)));
}

HWY_INLINE Paired Dequantized(DequantizeArithmetic::Form form, DType output, Int64s x, Paired scale,
                              Int64s z) {
  using Form = DequantizeArithmetic::Form;
  const Int64s minus_z = hn::Neg(z);
  if (form == Form::kIntegerDifference) return hn::Mul(SumToFloat32s(x, minus_z), scale);
  if (form == Form::kExact) {
    const Float64s odd = OddDifferenceTimesScale(x, minus_z, hn::PromoteTo(kDoubles, scale));
    return ToFloat32s(output == DType::kFloat32 ? odd : ToOdd24Bits(odd));
  }
  const Paired real_x = SumToFloat32s(x, hn::Zero(kIntegers));
  const Paired real_minus_z = ToFloat32s(SmallToDoubles(minus_z));
  if (form == Form::kFloatDifference) return hn::Mul(hn::Add(real_x, real_minus_z), scale);
  const Paired shift = hn::Mul(real_minus_z, scale);
  if (form == Form::kDistributed) return hn::Add(hn::Mul(real_x, scale), shift);
  return FusedMulAdd(real_x, scale, shift);
}

void Dequantize(const DequantizeArithmetic& arithmetic, DType output, const int64_t* x,
                const float* scale, const int64_t* zero_point, size_t count, float* values) {
  const DequantizeArithmetic::Form form = arithmetic.form;
  const bool saturate =
      output == DType::kFloat16 && arithmetic.float16 == DequantizeArithmetic::Float16::kSaturate;
  const Paired limit = hn::Set(kPaired, kFloat16Max);
  for (size_t i = 0; i < PaddedLanes(count); i += hn::Lanes(kDoubles)) {
    Paired y = Dequantized(form, output, hn::LoadU(kIntegers, x + i), hn::LoadU(kPaired, scale + i),
                           hn::LoadU(kIntegers, zero_point + i));
    if (saturate) y = hn::IfThenElse(hn::Gt(hn::Abs(y), limit), hn::CopySignToAbs(limit, y), y);
    hn::StoreU(y, kPaired, values + i);
  }
}

const FloatStages* GetFloatStages() {
  static constexpr FloatStages kStages = {Widen, Narrow, Quotients, Dequantize};
  return &kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFloatStages);

const FloatStages& FloatStagesFor(Target target) {
  return *QVERIFY_FOR_TARGET(GetFloatStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
