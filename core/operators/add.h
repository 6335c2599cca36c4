// The sum of two tensors of codes, which are broadcast as in NumPy:
// y = clamp(round(((a - za) * sa + (b - zb) * sb) / so) + z).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

// v is an operand less its zero point, and s its scale.
struct AddArithmetic {
  enum class Form : uint8_t {
    // Three multiplications in fixed point, each of which rounds twice. Each v * 2^20 is scaled by
    // s / u, where u is twice the larger s, and their sum by u / (2^20 * so).
    kCommonScale,
    // The sum of the two v * even(f(s / so) * 2^n), over 2^n. The larger multiplier has 21 bits.
    kCommonShift,
    kExact,
  };

  // LiteRT's x86 kernel has vector loops, which scale an operand with a shift that rounds down.
  enum class Loops : uint8_t { kPlain, kLiteRtX86 };

  Form form{};
  Loops loops{};
  Rounding rounding{};  // Of the last step of each scaling.

  bool operator==(const AddArithmetic&) const = default;
};

std::string_view Conflict(const AddArithmetic& a);
KnobTable TableOf(AddArithmetic& a);

struct AddOp {
  using Arithmetic = AddArithmetic;
  static Operator Record();
  Members members();

  // The parameters are scalars.
  struct Operand {
    Tensor codes;
    Tensor scale;
    Tensor zero_point;
  };

  // The element of an operand that goes into element `index` of the output.
  size_t IndexIn(const Operand& operand, size_t index) const;

  std::array<Operand, 2> operands;
  Tensor output_scale;
  Tensor output_zero_point;
  Codes output;
  Shape shape;  // Of the output.
};

}  // namespace qverify
