// The scale and zero point that spread the range from min to max over the codes.
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct ChooseQParamsOp {
  using Arithmetic = QParamsArithmetic;
  static Operator Record();
  Members members();

  Tensor min;
  Tensor max;
  Codes codes;
};

KnobTable TableOf(QParamsArithmetic& a);

}  // namespace qverify
