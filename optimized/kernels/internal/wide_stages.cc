#include "optimized/kernels/internal/wide_stages.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/exact_rounding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/wide_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// NaN gives -limit.
HWY_INLINE Float64s ClampMagnitude(Float64s v, double limit) {
  return hn::Min(AtLeast(v, hn::Set(kDoubles, -limit)), hn::Set(kDoubles, limit));
}

// whole + zero_point, saturated to int64. A zero point can bring 2^63 back within range, so the
// sum is made of two halves that each fit.
HWY_NOINLINE Int64s SaturatedSum(Float64s whole, Int64s zero_point) {
  const Float64s clamped = ClampMagnitude(whole, 0x1p63 + 0x1p32);
  const Float64s half = hn::Trunc(hn::Mul(clamped, hn::Set(kDoubles, 0.5)));
  const Int64s rest = SmallToIntegers(hn::Sub(clamped, hn::Add(half, half)));
  const Int64s first = hn::ConvertTo(kIntegers, half);
  return hn::SaturatedAdd(first, hn::Add(first, hn::Add(rest, zero_point)));
}

// clamp(whole + zero_point).
HWY_INLINE Int64s ToCodes(Float64s whole, Int64s zero_point, IntRange range) {
  constexpr int64_t kSmall = int64_t{1} << 40;
  const Int64s sum = range.min > -kSmall && range.max < kSmall
                         ? hn::Add(SmallToIntegers(ClampMagnitude(whole, 0x1p41)), zero_point)
                         : SaturatedSum(whole, zero_point);
  return hn::Min(hn::Max(sum, hn::Set(kIntegers, range.min)), hn::Set(kIntegers, range.max));
}

void RoundToCodes(Rounding rounding, const double* values, const int64_t* zero_point,
                  IntRange range, size_t count, int64_t* codes) {
  for (size_t i = 0; i < count; i += hn::Lanes(kDoubles)) {
    const Float64s whole = RoundBy(rounding, hn::LoadU(kDoubles, values + i));
    const Int64s z =
        zero_point == nullptr ? hn::Zero(kIntegers) : hn::LoadU(kIntegers, zero_point + i);
    hn::StoreU(ToCodes(whole, z, range), kIntegers, codes + i);
  }
}

// up(v * 2^max(e, 0) * m / 2^31) / 2^max(-e, 0), which a double holds exactly. The integers wrap
// around only where the result is undefined.
HWY_INLINE Float64s AfterFirstRounding(const RequantizeLanes& lanes, size_t i, Int64s x) {
  const Int64s zero = hn::Zero(kIntegers);
  const Int64s exponent = hn::LoadU(kIntegers, lanes.exponent + i);
  const Int64s left = hn::Min(hn::Max(exponent, zero), hn::Set(kIntegers, 63));
  const Int64s v = hn::Shl(hn::Add(x, hn::LoadU(kIntegers, lanes.offset + i)), left);
  const Int64s product = hn::Mul(v, hn::LoadU(kIntegers, lanes.mantissa + i));
  const Int64s high = hn::ShiftRight<31>(hn::Add(product, hn::Set(kIntegers, 1 << 30)));
  const Int64s biased_exponent = hn::Add(hn::Min(exponent, zero), hn::Set(kIntegers, 1023));
  return hn::Mul(SmallToDoubles(high), hn::BitCast(kDoubles, hn::ShiftLeft<52>(biased_exponent)));
}

// f(f(v) * f(M)).
HWY_INLINE Float64s Float32Product(const RequantizeLanes& lanes, size_t i, Int64s x) {
  const auto v = SumToFloat32s(x, hn::LoadU(kIntegers, lanes.offset + i));
  return hn::PromoteTo(kDoubles, hn::Mul(v, ToFloat32s(hn::LoadU(kDoubles, lanes.numerator + i))));
}

HWY_INLINE Float64s Addend(const RequantizeLanes& lanes, size_t i) {
  return lanes.addend == nullptr ? hn::Zero(kDoubles) : hn::LoadU(kDoubles, lanes.addend + i);
}

// The lanes in which no step of `estimate` was rounded. True ties are common, and mostly these.
HWY_INLINE auto IsExact(const RequantizeLanes& lanes, size_t i, Int64s x, Float64s estimate) {
  const Int64s offset = hn::LoadU(kIntegers, lanes.offset + i);
  const Float64s high = HighPart(x, offset);
  const Float64s low = LowPart(x, offset);
  const Float64s v = hn::Add(high, low);
  const Float64s numerator = hn::LoadU(kDoubles, lanes.numerator + i);
  const Float64s denominator = hn::LoadU(kDoubles, lanes.denominator + i);
  const Float64s product = hn::Mul(v, numerator);
  const Float64s addend = Addend(lanes, i);

  Float64s errors = hn::Or(hn::LoadU(kDoubles, lanes.numerator_low + i), SumError(high, low));
  errors = hn::Or(errors, hn::Or(ProductError(v, numerator), SumError(product, addend)));
  errors = hn::Or(errors, ProductError(estimate, denominator));
  return hn::And(hn::Eq(errors, hn::Zero(kDoubles)),
                 hn::Eq(hn::Mul(estimate, denominator), hn::Add(product, addend)));
}

// The codes of a vector in which some estimate is within its error bound of a rounding boundary.
HWY_NOINLINE Int64s SettleCodes(Rounding rounding, const RequantizeLanes& lanes, size_t i,
                                IntRange range, Int64s x, Float64s estimate, Float64s bound) {
  const Float64s error = hn::IfThenZeroElse(IsExact(lanes, i, x, estimate), bound);
  const Int64s zero_point = hn::LoadU(kIntegers, lanes.zero_point + i);
  const Int64s low = ToCodes(RoundBy(rounding, hn::Sub(estimate, error)), zero_point, range);
  const Int64s high = ToCodes(RoundBy(rounding, hn::Add(estimate, error)), zero_point, range);
  if (hn::AllTrue(kIntegers, hn::Eq(low, high))) return low;

  std::array<int64_t, kMaxLanes> inputs;
  std::array<int64_t, kMaxLanes> codes;
  std::array<int64_t, kMaxLanes> highest;
  hn::StoreU(x, kIntegers, inputs.data());
  hn::StoreU(low, kIntegers, codes.data());
  hn::StoreU(high, kIntegers, highest.data());
  for (size_t j = 0; j < hn::Lanes(kIntegers); ++j) {
    if (codes[j] == highest[j]) continue;
    codes[j] = ExactCode(rounding, lanes, i + j, inputs[j], {codes[j], highest[j]});
  }
  return hn::LoadU(kIntegers, codes.data());
}

// Rounds (v * numerator + addend) / denominator once. The estimate in doubles has five roundings,
// and its ends one more, each at most 2^-53 of the magnitude of the terms.
HWY_INLINE Int64s SingleRoundingCodes(Rounding rounding, const RequantizeLanes& lanes, size_t i,
                                      IntRange range, Int64s x) {
  const Int64s offset = hn::LoadU(kIntegers, lanes.offset + i);
  const Float64s v = hn::Add(HighPart(x, offset), LowPart(x, offset));
  const Float64s numerator = hn::Add(hn::LoadU(kDoubles, lanes.numerator + i),
                                     hn::LoadU(kDoubles, lanes.numerator_low + i));
  const Float64s denominator = hn::LoadU(kDoubles, lanes.denominator + i);
  const Float64s product = hn::Mul(v, numerator);
  const Float64s addend = Addend(lanes, i);
  const Float64s estimate = hn::Div(hn::Add(product, addend), denominator);

  const Float64s magnitude =
      hn::Div(hn::Add(hn::Abs(product), hn::Abs(addend)), hn::Abs(denominator));
  const Float64s bound =
      hn::IfThenElseZero(hn::IsFinite(magnitude), hn::Mul(magnitude, hn::Set(kDoubles, 0x1p-50)));
  const Float64s low = RoundBy(rounding, hn::Sub(estimate, bound));
  const Float64s high = RoundBy(rounding, hn::Add(estimate, bound));
  if (HWY_UNLIKELY(!hn::AllFalse(kDoubles, hn::Lt(low, high)))) {
    return SettleCodes(rounding, lanes, i, range, x, estimate, bound);
  }
  return ToCodes(low, hn::LoadU(kIntegers, lanes.zero_point + i), range);
}

void Requantize(const RequantizeArithmetic& arithmetic, const RequantizeLanes& lanes,
                IntRange range, const int64_t* x, size_t count, int64_t* codes) {
  using Steps = RequantizeArithmetic::Steps;
  const Steps steps = arithmetic.steps;
  const Rounding rounding = arithmetic.rounding;
  for (size_t i = 0; i < count; i += hn::Lanes(kIntegers)) {
    const Int64s input = hn::LoadU(kIntegers, x + i);
    if (steps == Steps::kSingle) {
      hn::StoreU(SingleRoundingCodes(rounding, lanes, i, range, input), kIntegers, codes + i);
      continue;
    }
    const Float64s scaled = steps == Steps::kDouble ? AfterFirstRounding(lanes, i, input)
                                                    : Float32Product(lanes, i, input);
    const Int64s zero_point = hn::LoadU(kIntegers, lanes.zero_point + i);
    hn::StoreU(ToCodes(RoundBy(rounding, scaled), zero_point, range), kIntegers, codes + i);
  }
}

// T is unsigned, since only the low bits are kept.
template <class T>
void NarrowTo(const int64_t* codes, size_t count, std::byte* out) {
  const hn::Rebind<T, Int64Tag> narrow;
  const hn::RebindToUnsigned<Int64Tag> wide;
  const size_t step = hn::Lanes(kIntegers);
  std::array<std::byte, kMaxLanes * sizeof(T)> tail;
  for (size_t i = 0; i < count; i += step) {
    const auto elements =
        hn::TruncateTo(narrow, hn::BitCast(wide, hn::LoadU(kIntegers, codes + i)));
    if (count - i >= step) {
      StoreElements(elements, narrow, out, i);
    } else {
      StoreElements(elements, narrow, tail.data(), 0);
      std::memcpy(out + i * sizeof(T), tail.data(), (count - i) * sizeof(T));
    }
  }
}

void NarrowCodes(const int64_t* codes, size_t count, DType dtype, std::byte* out) {
  if (Bytes(dtype) == 1) return NarrowTo<uint8_t>(codes, count, out);
  if (Bytes(dtype) == 2) return NarrowTo<uint16_t>(codes, count, out);
  if (Bytes(dtype) == 4) return NarrowTo<uint32_t>(codes, count, out);
  std::copy_n(reinterpret_cast<const std::byte*>(codes), count * sizeof(int64_t), out);
}

template <class T>
void WidenFrom(const std::byte* in, size_t count, int64_t* codes) {
  const hn::Rebind<T, Int64Tag> narrow;
  const size_t step = hn::Lanes(kIntegers);
  size_t i = 0;
  for (; count - i >= step; i += step) {
    hn::StoreU(hn::PromoteTo(kIntegers, LoadElements(narrow, in, i)), kIntegers, codes + i);
  }
  if (i == count) return;
  std::array<std::byte, kMaxLanes * sizeof(T)> tail{};
  std::memcpy(tail.data(), in + i * sizeof(T), (count - i) * sizeof(T));
  hn::StoreU(hn::PromoteTo(kIntegers, LoadElements(narrow, tail.data(), 0)), kIntegers, codes + i);
}

void WidenCodes(const std::byte* in, DType dtype, size_t count, int64_t* codes) {
  std::fill(codes + count, codes + PaddedLanes(count), 0);
  if (Bytes(dtype) == 1 && IsSigned(dtype)) return WidenFrom<int8_t>(in, count, codes);
  if (Bytes(dtype) == 1) return WidenFrom<uint8_t>(in, count, codes);
  if (dtype == DType::kInt16) return WidenFrom<int16_t>(in, count, codes);
  if (dtype == DType::kUInt16) return WidenFrom<uint16_t>(in, count, codes);
  if (dtype == DType::kInt32) return WidenFrom<int32_t>(in, count, codes);
  std::copy_n(in, count * sizeof(int64_t), reinterpret_cast<std::byte*>(codes));
}

const WideStages* GetWideStages() {
  static constexpr WideStages kStages = {Requantize, RoundToCodes, NarrowCodes, WidenCodes,
                                         HWY_TARGET};
  return &kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetWideStages);

const WideStages& WideStagesFor(Target target) {
  return *QVERIFY_FOR_TARGET(GetWideStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
