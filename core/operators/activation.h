// The activations, each of which is a function of one code.

#pragma once

#include "core/operators/on_codes.h"

namespace qverify {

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
