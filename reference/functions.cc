#include "reference/functions.h"

#include <boost/multiprecision/cpp_bin_float.hpp>

namespace qverify::reference {
namespace {

using Quad = boost::multiprecision::cpp_bin_float_quad;
constexpr int kQuadBits = std::numeric_limits<Quad>::digits;

// These two need a finite value other than 0.
Quad ToQuad(const Real& x) {
  const int unit = x.Log2() + 1 - kQuadBits;
  const Quad magnitude = ldexp(Quad(x.Scaled(-unit).Split().whole), unit);
  return x.sign_bit() ? Quad(-magnitude) : magnitude;
}

Real FromQuad(const Quad& x) {
  return {x.backend().sign(), BigInt(Quad::backend_type::rep_type(x.backend().bits())),
          x.backend().exponent() + 1 - kQuadBits};
}

}  // namespace

Real Exp(const Real& x) {
  if (x.is_nan()) return x;
  return x.is_zero() ? 1 : FromQuad(exp(ToQuad(Clamp(x, -800, 800))));
}

Real Tanh(const Real& x) {
  // Nearer to 0, the quotient below would cancel too many bits.
  if (Abs(x) < Real::PowerOfTwo(-20)) return x - x * x * x / 3 + 2 * x * x * x * x * x / 15;
  const Real decay = Exp(-2 * Abs(x));
  const Real magnitude = (1 - decay) / (1 + decay);
  return x.sign_bit() ? -magnitude : magnitude;
}

Real Log(const Real& x) { return x == 1 ? 0 : FromQuad(log(ToQuad(x))); }

LibraryValue::LibraryValue(const FloatFormat& format, const Real& exact, const Real& argument)
    : value(RoundTo(format, exact)), low(value), high(value) {
  if (argument.is_zero() || !value.is_finite()) return;
  // Less than any spacing near the value.
  const Real nudge = Real::PowerOfTwo((value.is_zero() ? format.min_exponent() : value.Log2()) -
                                      2 * format.precision());
  low = RoundTo(format, value - nudge, Mode::kFloor);
  high = RoundTo(format, value + nudge, Mode::kCeiling);
}

}  // namespace qverify::reference
