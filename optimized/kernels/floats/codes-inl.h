// Between vectors of float32 and of the codes of a small float that has a sign.
#if defined(QVERIFY_OPTIMIZED_KERNELS_FLOATS_CODES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_FLOATS_CODES_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_FLOATS_CODES_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_FLOATS_CODES_INL_H_
#endif

#include "optimized/kernels/floats/scalars.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

HWY_INLINE Int32s Ints(int64_t value) { return hn::Set(Int32Tag(), static_cast<int32_t>(value)); }
HWY_INLINE Int32s BitsOf(Float32s v) { return hn::BitCast(Int32Tag(), v); }
HWY_INLINE Float32s OfBits(Int32s bits) { return hn::BitCast(Float32Tag(), bits); }
HWY_INLINE Int32s MagnitudeBitsOf(Float32s v) { return hn::And(BitsOf(v), Ints(kMagnitudeBits)); }

// A format, in the terms of float32's bits.
struct CodeBits {
  explicit CodeBits(const FloatFormat& format)
      : dropped(kFractionBits - format.mantissa_bits),
        least_normal((format.min_exponent() + 127) << kFractionBits),
        largest(std::bit_cast<int32_t>(LargestOf(format))),
        beyond((format.max_exponent() + 128) << kFractionBits),
        // Codes are packed to bytes as int8, with saturation.
        sign(static_cast<int8_t>(format.sign_bit())) {}

  // The code, without a sign, of the bits of a magnitude up to `beyond`, ties to even. With 2^e its
  // binade, or the least normal one, float32 values around 2^(e + dropped) are one step apart. So
  // adding that rounds it, and leaves the number of steps in the low bits.
  HWY_INLINE Int32s Nearest(Int32s magnitude) const {
    const Int32s binade = hn::Max(hn::And(magnitude, Ints(kInfinityBits)), Ints(least_normal));
    const Int32s carrier = hn::Add(binade, Ints(dropped << kFractionBits));
    const Int32s steps = hn::Sub(BitsOf(hn::Add(OfBits(magnitude), OfBits(carrier))), carrier);
    return hn::Add(steps, hn::ShiftRightSame(hn::Sub(binade, Ints(least_normal)), dropped));
  }

  // The same for any rounding but kFirstNearest. A tie ends in zeros, so a last bit breaks it.
  HWY_INLINE Int32s Rounded(FloatRounding rounding, Int32s magnitude) const {
    if (rounding == FloatRounding::kAway) return Nearest(hn::Or(magnitude, Ints(1)));
    if (rounding == FloatRounding::kTowardZero)
      return Nearest(hn::Or(hn::Sub(hn::Max(magnitude, Ints(1)), Ints(1)), Ints(1)));
    const Int32s code = Nearest(magnitude);
    if (rounding == FloatRounding::kEven) return code;
    return hn::Add(code, hn::VecFromMask(Int32Tag(), hn::Gt(BitsOf(ValueOf(code)), magnitude)));
  }

  // Of a code without a sign, as if the type had no infinity or NaN. A subnormal one is read as if
  // it had the implicit bit, which is then taken off.
  HWY_INLINE Float32s ValueOf(Int32s code) const {
    const Int32s bits =
        hn::Add(hn::ShiftLeftSame(code, dropped), Ints(least_normal - (1 << kFractionBits)));
    const Float32s subnormal =
        hn::Sub(OfBits(hn::Add(bits, Ints(1 << kFractionBits))), OfBits(Ints(least_normal)));
    return OfBits(hn::IfThenElse(hn::Lt(bits, Ints(least_normal)), BitsOf(subnormal), bits));
  }

  HWY_INLINE Int32s WithSignOf(Float32s q, Int32s code) const {
    return hn::OrAnd(code, hn::BroadcastSignBit(BitsOf(q)), Ints(sign));
  }

  int dropped;  // Bits of float32's fraction.
  int32_t least_normal;
  int32_t largest;
  int32_t beyond;  // The power of two above the largest value.
  int32_t sign;
};

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
