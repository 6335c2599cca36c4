// Every rounding that the reference does, and the bit patterns of the results.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "core/tensor.h"
#include "reference/real.h"

namespace qverify::reference {

// The four kinds of Rounding, in their order, the two directed ones, and to nearest with ties
// toward zero.
enum class Mode : uint8_t { kEven, kAway, kTruncate, kUp, kFloor, kCeiling, kTiesInward };

// Rounds to an integer, which is never -0. NaN and the infinities stay as they are.
Real Round(const Real& x, Mode mode);
inline Real Round(const Real& x, Rounding rounding) {
  return Round(x, static_cast<Mode>(rounding));
}

inline Real Floor(const Real& x) { return Round(x, Mode::kFloor); }

inline constexpr FloatFormat kFloat32 = FormatOf(DType::kFloat32);
inline constexpr FloatFormat kFloat64 = {11, 52, 1023};

Real LargestFinite(const FloatFormat& format);

// Rounds once, with subnormals as IEEE 754 has them, and overflow as the format does.
Real RoundTo(const FloatFormat& format, const Real& x, Mode mode = Mode::kEven);
inline Real F32(const Real& x) { return RoundTo(kFloat32, x); }
inline Real F64(const Real& x) { return RoundTo(kFloat64, x); }

// A float32 operand under "denormals are zero".
Real Flushed(const Real& x);

// A float32 result under x86's "flush to zero", which looks at the result rounded to 24 bits as if
// the exponent had no lower limit.
Real F32Flushed(const Real& x);

// The scale, or f32(0.1), which some frameworks put in place of a zero one.
Real EffectiveScale(const Real& scale, ZeroScale rule);

Real Decode(const FloatFormat& format, uint64_t bits);
// Needs a value of that format.
uint64_t Encode(const FloatFormat& format, const Real& x);

// An element of a tensor of any type.
Real ValueAt(const Tensor& tensor, size_t index);
// The bits of a value of that type. Only an undefined element can lie outside an integer type; it
// is clamped, and NaN becomes 0.
uint64_t BitsOf(DType dtype, const Real& x);

// Needs a whole number that fits.
inline int64_t ToInt(const Real& x) { return static_cast<int64_t>(BitsOf(DType::kInt64, x)); }

}  // namespace qverify::reference
