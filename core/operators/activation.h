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
  };

  RequantizeArithmetic requantize;
  Slope slope{};
  Dequantizing input{};
  Quantizing scaling{};

  bool operator==(const LeakyArithmetic&) const = default;
};

std::string_view Conflict(const SigmoidArithmetic& a);
std::string_view Conflict(const HardSwishArithmetic& a);
std::string_view Conflict(const LeakyArithmetic& a);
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
