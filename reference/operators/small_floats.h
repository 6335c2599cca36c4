// The steps that the operators on small floats share.
#pragma once

#include <string_view>

#include "core/small_float_arithmetic.h"
#include "reference/rounding.h"
#include "reference/steps.h"

namespace qverify::reference {

// The small float for a quotient. With `saturates`, what is too large gives the largest value.
// FloatRounding::kFirstNearest acts as kTowardZero.
Real NearestCode(DType dtype, const Real& q, FloatRounding rounding, bool saturates);

// Notes whether q lies beyond the values of the type.
void NoteRange(DType dtype, const Real& q, Steps& steps);

// The distance from |q| to the next value of a float type, as if its exponent had no upper limit.
// Needs a finite q.
Real StepAt(DType dtype, const Real& q);

// A float32 result, rounded again to a type.
inline Real Narrowed(DType dtype, const Real& exact) {
  return RoundTo(FormatOf(dtype), F32(exact));
}

// MLX is given the tensor's peak in place of its scale: t times the largest float4 and e4m3.
inline constexpr int64_t kPeakOverTensorScale = int64_t{6} * 448;

}  // namespace qverify::reference
