#include "optimized/kernels/floats/stages.h"

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/floats/stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/floats/blocks-inl.h"
#include "optimized/kernels/floats/codes-inl.h"
#include "optimized/kernels/internal/halves-inl.h"
#include "optimized/kernels/internal/pack-inl.h"
#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// Writes code(i), the vector from each element i on, which has the range of an int8.
template <class Code>
HWY_INLINE void StoreBytes(const Tile& tile, const Code& code) {
  StorePacked<int8_t, false>(code, 0, {DType::kInt8, RangeOf(DType::kInt8)}, tile.count, tile.y);
}

// The same for a long `code`, of which this makes one copy where StoreBytes() makes four.
template <class Code>
HWY_INLINE void StoreBytesOneByOne(const Tile& tile, const Code& code) {
  const hn::Rebind<int8_t, Int32Tag> bytes;
  HWY_UNROLL(1)
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kFloats))
    StoreElements(hn::DemoteTo(bytes, code(i)), bytes, tile.y, i);
}

HWY_INLINE Float32s ParameterAt(const float* values, const Tile& tile, size_t i) {
  if (tile.spacing == Spacing::kLanes) return hn::LoadU(kFloats, values + tile.first_lane + i);
  return hn::Set(kFloats, values[tile.uniform() ? 0 : (tile.first_lane + i) >> tile.block_shift]);
}

// It takes the tile by value, since a store to y might change what a reference names.
template <bool kDivides, Spacing kSpacing>
int32_t EncodePlainlyAs(CodeBits bits, const float* factors, Tile tile) {
  const LaneParameter<float, kSpacing> factor(factors, tile);
  Int32s worst = Ints(0);
  StoreBytes(tile, [&](size_t i) HWY_ATTR {
    const Float32s x = LoadAndPrefetch(kFloats, tile.x, i);
    const Float32s q = kDivides ? hn::Div(x, factor.At(i)) : hn::Mul(x, factor.At(i));
    const Int32s magnitude = MagnitudeBitsOf(q);
    worst = hn::Max(worst, magnitude);
    return bits.WithSignOf(q, bits.Nearest(hn::Min(magnitude, Ints(bits.largest))));
  });
  return hn::ReduceMax(Int32Tag(), worst);
}

template <bool kDivides>
int32_t EncodePlainlyBy(const CodeBits& bits, const float* factor, Tile tile) {
  if (tile.spacing == Spacing::kLanes)
    return EncodePlainlyAs<kDivides, Spacing::kLanes>(bits, factor, tile);
  if (tile.uniform()) tile.block_shift = 63;
  return EncodePlainlyAs<kDivides, Spacing::kBlocks>(bits, factor, tile);
}

int32_t EncodePlainly(const Conversion& conversion, const float* factor, const Tile& tile) {
  const CodeBits bits(FormatOf(conversion.output));
  return conversion.divides ? EncodePlainlyBy<true>(bits, factor, tile)
                            : EncodePlainlyBy<false>(bits, factor, tile);
}

// No negative code is nearer to a positive number than the code 0 is, so only magnitudes compete.
HWY_INLINE Int32s FirstNearest(const Conversion& conversion, Float32s x, Float32s factor,
                               Float32s q) {
  using enum Conversion::Distance;
  const bool is_from_x = conversion.distance == kFromX;
  const Float32s unit = is_from_x ? factor : hn::Set(kFloats, 1);
  const Float32s target = hn::Abs(is_from_x ? x : q);
  const DType precision =
      conversion.distance == kFromNarrowQuotient ? conversion.precision : DType::kFloat32;
  const FloatFormat& format = FormatOf(DType::kFloat4E2M1Fn);
  Int32s best = Ints(0);
  Float32s least = target;
  HWY_UNROLL(1)
  for (uint64_t code = 1; code <= format.largest(); ++code) {
    const Float32s value =
        hn::Mul(hn::Set(kFloats, static_cast<float>(MagnitudeOf(format, code))), unit);
    const Float32s distance = hn::Abs(RoundToType(precision, hn::Sub(value, target)));
    const auto is_nearer = hn::Lt(distance, least);
    best = hn::IfThenElse(hn::RebindMask(Int32Tag(), is_nearer), Ints(static_cast<int64_t>(code)),
                          best);
    least = hn::IfThenElse(is_nearer, distance, least);
  }
  return best;
}

// The code after the largest is the infinity or a NaN; or without a -0, the NaN is the code of
// that.
HWY_INLINE Int32s CodeOf(const Conversion& conversion, const CodeBits& bits, Float32s q) {
  const FloatFormat& format = FormatOf(conversion.output);
  const Int32s magnitude = MagnitudeBitsOf(q);
  const auto last = static_cast<int64_t>(format.largest());
  Int32s code =
      bits.Rounded(conversion.rounding,
                   hn::Min(magnitude, Ints(conversion.saturates ? bits.largest : bits.beyond)));
  // Only an infinity overflows when it is rounded toward zero.
  const bool holds_finite = conversion.rounding == FloatRounding::kTruncate;
  const auto is_held = hn::Lt(magnitude, Ints(holds_finite ? kInfinityBits : 0));
  code = hn::Min(code, hn::IfThenElse(is_held, Ints(last), Ints(last + 1)));
  if (conversion.flushes)
    code = hn::IfThenZeroElse(hn::Lt(code, Ints(1 << format.mantissa_bits)), code);
  if (format.has_negative_zero) return bits.WithSignOf(q, code);
  const Int32s signed_code = hn::IfThenZeroElse(hn::Eq(code, Ints(0)), bits.WithSignOf(q, code));
  return hn::IfThenElse(hn::Gt(code, Ints(last)), Ints(bits.sign), signed_code);
}

HWY_INLINE Int32s CodeOfNan(const Conversion& conversion, const CodeBits& bits, Float32s x) {
  const FloatFormat& format = FormatOf(conversion.output);
  if (format.has_nan) return Ints(static_cast<int8_t>(format.nan()));
  if (!conversion.nan_is_opposite_zero) return Ints(static_cast<int64_t>(format.largest()));
  return hn::Xor(bits.WithSignOf(x, Ints(0)), Ints(bits.sign));
}

void EncodeAnyhow(const Conversion& conversion, const float* factors, const float* zero_point,
                  const Tile& tile) {
  const CodeBits bits(FormatOf(conversion.output));
  StoreBytesOneByOne(tile, [&](size_t i) HWY_ATTR {
    const Float32s x = LoadElements(kFloats, tile.x, i);
    const Float32s factor = ParameterAt(factors, tile, i);
    const Float32s narrow_x = RoundToType(conversion.x_precision, x);
    Float32s q = conversion.divides ? hn::Div(narrow_x, factor) : hn::Mul(narrow_x, factor);
    q = hn::Mul(RoundToType(conversion.precision, q), hn::Set(kFloats, conversion.after));
    if (zero_point != nullptr)
      q = RoundToType(conversion.sum_precision, hn::Add(q, ParameterAt(zero_point, tile, i)));
    if (conversion.drops_sign_of_zero) q = hn::Add(q, hn::Zero(kFloats));
    Int32s code;
    if (conversion.rounding == FloatRounding::kFirstNearest) {
      code = FirstNearest(conversion, x, factor, q);
      code = hn::IfThenZeroElse(hn::Eq(code, Ints(0)), bits.WithSignOf(x, code));
    } else {
      code = CodeOf(conversion, bits, q);
    }
    return hn::IfThenElse(hn::RebindMask(Int32Tag(), hn::IsNaN(q)), CodeOfNan(conversion, bits, x),
                          code);
  });
}

void EncodePowers(const PowerConversion& conversion, const float* factor, const Tile& tile) {
  StoreBytesOneByOne(tile, [&](size_t i) HWY_ATTR {
    const Float32s q = hn::Div(LoadElements(kFloats, tile.x, i), ParameterAt(factor, tile, i));
    Int32s magnitude = MagnitudeBitsOf(q);
    if (conversion.negative_is_zero)
      magnitude =
          hn::IfThenZeroElse(hn::RebindMask(Int32Tag(), hn::Lt(q, hn::Zero(kFloats))), magnitude);
    const Int32s normal = hn::ShiftRight<kFractionBits>(
        hn::Add(hn::Min(magnitude, Ints(kInfinityBits)), Ints(conversion.carry)));
    const Int32s subnormal =
        hn::IfThenZeroElse(hn::Lt(magnitude, Ints(conversion.least_of_code_1)), Ints(1));
    const Int32s code = hn::IfThenElse(hn::Lt(magnitude, Ints(1 << kFractionBits)), subnormal,
                                       hn::Min(normal, Ints(conversion.highest_code)));
    const auto is_nan = hn::Or(hn::Lt(magnitude, Ints(conversion.least_number)),
                               hn::Gt(magnitude, Ints(conversion.greatest_number)));
    // As an int8.
    return hn::ShiftRight<24>(hn::ShiftLeft<24>(hn::IfThenElse(is_nan, Ints(0xFF), code)));
  });
}

template <Spacing kSpacing, bool kIsPlain>
void DecodeAs(DType input, bool drops_sign_of_zero, const float* scales, Tile tile) {
  const FloatFormat& format = FormatOf(input);
  const CodeBits bits(format);
  const auto sign = static_cast<int32_t>(format.sign_bit());
  const auto last = static_cast<int32_t>(format.largest());
  const int to_sign = 32 - Bits(input);
  const int32_t odd_nan = format.nan_replaces_negative_zero() ? sign : -1;
  const float zero = drops_sign_of_zero ? 0.0F : -0.0F;
  const LaneParameter<float, kSpacing> scale(scales, tile);
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    const Int32s code = LoadCodes<uint8_t>(tile.x, i);
    const Int32s magnitude = hn::And(code, Ints(sign - 1));
    // An exponent of all ones makes an infinity of a mantissa of 0, and a NaN of any other.
    const Int32s top = hn::IfThenElseZero(hn::Gt(magnitude, Ints(last)), Ints(kInfinityBits));
    Int32s value = hn::OrAnd(hn::Or(BitsOf(bits.ValueOf(magnitude)), top),
                             hn::ShiftLeftSame(code, to_sign), Ints(~kMagnitudeBits));
    if constexpr (!kIsPlain) {
      value = hn::IfThenElse(hn::Eq(code, Ints(odd_nan)), Ints(kMagnitudeBits), value);
      value = BitsOf(hn::Add(OfBits(value), hn::Set(kFloats, zero)));
    }
    return hn::Mul(OfBits(value), scale.At(i));
  });
}

void Decode(DType input, bool drops_sign_of_zero, const float* scale, const Tile& given) {
  Tile tile = given;
  if (tile.spacing == Spacing::kLanes)
    return DecodeAs<Spacing::kLanes, false>(input, drops_sign_of_zero, scale, tile);
  if (tile.uniform()) tile.block_shift = 63;
  const bool is_plain = !drops_sign_of_zero && FormatOf(input).has_negative_zero;
  (is_plain ? DecodeAs<Spacing::kBlocks, true>
            : DecodeAs<Spacing::kBlocks, false>)(input, drops_sign_of_zero, scale, tile);
}

const SmallFloatStages& Stages() {
  static constexpr SmallFloatStages kStages = {EncodePlainly, EncodeAnyhow,  EncodePowers,  Decode,
                                               FindPeaks,     ScaleIntegers, EncodeIntegers};
  return kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(Stages);

const SmallFloatStages& SmallFloatStagesFor(Target target) {
  return QVERIFY_FOR_TARGET(Stages, target)();
}

bool Conversion::IsPlain() const {
  return x_precision == DType::kFloat32 && precision == DType::kFloat32 && after == 1 &&
         !drops_sign_of_zero && rounding == FloatRounding::kEven && !flushes &&
         FormatOf(output).has_negative_zero;
}

int32_t Conversion::PlainLimit() const {
  return saturates ? kInfinityBits : std::bit_cast<int32_t>(LargestOf(FormatOf(output)));
}

void Encode(const SmallFloatStages& stages, const Conversion& conversion, const float* factor,
            const float* zero_point, const Tile& tile) {
  const bool is_done = conversion.IsPlain() && zero_point == nullptr &&
                       stages.encode_plainly(conversion, factor, tile) <= conversion.PlainLimit();
  if (!is_done) stages.encode(conversion, factor, zero_point, tile);
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
