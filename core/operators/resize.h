// Images of another size, by bilinear weights or from the nearest pixel.

#pragma once

#include "core/operators/pool.h"

namespace qverify {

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
