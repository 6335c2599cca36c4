// Images of another size, by bilinear weights or from the nearest pixel.

#pragma once

#include "core/operators/pool.h"

namespace qverify {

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

inline std::string_view Conflict(const ResizeArithmetic&) { return {}; }
KnobTable TableOf(ResizeArithmetic& a);

// Of each extent, only the input and the output count.
struct ResizeOp : CodesOp, Windows {
  using Arithmetic = ResizeArithmetic;
  static Operator Record();

  bool is_bilinear = true;
  bool aligns_corners = false;
  bool has_half_pixels = false;
};

}  // namespace qverify
