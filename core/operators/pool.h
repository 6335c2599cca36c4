// The operators that sum up a group of codes: the two pools, and the mean over axes.

#pragma once

#include "core/operators/on_codes.h"
#include "core/operators/window.h"

namespace qverify {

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
    kCodesReciprocal,  // As kCodes, but of f(f(T) * f(1 / n)).
    kFloatAnyOrder,    // Dequantizes, sums in float32 in any order, divides, and quantizes.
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

Knob KnobOf(CodesResult& member);

struct MaxArithmetic {
  CodesResult result{};
  Rounding rounding{};

  bool operator==(const MaxArithmetic&) const = default;
};

std::string_view Conflict(const MeanArithmetic& a);
inline std::string_view Conflict(const MaxArithmetic&) { return {}; }
KnobTable TableOf(MeanArithmetic& a);
KnobTable TableOf(MaxArithmetic& a);

// The kernel of each extent is the window.
struct PoolOp : CodesOp, Windows {};

struct AveragePoolOp : PoolOp {
  using Arithmetic = MeanArithmetic;
  static Operator Record();

  bool counts_padding = false;
};

struct MaxPoolOp : PoolOp {
  using Arithmetic = MaxArithmetic;
  static Operator Record();
};

struct MeanOp : CodesOp {
  using Arithmetic = MeanArithmetic;
  static Operator Record();

  Shape shape;    // Of the output.
  Shape kept;     // That of x, with 1 along each of the axes.
  Shape reduced;  // That of x, with 1 along each of the others.
};

}  // namespace qverify
