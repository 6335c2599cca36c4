#include "reference/operators/small_floats.h"

#include <algorithm>
#include <array>

namespace qverify::reference {

Real NearestCode(DType dtype, const Real& q, FloatRounding rounding, bool saturates) {
  constexpr std::array kModes = {Mode::kEven, Mode::kAway, Mode::kTiesInward, Mode::kTruncate,
                                 Mode::kTiesInward};
  const FloatFormat& format = FormatOf(dtype);
  const Real max = LargestFinite(format);
  return RoundTo(format, saturates ? Clamp(q, -max, max) : q,
                 kModes[static_cast<size_t>(rounding)]);
}

void NoteRange(DType dtype, const Real& q, Steps& steps) {
  const Real max = LargestFinite(FormatOf(dtype));
  steps.NotePlace(q, -max, max);
}

Real StepAt(DType dtype, const Real& q) {
  const FloatFormat& format = FormatOf(dtype);
  const int exponent =
      q.is_zero() ? format.min_exponent() : std::max(q.Log2(), format.min_exponent());
  return Real::PowerOfTwo(exponent - format.mantissa_bits);
}

}  // namespace qverify::reference
