// The closed set of arithmetics: every way in which frameworks are known to compute each operator.
// A profile chooses among them; the reference and the kernels see only the choice.
//
// The first value of each enum is its default, unless a struct says otherwise. f(e) and d(e) round
// e once to float32 and float64, ties to even. s is a scale and z a zero point.
//
// This header has no dependencies, so the kernels can use it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace qverify {

// How a real number becomes an integer.
enum class Rounding : uint8_t {
  kEven,      // To nearest, ties to the even integer.
  kAway,      // To nearest, ties away from zero.
  kTruncate,  // Toward zero.
  kUp,        // To nearest, ties toward +infinity.
};

// What a scale of 0 stands for.
enum class ZeroScale : uint8_t { kKeep, kOneTenth };

struct QuantizeArithmetic {
  enum class Scaling : uint8_t { kDivide, kReciprocal };
  // Of the quotient. kInput is float32, rounded again to the type of x.
  enum class Precision : uint8_t { kFloat32, kFloat64, kInput, kExact };
  enum class ZeroPoint : uint8_t {
    kAfter,         // round(t) + z, an integer sum.
    kAfterFloat32,  // f(round(t) + f(z)).
    kBefore,        // round(t + z), the sum in the quotient's precision.
    kFused,         // round(f(x * r + f(z))).
  };
  enum class Overflow : uint8_t {
    kSaturate,
    kUndefined,       // Where the rounded quotient, or its sum with z, leaves int32.
    kUndefinedAbove,  // Where an int32 output would be 2^31 or more.
    kUndefinedInt64,  // Where the sum leaves int64.
    kX86Wrap,         // The quotient saturates to int32, and its sum with z wraps around.
  };
  // A NaN quotient is undefined, or acts as -infinity or +infinity.
  enum class Nan : uint8_t { kUndefined, kLowest, kHighest };
  // kFlush reads subnormal operands of the quotient as zero.
  enum class Subnormals : uint8_t { kKeep, kFlush };
  // kPositive leaves a zero or negative scale undefined. kInvertible does so for a zero scale, and
  // for one whose reciprocal is used and overflows.
  enum class ScaleLimit : uint8_t { kNone, kPositive, kInvertible };
  // kInt8 clamps to -128..127 whatever the output type.
  enum class Range : uint8_t { kType, kInt8 };

  Scaling scaling{};
  Precision precision{};
  Rounding rounding{};
  ZeroPoint zero_point{};
  Overflow overflow{};
  Nan nan{};
  Subnormals subnormals{};
  ZeroScale zero_scale{};
  ScaleLimit scale_limit{};
  Range range{};

  bool operator==(const QuantizeArithmetic&) const = default;
};

struct DequantizeArithmetic {
  enum class Form : uint8_t {
    kIntegerDifference,  // f(f(x - z) * s), undefined where x - z leaves int32.
    kFloatDifference,    // f(f(f(x) - f(z)) * s).
    kDistributed,        // f(f(f(x) * s) + f(f(-z) * s)).
    kDistributedFused,   // f(f(x) * s + f(f(-z) * s)).
    kExact,              // (x - z) * s, rounded only to the output type.
  };
  // Whether a float16 output beyond 65504 may become infinite.
  enum class Float16 : uint8_t { kOverflow, kSaturate };

  Form form{};
  Float16 float16{};
  ZeroScale zero_scale{};

  bool operator==(const DequantizeArithmetic&) const = default;
};

// The ratios of scales for which an arithmetic is defined, as exponents of two.
struct RatioLimits {
  std::optional<int> at_least;
  std::optional<int> below;
  std::optional<int> at_most;

  bool operator==(const RatioLimits&) const = default;
};

// Scales an integer v by the ratio M of an input scale to an output scale.
struct RequantizeArithmetic {
  enum class Ratio : uint8_t {
    kFloat64,            // d(input / output).
    kFloat32,            // f(input / output).
    kFloat32Reciprocal,  // f(input * f(1 / output)).
    kExact,
  };
  // What stands in for M. The fixed-point ones are m * 2^(e - 31), and undefined for M < 0.
  enum class Multiplier : uint8_t {
    kQ31,        // 2^30 <= m < 2^31, ties away; 0 if e < -31.
    kQ31Capped,  // The same, but at most (2^31 - 1) / 2.
    kQ15,        // The top 16 bits of that m, ties up, at most 32767.
    kQ8,         // even(256 * M) / 256.
    kRatio,      // M itself.
  };
  enum class Steps : uint8_t {
    kSingle,   // round(v * multiplier).
    kDouble,   // round(up(v * 2^max(e, 0) * m / 2^31) / 2^max(-e, 0)).
    kFloat32,  // round(f(f(v) * f(M))).
  };
  // Beyond its limit, v is undefined.
  enum class InputLimit : uint8_t {
    kInt32,
    kInt32AfterLeftShift,   // v * 2^max(e, 0) is an int32. kDouble always needs this.
    kInt32AfterAddingHalf,  // If M = 2^-k, then k <= 31 and v + 2^(k - 1) is an int32 too.
    kHalfOfShift,           // v is an int32, and -2^(30 - e) <= v < 2^(30 - e).
    kInt48,
    kNone,
  };
  // kInt32 is undefined where the scaled value, or its sum with z, leaves int32. kNone saturates.
  enum class ResultLimit : uint8_t { kInt32, kNone };

  Ratio ratio{};
  Multiplier multiplier{};
  Steps steps{};
  Rounding rounding = Rounding::kUp;  // Of the last step.
  InputLimit input_limit{};
  ResultLimit result_limit{};
  RatioLimits ratio_limits;

  constexpr bool HasQ31Form() const {
    return multiplier != Multiplier::kQ8 && multiplier != Multiplier::kRatio;
  }
  bool operator==(const RequantizeArithmetic&) const = default;
};

// A is the accumulator without bias, p the product of the input and kernel scales, and b the bias
// in real units: as given if it is a float32, otherwise f(f(bias) * p).
struct ConvArithmetic {
  enum class Product : uint8_t { kFloat64, kFloat32, kExact };
  // kInt16 is undefined where data or a weight, less its zero point, leaves int16.
  enum class Difference : uint8_t { kExact, kInt16 };
  enum class Pipeline : uint8_t {
    kInteger,           // Requantizes A + bias.
    kRoundedFloatBias,  // Requantizes A + even(f(b * f(1 / p))).
    kFusedFloatBias,    // Requantizes f(b * f(1 / p) + f(A)).
    kDequantizedSum,    // Quantizes f(A) * p + b by a reciprocal, z before rounding.
    kFloat,             // Dequantizes, convolves in float32, and quantizes.
    kScaledSum,         // As kDequantizedSum, but f(A) is multiplied by each scale in turn.
    kFoldedSum,         // As kDequantizedSum, but p is the plain product of the two scales.
  };
  // Of the sums of kFloat.
  enum class Order : uint8_t {
    kAny,
    kTapsOfFusedRuns,  // Fused runs of 128 channels for each tap; then the taps, row by row.
  };

  RequantizeArithmetic requantize;
  Product product{};
  Difference difference{};
  Pipeline pipeline{};
  Order order{};

  bool operator==(const ConvArithmetic&) const = default;
};

// Internal. Whether the pipeline is kDequantizedSum or a variant of it.
inline bool QuantizesRealSum(const ConvArithmetic& arithmetic) {
  using enum ConvArithmetic::Pipeline;
  return arithmetic.pipeline == kDequantizedSum || arithmetic.pipeline == kScaledSum ||
         arithmetic.pipeline == kFoldedSum;
}

// lo and hi are the observed range, peak is max(|lo|, |hi|), and n is f(qmax - qmin).
struct QParamsArithmetic {
  // Whether the range is first widened to hold 0.
  enum class Widen : uint8_t { kYes, kNo };
  enum class Span : uint8_t {
    kMinToMax,      // s = f(f(hi - lo) / n).
    kTwicePeak,     // s = f(f(2 * peak) / n).
    kPeakOverHalf,  // s = f(peak / (n / 2)).
    kPeakOverQmax,  // s = f(peak / f(qmax)).
  };
  enum class Degenerate : uint8_t {
    kNone,
    kOne,              // An empty span gives s = 1.
    kUnitSpan,         // An empty span counts as 1.
    kOneIfZero,        // s = 0 becomes 1.
    kOneTenth,         // s = 0 becomes f(0.1).
    kAtLeastEpsilon,   // s is at least 2^-23.
    kOneBelowEpsilon,  // A span under 2^-23 gives s = 1, and a computed z is qmin.
  };
  enum class ZeroPoint : uint8_t {
    kOffsetThenRound,  // clamp(round(f(f(qmin) - f(lo / s)))).
    kRoundThenOffset,  // clamp(qmin - round(f(lo / s))).
    kZero,
    kMiddle,  // 0 if signed; else 2^(bits - 1), or (qmin + qmax) / 2 for part of 8 bits or fewer.
  };

  Widen widen{};
  Span span{};
  Degenerate degenerate{};
  ZeroPoint zero_point{};
  Rounding rounding{};

  bool operator==(const QParamsArithmetic&) const = default;
};

// fake_quant and its gradient, which are parameterized by a scale and a zero point.
struct FakeQuantArithmetic {
  enum class GivenZeroPoint : uint8_t {
    kAsGiven,
    kRound,            // clamp(even(z)).
    kAddHalfTruncate,  // truncate(clamp(f(z + 1/2))).
  };

  // How the clamped level c becomes the output. A gradient does not depend on it.
  enum class Product : uint8_t {
    kFloat32,  // f(f(f(c) - z) * s).
    kFloat64,  // f(d(d(c - z) * s)).
  };

  // Gives the level, which is a float32: ZeroPoint::kAfter acts as kAfterFloat32.
  QuantizeArithmetic level;
  GivenZeroPoint given_zero_point{};
  Product product{};

  bool operator==(const FakeQuantArithmetic&) const = default;
};

// fake_quant_min_max. u is the clamped x less the lower bound, and z0 the level of zero.
struct MinMaxArithmetic {
  enum class Scaling : uint8_t {
    kReciprocal,       // f(f(u * inverse) - z0).
    kDivide,           // f(f(u / s) - z0).
    kReciprocalFused,  // f(u * inverse - z0).
    // Counts steps from the lower bound lo: y = f(f(away(f(u * f(1 / s))) * s) + lo). A NaN acts as
    // lo. Unlike the others, it never flushes subnormals.
    kFromLowerBound,
  };

  Scaling scaling{};

  bool operator==(const MinMaxArithmetic&) const = default;
};

// Every framework computes the gradient of fake_quant_min_max alike.
struct MinMaxGradArithmetic {
  bool operator==(const MinMaxGradArithmetic&) const = default;
};

// Conflict() says why a combination of choices means nothing, and is empty for a sound one.

constexpr std::string_view Conflict(const QuantizeArithmetic& arithmetic) {
  using A = QuantizeArithmetic;
  const bool float32_product = arithmetic.scaling == A::Scaling::kReciprocal &&
                               arithmetic.precision == A::Precision::kFloat32;
  if (arithmetic.zero_point == A::ZeroPoint::kFused && !float32_product) {
    return R"(zero_point = "fused" needs scaling = "reciprocal" and precision = "float32")";
  }
  const bool float32_quotient = arithmetic.precision == A::Precision::kFloat32 ||
                                arithmetic.precision == A::Precision::kInput;
  if (arithmetic.zero_point == A::ZeroPoint::kAfterFloat32 && !float32_quotient) {
    return R"(zero_point = "after-float32" needs precision = "float32" or "input")";
  }
  if (arithmetic.overflow == A::Overflow::kX86Wrap &&
      arithmetic.zero_point != A::ZeroPoint::kAfter) {
    return R"(overflow = "x86-wrap" needs zero_point = "after")";
  }
  return {};
}

constexpr std::string_view Conflict(const RequantizeArithmetic& arithmetic) {
  using A = RequantizeArithmetic;
  if (arithmetic.steps == A::Steps::kDouble && !arithmetic.HasQ31Form()) {
    return R"(steps = "double" needs multiplier = "q31", "q31-capped" or "q15")";
  }
  if (arithmetic.steps == A::Steps::kFloat32 && arithmetic.multiplier != A::Multiplier::kRatio) {
    return R"(steps = "float32" needs multiplier = "ratio")";
  }
  const bool limit_uses_shift = arithmetic.input_limit == A::InputLimit::kInt32AfterLeftShift ||
                                arithmetic.input_limit == A::InputLimit::kInt32AfterAddingHalf ||
                                arithmetic.input_limit == A::InputLimit::kHalfOfShift;
  if (limit_uses_shift && !arithmetic.HasQ31Form()) {
    return R"(this input_limit needs multiplier = "q31", "q31-capped" or "q15")";
  }
  return {};
}

constexpr std::string_view Conflict(const ConvArithmetic& arithmetic) {
  using A = ConvArithmetic;
  const bool float_bias = arithmetic.pipeline == A::Pipeline::kRoundedFloatBias ||
                          arithmetic.pipeline == A::Pipeline::kFusedFloatBias;
  if (float_bias && arithmetic.product != A::Product::kFloat32) {
    return R"(this pipeline needs product = "float32")";
  }
  if (arithmetic.pipeline == A::Pipeline::kFusedFloatBias &&
      arithmetic.requantize.steps != RequantizeArithmetic::Steps::kFloat32) {
    return R"(pipeline = "fused-float-bias" needs steps = "float32")";
  }
  if (arithmetic.order != A::Order::kAny && arithmetic.pipeline != A::Pipeline::kFloat) {
    return R"(order needs pipeline = "float")";
  }
  return Conflict(arithmetic.requantize);
}

constexpr std::string_view Conflict(const FakeQuantArithmetic& arithmetic) {
  using A = QuantizeArithmetic;
  const A& level = arithmetic.level;
  if (level.precision != A::Precision::kFloat32 || level.range != A::Range::kType ||
      level.overflow == A::Overflow::kX86Wrap || level.overflow == A::Overflow::kUndefinedAbove) {
    return R"(a level is a float32 with no integer type: precision must be "float32", range )"
           R"("type", and overflow "saturate", "undefined" or "undefined-int64")";
  }
  return Conflict(level);
}

constexpr std::string_view Conflict(const DequantizeArithmetic&) { return {}; }
constexpr std::string_view Conflict(const QParamsArithmetic&) { return {}; }
constexpr std::string_view Conflict(const MinMaxArithmetic&) { return {}; }
constexpr std::string_view Conflict(const MinMaxGradArithmetic&) { return {}; }

}  // namespace qverify
