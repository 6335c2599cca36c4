// Every way in which libraries are known to quantize to small floats, and to blocks that share a
// scale. docs/small-floats.md says which library does what.
//
// The first value of each enum is its default. f(e) rounds e once to float32, and T(e) to the type
// of x. s is a scale, z a zero point, t the tensor scale or 1, a the largest magnitude of a block,
// and max the largest value of the codes' type.
//
// This header has no dependencies, so the kernels can use it.
#pragma once

#include <cstdint>
#include <string_view>

namespace qverify {

// How a quotient q becomes a small float. It keeps its sign, unless the type has no -0 for it.
enum class FloatRounding : uint8_t {
  kEven,        // To nearest, ties to the even code.
  kAway,        // To nearest, ties away from zero.
  kTowardZero,  // To nearest, ties toward zero.
  kTruncate,    // Toward zero.
  // The first of float4's codes 0 to 15 with the least distance, as the arithmetic rounds that. So
  // ties go toward zero, -0 never appears, and where all distances round alike, the code is 0.
  kFirstNearest,
};

// quantize to a small float that has a sign: y = round(q), with q = P(f(P(x) / s)).
struct FloatQuantizeArithmetic {
  enum class Scaling : uint8_t { kDivide, kReciprocal };  // q = P(f(P(x) * f(1 / s))).
  // P is float32; the type of x; that of s, unless s is a small float; or no rounding, f included.
  enum class Precision : uint8_t { kFloat32, kInput, kScale, kExact };
  // kZero is undefined unless z is 0. kAdded has q = f(q + z) if there is a z, even if it is 0.
  // kAddedNarrow has P of that.
  enum class ZeroPoint : uint8_t { kZero, kIgnored, kAdded, kAddedNarrow };
  // What a NaN x gives in a type that has none. There a NaN from 0 / 0 is always undefined.
  enum class Nan : uint8_t { kUndefined, kOppositeZero, kHighest };
  // Without `saturate`. With u the step at max, and 2^e the power of two above it:
  enum class Overflow : uint8_t {
    kByType,
    kGapSaturates,  // max + u <= |q| < max + 3u / 2 gives +-max.
    kCarryIsNan,    // A |q| below 2^e that rounds beyond max gives NaN.
  };
  enum class Subnormals : uint8_t { kKeep, kFlush };  // A subnormal y becomes a zero of its sign.

  Scaling scaling{};
  Precision precision{};
  FloatRounding rounding{};
  ZeroPoint zero_point{};
  Nan nan{};
  Overflow overflow{};
  Subnormals subnormals{};

  bool operator==(const FloatQuantizeArithmetic&) const = default;
};

// quantize to float8_e8m0fnu: the power of two for q = f(x / s). With `saturate` it is held to
// 2^-127..2^127, and 0 gives the lowest.
struct PowerQuantizeArithmetic {
  enum class Direction : uint8_t { kUp, kNearest, kDown };  // To nearest, 1.5 goes to 2.
  // A q below 0 is undefined, counts by its magnitude, or counts as 0. So does -0.
  enum class Negative : uint8_t { kUndefined, kMagnitude, kZero };
  enum class Infinity : uint8_t { kHighest, kNan };  // With `saturate`.
  enum class Underflow : uint8_t { kNan, kLowest };  // Of q < 2^-127, without it.
  // Without it, NaN is given if the rounded power exceeds 2^127, or if q itself does.
  enum class Overflow : uint8_t { kRounded, kUnrounded };
  enum class Subnormals : uint8_t { kKeep, kUp };  // kUp rounds 2^-127 < q < 2^-126 up.

  Direction rounding{};
  Negative negative{};
  Infinity infinity{};
  Underflow underflow{};
  Overflow overflow{};
  Subnormals subnormals{};

  bool operator==(const PowerQuantizeArithmetic&) const = default;
};

// dequantize from small floats: y = O(f(x * s)), where O is the output type.
struct FloatDequantizeArithmetic {
  // kOutput has O(s) for s. kExact rounds nothing but y, whatever the other knobs say.
  enum class Precision : uint8_t { kFloat32, kOutput, kExact };
  // kZero is undefined unless z is 0. kSubtracted has f(x - z) for x, if there is a z.
  enum class ZeroPoint : uint8_t { kZero, kIgnored, kSubtracted };
  enum class TensorScale : uint8_t {
    kIntoScale,    // f(s * t) for s.
    kThroughPeak,  // f(s * f(f(2688 * t) / 2688)) for s.
    kLast,         // f(f(x * s) * t).
  };
  // kFinite reads an x of -0 as +0, e8m0's NaN scale as 2^128, and e4m3's as 0. An e4m3 scale with
  // a sign bit is then undefined.
  enum class Specials : uint8_t { kByType, kFinite };

  Precision precision{};
  ZeroPoint zero_point{};
  TensorScale tensor_scale{};
  Specials specials{};

  bool operator==(const FloatDequantizeArithmetic&) const = default;
};

// What blocks of small floats share. Their elements always saturate.
struct BlockElements {
  enum class Precision : uint8_t { kFloat32, kInput };  // P, which rounds again after f.
  // A NaN in a block makes its scale NaN; or is left out of a, and becomes NaN or else +max; or
  // leaves the whole block undefined. The elements under a NaN scale are undefined.
  enum class Nan : uint8_t { kSpreads, kSkipped, kUndefined };
  enum class ZeroSign : uint8_t { kKept, kCompared };  // kCompared gives +0 for a q of -0.

  Precision precision{};
  FloatRounding rounding{};
  Nan nan{};
  ZeroSign zero_sign{};

  bool operator==(const BlockElements&) const = default;
};

// MX: s = 2^e with e held to -127..127, and y = round(q) with q = P(f(x / s)). emax is the exponent
// of max. kFirstNearest takes the distance f(|f(value * s) - x|), or under Precision::kInput,
// T(|value - q|).
struct MxArithmetic {
  enum class Exponent : uint8_t {
    kFloor,           // floor(log2(a)) - emax.
    kCeil,            // ceil(log2(a)) - emax.
    kEven,            // As kFloor, once a is rounded to the codes' mantissa, ties up.
    kRatioCeil,       // ceil(log2(d)), with d = P(f(a / max)).
    kReciprocalCeil,  // The same with d = P(f(a * f(1 / max))).
    kRatioNearest,    // even(P(log2(d))), with d = P(f(a / max)) and always Logarithm::kFloat32.
  };
  enum class Logarithm : uint8_t { kExact, kFloat32 };  // f(log2) for log2, but not under kEven.
  // The divisor of the elements where e is -127: 2^-127, 2^-126 or 1.
  enum class LowestDivisor : uint8_t { kScale, kLeastNormal, kOne };
  // Where a, or d, is 0: e is -127; or the same with a divisor of 1; or e is 0.
  enum class Zero : uint8_t { kLowest, kUnscaled, kOne };
  // Where e would be below -127, and that is not for a 0.
  enum class Tiny : uint8_t { kHeld, kUndefined };
  enum class Infinity : uint8_t {
    kHighest,    // e is 127.
    kCounted,    // a is 2^128.
    kNan,        // The scale is NaN, as it is if kEven rounds a up to 2^128.
    kUndefined,  // The whole block.
  };

  Exponent exponent{};
  Logarithm logarithm{};
  BlockElements elements;
  LowestDivisor lowest_divisor{};
  Zero zero{};
  Tiny tiny{};
  Infinity infinity{};

  bool operator==(const MxArithmetic&) const = default;
};

// NVFP4: s is d rounded to e4m3, saturating, and y = round(q). If s is 0, every y is +0.
// kFirstNearest takes the distance f(|f(value * f(s * t)) - x|) under kDivide, and otherwise
// f(|value - q|).
struct Nvfp4Arithmetic {
  // With r = P(f(a / max)):
  enum class Scaling : uint8_t {
    kDivide,      // d = f(r / t), and q = P(f(x / f(s * t))).
    kReciprocal,  // d = f(r / t), and q = P(f(x * f(f(1 / t) / s))).
    kFactor,      // d = f(r * k), and q = f(P(f(x / s)) * k), with k = f(2688 / f(2688 * t)).
  };
  enum class ScaleRounding : uint8_t {
    kEven,
    kAway,
    // The same, but 256 or more becomes 448; and d < 2^-6 gives min(7, floor(f(512 d + 1/2))) /
    // 512.
    kAwayWithGaps,
  };
  enum class LeastScale : uint8_t { kZero, kNormal };  // kNormal first raises d to 2^-6.

  Scaling scaling{};
  ScaleRounding scale_rounding{};
  LeastScale least_scale{};
  BlockElements elements;

  bool operator==(const Nvfp4Arithmetic&) const = default;
};

// Q8_0 and Q4_0: the scale is d rounded to float16, but y = clamp(round(q)) comes from d itself. A
// block is undefined if it is not finite, or if its factor r overflows. Where d is 0, so is r.
struct IntegerBlocksArithmetic {
  enum class Span : uint8_t {
    kPeak,  // d = f(p / n), with p = a and n = qmax.
    // The same with n = qmin, and for p the first element of magnitude a. That is undefined if it
    // is -0.
    kSignedPeak,
  };
  enum class Scaling : uint8_t {
    kReciprocal,  // q = f(x * r), with r = f(1 / d).
    kRatio,       // The same with r = f(n / p), or 0 if p is 0.
    kDivide,      // q = f(x / d), or 0 if d is 0. It has no r.
  };
  enum class Level : uint8_t {
    kAway,
    kEven,
    kAddHalf,       // truncate(f(q + (1/2 - qmin))) + qmin.
    kAddHalfFused,  // The same with x * r for q, unrounded.
  };

  Span span{};
  Scaling scaling{};
  Level rounding{};

  bool operator==(const IntegerBlocksArithmetic&) const = default;
};

// Conflict() says why a combination of choices means nothing, and is empty for a sound one.

constexpr std::string_view Conflict(const FloatQuantizeArithmetic& arithmetic) {
  using A = FloatQuantizeArithmetic;
  if (arithmetic.precision == A::Precision::kExact && arithmetic.scaling != A::Scaling::kDivide)
    return R"(precision = "exact" needs scaling = "divide")";
  if (arithmetic.rounding == FloatRounding::kFirstNearest) return "that rounding is for blocks";
  return {};
}

constexpr std::string_view Conflict(const IntegerBlocksArithmetic& arithmetic) {
  using A = IntegerBlocksArithmetic;
  if (arithmetic.rounding == A::Level::kAddHalfFused && arithmetic.scaling == A::Scaling::kDivide)
    return R"(rounding = "add-half-fused" needs a product, and not scaling = "divide")";
  return {};
}

constexpr std::string_view Conflict(const PowerQuantizeArithmetic&) { return {}; }
constexpr std::string_view Conflict(const FloatDequantizeArithmetic&) { return {}; }
constexpr std::string_view Conflict(const MxArithmetic&) { return {}; }
constexpr std::string_view Conflict(const Nvfp4Arithmetic&) { return {}; }

}  // namespace qverify
