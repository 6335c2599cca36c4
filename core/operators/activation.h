// The activations, each of which is a function of one code.

#pragma once

#include "core/operators/on_codes.h"

namespace qverify {

// logistic and tanh of u = a * si.
struct SigmoidArithmetic {
  enum class Form : uint8_t {
    kExact,
    // v is f(1 / f(1 + expf(-f(u)))) or tanhf(f(u)), and is multiplied by f(1 / so).
    kFloat32,
    kFloat64,     // The same, but the function is worked out in float64, and then rounded.
    kFixedPoint,  // gemmlowp's functions, of u with 27 fraction bits.
  };

  Form form{};
  ZeroPointStep zero_point{};
  Rounding rounding{};

  bool operator==(const SigmoidArithmetic&) const = default;
};

// u * clamp(u + 3, 0, 6) / 6.
struct HardSwishArithmetic {
  enum class Form : uint8_t { kExact, kInt16 };
  // How kInt16 drops the low half of its last product.
  enum class Product : uint8_t { kTruncate, kFloor };

  Form form{};
  Product product{};
  Rounding rounding{};  // Of each shift to the right.

  bool operator==(const HardSwishArithmetic&) const = default;
};

// Requantizes a by si / so, or if it is negative, by si * alpha / so.
struct LeakyArithmetic {
  enum class Slope : uint8_t {
    kExact,       // The ratio of si * |alpha|, and the result takes alpha's sign.
    kFloat32,     // The same, with f(si * |alpha|).
    kAfterRatio,  // f(f(si / so) * alpha), with its sign.
  };

  RequantizeArithmetic requantize;
  Slope slope{};

  bool operator==(const LeakyArithmetic&) const = default;
};

std::string_view Conflict(const SigmoidArithmetic& a);
std::string_view Conflict(const HardSwishArithmetic& a);
inline std::string_view Conflict(const LeakyArithmetic& a) { return Conflict(a.requantize); }
KnobTable TableOf(SigmoidArithmetic& a);
KnobTable TableOf(HardSwishArithmetic& a);
KnobTable TableOf(LeakyArithmetic& a);

struct LogisticOp : CodesOp {
  using Arithmetic = SigmoidArithmetic;
  static Operator Record();
};

struct TanhOp : CodesOp {
  using Arithmetic = SigmoidArithmetic;
  static Operator Record();
};

struct HardSwishOp : CodesOp {
  using Arithmetic = HardSwishArithmetic;
  static Operator Record();
};

struct LeakyReluOp : CodesOp {
  using Arithmetic = LeakyArithmetic;
  static Operator Record();

  float alpha = 0;
};

// Requantizes max(a, 0).
struct ReluOp : CodesOp {
  using Arithmetic = RequantizeArithmetic;
  static Operator Record();
};

}  // namespace qverify
