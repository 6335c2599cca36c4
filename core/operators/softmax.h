// Along the last axis: exp(beta * si * x) over the sum of that in its row.

#pragma once

#include "core/operators/on_codes.h"

namespace qverify {

inline std::string_view Conflict(const SoftmaxArithmetic&) { return {}; }
KnobTable TableOf(SoftmaxArithmetic& a);

struct SoftmaxOp : CodesOp {
  using Arithmetic = SoftmaxArithmetic;
  static Operator Record();

  float beta = 1;
};

}  // namespace qverify
