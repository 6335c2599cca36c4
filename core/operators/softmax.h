// Along the last axis: exp(beta * si * x) over the sum of that in its row.

#pragma once

#include "core/operators/on_codes.h"

namespace qverify {

// g is the row's greatest code less x. Each form gives it a weight p, and S is the row's sum of p.
struct SoftmaxArithmetic {
  enum class Form : uint8_t {
    kExact,
    kFixedPoint,       // gemmlowp's exponential and reciprocal.
    kFloat32,          // p = expf(f(f(-si * beta) * g)), and t = f(p * f(1 / f(S * so))).
    kFloat32PlusHalf,  // The same, but t is then f(t + 1/2).
    kUInt16,           // That p as a whole number up to 65535, scaled in fixed point.
    kRaised,      // p is raised to just fit a float32 S, and t = f(f(p * floor(f(1 / so))) / S).
    kPolynomial,  // Whatever a float32 softmax with an inexact exponential can give.
  };

  Form form{};
  Rounding rounding{};  // Of the last step.

  bool operator==(const SoftmaxArithmetic&) const = default;
};

inline std::string_view Conflict(const SoftmaxArithmetic&) { return {}; }
KnobTable TableOf(SoftmaxArithmetic& a);

struct SoftmaxOp : CodesOp {
  using Arithmetic = SoftmaxArithmetic;
  static Operator Record();

  float beta = 1;
};

}  // namespace qverify
