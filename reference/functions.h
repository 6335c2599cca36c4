// The transcendental functions, to about 110 bits. Rounding such a value to float32 gives the
// correctly rounded result, which a test holds against MPFR.

#pragma once

#include "reference/evaluator.h"
#include "reference/rounding.h"

namespace qverify::reference {

// Beyond +-800, where even a float64 is 0 or infinite, it is that of +-800.
Real Exp(const Real& x);
Real Tanh(const Real& x);
// Needs a finite x > 0.
Real Log(const Real& x);

// What a C library may give for a function: the correctly rounded value, or one of its neighbours.
struct LibraryValue {
  // At an argument of 0 every library is exact.
  LibraryValue(const FloatFormat& format, const Real& exact, const Real& argument);

  Real value;
  Real low;
  Real high;
};

}  // namespace qverify::reference
