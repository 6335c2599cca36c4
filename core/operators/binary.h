// The sum, the difference and the product of two tensors of codes, which are broadcast as in NumPy.
// v is an operand less its zero point, and s its scale.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/arithmetic.h"
#include "core/operators/on_codes.h"
#include "core/operators/parts.h"

namespace qverify {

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
    kDequantized,  // The float32 sum of the two real numbers, which is then quantized.
  };

  // LiteRT's x86 kernel has vector loops, which scale an operand with a shift that rounds down.
  enum class Loops : uint8_t { kPlain, kLiteRtX86 };

  Form form{};
  Loops loops{};
  Rounding rounding{};  // Of the last step of each scaling.
  Dequantizing input{};
  Quantizing scaling{};

  bool operator==(const AddArithmetic&) const = default;
};

std::string_view Conflict(const AddArithmetic& a);
KnobTable TableOf(AddArithmetic& a);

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

std::string_view Conflict(const MulArithmetic& a);
KnobTable TableOf(MulArithmetic& a);

struct BinaryOp {
  Members members();

  // The parameters are scalars.
  struct Operand {
    Tensor codes;
    Tensor scale;
    Tensor zero_point;
  };

  // The element of an operand that goes into element `index` of the output.
  size_t IndexIn(const Operand& operand, size_t index) const {
    return BroadcastSource(operand.codes.shape(), shape, index);
  }

  std::array<Operand, 2> operands;
  Tensor output_scale;
  Tensor output_zero_point;
  Codes output;
  Shape shape;  // Of the output.
};

struct AddOp : BinaryOp {
  using Arithmetic = AddArithmetic;
  static Operator Record();
};

struct SubOp : BinaryOp {
  using Arithmetic = AddArithmetic;
  static Operator Record();
};

struct MulOp : BinaryOp {
  using Arithmetic = MulArithmetic;
  static Operator Record();
};

}  // namespace qverify
