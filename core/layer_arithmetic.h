// The arithmetics of the layers of a network, in the notation of arithmetic.h. si and so are the
// scales of the input and the output, zi and z their zero points, and a is x - zi. For two
// operands, v is each less its zero point, and s its scale.
//
// Like that header, this one has no dependencies, so the kernels can use it.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"

namespace qverify {

// The choices of every operator with weights but the transposed convolution.
struct WeightedArithmetic : ConvArithmetic {
  // x86 without VNNI multiplies uint8 by int8 codes as they are stored, and saturates the sum of
  // each two products to int16. Padding counts as the zero point. Other types are not affected.
  enum class Pairs : uint8_t { kExact, kSaturated };
  // Of v * multiplier, before the last step rounds it.
  enum class Precision : uint8_t { kExact, kFloat64 };

  // How the pipelines with a float bias b bring it to the unit p of the sums.
  enum class Bias : uint8_t { kReciprocal, kDivided };  // By f(1 / p), or f(b / p).

  Pairs pairs{};
  Precision precision{};
  Bias bias{};

  bool operator==(const WeightedArithmetic&) const = default;
};

// Where the output's zero point joins a float32 product v * m.
enum class ZeroPointStep : uint8_t {
  kAfter,   // round(f(v * m)) + z.
  kBefore,  // round(f(f(v * m) + z)).
  kFused,   // round(f(v * m + z)).
};

// How a float32 form turns a code into its real number u.
enum class Dequantizing : uint8_t {
  kDifference,  // f((x - zi) * si).
  kFused,       // f(x * si - f(zi * si)).
};

// How a float32 form brings its real result v to the output's steps.
enum class Quantizing : uint8_t {
  kReciprocal,  // v * f(1 / so).
  kDivide,      // v / so.
};

// y = clamp(round((va * sa + vb * sb) / so) + z). A difference negates the second term.
struct AddArithmetic {
  enum class Form : uint8_t {
    // Three multiplications in fixed point, each of which rounds twice. Each v * 2^20 is scaled by
    // s / u, where u is twice the larger s, and their sum by u / (2^20 * so).
    kCommonScale,
    // The sum of the two v * even(f(s / so) * 2^n), over 2^n. The larger multiplier has 21 bits.
    kCommonShift,
    kExact,
    kCommonShift22,  // As kCommonShift, with one more bit.
    // Fused multiply-adds of the stored codes by f(s / so), onto a float32 that holds the zero
    // points.
    kFused,
    kDequantized,        // The float32 sum of the two real numbers, which is then quantized.
    kCommonScaleSingle,  // As kCommonScale, but each multiplication rounds once.
    kSeparate,  // Each v is requantized by the multiplier of d(s / so), and the results are added.
  };

  // LiteRT's x86 kernel has vector loops, which scale an operand with a shift that rounds down.
  enum class Loops : uint8_t { kPlain, kLiteRtX86 };

  // Of the three ratios of a form with a common scale.
  enum class Ratio : uint8_t { kFloat64, kFloat32 };

  Form form{};
  Loops loops{};
  Rounding rounding{};  // Of the last step of each scaling.
  Dequantizing input{};
  Quantizing scaling{};
  Ratio ratio{};

  bool has_common_scale() const {
    return form == Form::kCommonScale || form == Form::kCommonScaleSingle;
  }
  bool operator==(const AddArithmetic&) const = default;
};

// Requantizes va * vb by sa * sb / so.
struct MulArithmetic {
  // kInt16 is undefined where the level leaves int16, which some vector loops then wrap.
  enum class LevelLimit : uint8_t { kNone, kInt16 };
  // kDequantized quantizes the float32 product of the two real numbers instead.
  enum class Operands : uint8_t { kCodes, kDequantized };

  RequantizeArithmetic requantize;
  ConvArithmetic::Product product{};
  ZeroPointStep zero_point{};
  LevelLimit level_limit{};
  Operands operands{};
  Quantizing scaling{};

  bool operator==(const MulArithmetic&) const = default;
};

// T is the sum of a group's n codes as they are stored. Padding that counts is zi.
struct MeanArithmetic {
  enum class Form : uint8_t {
    kExact,
    kCodes,          // y = round(T / n), for an output with the parameters of the input.
    kFixedPoint,     // T - n * zi, by the multiplier of d(si / so) over n. It rounds twice.
    kRoundedOffset,  // T by the multiplier of f(si / f(n * so)), less zi * si / so rounded apart.
    kFloatRatio,     // f(f(T - n * zi) * f(si / f(so * n))).
    kFloatSum,       // Dequantizes, sums in float32, divides, and quantizes with z before rounding.
    kFolded,         // f(f(f(T) * r) + f(z - f(n * zi * r))), with r = f(f(si / so) * f(1 / n)).
    kFoldedFused,    // The same, with two fused multiply-adds.
    kFloatQuotient,  // f(f(T - n * zi) * f(f(si / so) / n)).
    kCodesReciprocal,   // As kCodes, but of f(f(T) * f(1 / n)).
    kFloatAnyOrder,     // Dequantizes, sums in float32 in any order, divides, and quantizes.
    kFixedPointSingle,  // As kFixedPoint, but it rounds once.
    kRequantizedCodes,  // Each code is requantized, and the mean of those levels is truncated.
  };

  Form form{};
  Rounding rounding{};  // Of the last step.
  ZeroPointStep zero_point{};

  bool operator==(const MeanArithmetic&) const = default;
};

// What becomes of a result that is worked out on the stored codes.
enum class CodesResult : uint8_t {
  kRescaled,  // Less zi, it is scaled exactly by si / so, and rounded.
  kAsItIs,    // It is only rounded, for an output with the parameters of the input.
};

struct MaxArithmetic {
  CodesResult result{};
  Rounding rounding{};

  bool operator==(const MaxArithmetic&) const = default;
};

// logistic and tanh of u = a * si.
struct SigmoidArithmetic {
  enum class Form : uint8_t {
    kExact,
    // v is f(1 / f(1 + expf(-f(u)))) or tanhf(f(u)), and is multiplied by f(1 / so).
    kFloat32,
    kFloat64,     // The same, but the function is worked out in float64, and then rounded.
    kFixedPoint,  // gemmlowp's functions, of u with 27 fraction bits.
    kFloat32Exp,  // As kFloat32, but 1 / (1 + expf(-u)) is worked out in float64.
    kPolynomial,  // v is any float32 within 2^-21 of the function of f(u).
  };

  Form form{};
  ZeroPointStep zero_point{};
  Rounding rounding{};
  Dequantizing input{};
  Quantizing scaling{};

  bool operator==(const SigmoidArithmetic&) const = default;
};

// u * clamp(u + 3, 0, 6) / 6.
struct HardSwishArithmetic {
  // kFloat32 rounds each step of the formula. kFloat32Gate has u * clamp(u * f(1 / 6) + 1/2, 0, 1).
  enum class Form : uint8_t { kExact, kInt16, kFloat32, kFloat32Gate };
  // How kInt16 drops the low half of its last product.
  enum class Product : uint8_t { kTruncate, kFloor };

  Form form{};
  Product product{};
  Rounding rounding{};  // Of each shift to the right.
  ZeroPointStep zero_point{};
  Dequantizing input{};
  Quantizing scaling{};

  bool operator==(const HardSwishArithmetic&) const = default;
};

// Requantizes a by si / so, or if it is negative, by si * alpha / so.
struct LeakyArithmetic {
  enum class Slope : uint8_t {
    kExact,        // The ratio of si * |alpha|, and the result takes alpha's sign.
    kFloat32,      // The ratio of f(si * alpha), with its sign.
    kAfterRatio,   // f(f(si / so) * alpha), with its sign.
    kDequantized,  // u or f(u * alpha), times f(1 / so). Of `requantize`, only the rounding counts.
    // Every a is requantized by si / so to a level r. A negative one then gives up(r * alpha) +
    // up(z * (1 - alpha)), with a multiplier of 31 bits for each factor.
    kAfterRounding,
    kFloat32Magnitude,  // The ratio of f(si * |alpha|), and the result takes alpha's sign.
  };

  RequantizeArithmetic requantize;
  Slope slope{};
  Dequantizing input{};
  Quantizing scaling{};

  bool takes_sign_last() const {
    return slope == Slope::kExact || slope == Slope::kFloat32Magnitude;
  }
  bool operator==(const LeakyArithmetic&) const = default;
};

// g is the row's greatest code less x. Each form gives it a weight p, and S is the row's sum of p.
struct SoftmaxArithmetic {
  enum class Form : uint8_t {
    kExact,
    kFixedPoint,       // gemmlowp's exponential and reciprocal.
    kFloat32,          // p = expf(f(f(-si * beta) * g)), and t = f(p * f(1 / f(S * so))).
    kFloat32PlusHalf,  // The same, but t is then f(t + 1/2).
    kUInt16,           // That p as a whole number up to 65535, scaled in fixed point.
    kRaised,         // p is raised to just fit a float32 S, and t = f(f(p * floor(f(1 / so))) / S).
    kPolynomial,     // Whatever a float32 softmax with an inexact exponential can give.
    kRaisedFloat64,  // As kRaised, but the product and the quotient of t are float64.
    kShifts,  // p is a straight line between the powers of two, and a share has 7 fraction bits.
  };

  Form form{};
  Rounding rounding{};  // Of the last step.

  bool operator==(const SoftmaxArithmetic&) const = default;
};

// Along each axis, output i lies at i * I / O in an input of I positions. With align_corners each
// of I and O is one less, and with half_pixel each position is that of a pixel's middle.
struct ResizeArithmetic {
  enum class Bilinear : uint8_t {
    kExact,
    kStepQ10,     // I / O has 10 fraction bits, so the positions drift along a row.
    kWeightsQ11,  // Positions are float32, and weights have 11 fraction bits.
    // All is float32. Each of the four codes is multiplied by its row's weight and then by its
    // column's, or by the product of the two.
    kFloat32,
    kFloat32Weights,
  };
  enum class Nearest : uint8_t {
    kExact,
    kFloat32,
    kStepQ16,  // As kFloat32; but with neither flag, the step is (floor(I * 2^16 / O) + 1) / 2^16.
  };

  Bilinear bilinear{};
  Nearest nearest{};
  CodesResult result{};
  Rounding rounding{};

  bool operator==(const ResizeArithmetic&) const = default;
};

}  // namespace qverify
