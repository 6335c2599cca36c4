// The operators that reduce a group of codes to one: the two pools, and the mean over axes.

#pragma once

#include "core/operators/on_codes.h"
#include "core/operators/window.h"

namespace qverify {

Knob KnobOf(CodesResult& member);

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
