#include "properties/generators/internal/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/numbers/float_bits.h"

namespace qverify::generators {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double SignificandOf(double value) { return value / PowerOfTwo(Exponent(value)); }

// The length in bits of the value of `range` that is farthest from 0.
int MagnitudeBits(IntRange range) {
  const auto farthest = static_cast<uint64_t>(std::max({range.max, ~range.min, int64_t{1}}));
  return static_cast<int>(std::bit_width(farthest));
}

// Either sign, unless only one of them lies in `range`.
int64_t DrawSign(Dice& dice, int64_t magnitude, IntRange range) {
  const int64_t value = dice.Chance(1, 2) ? -magnitude : magnitude;
  return range.Contains(value) ? value : -value;
}

}  // namespace

int Exponent(double value) {
  return static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff) - 1023;
}

double Nearest(double value) {
  if (!(std::fabs(value) < 0x1p52)) return value;
  const double shifter = value < 0 ? -0x1p52 : 0x1p52;
  return (value + shifter) - shifter;
}

double WithBits(double value, int bits) {
  if (value == 0 || !std::isfinite(value)) return value;
  const double unit = PowerOfTwo(Exponent(value) + 1 - bits);
  return Nearest(value / unit) * unit;
}

double Representable(DType dtype, double value) {
  if (value == 0) return value;
  const double least = DecodeFloat(dtype, IsSigned(dtype) ? 1 : 0);
  const double greatest = DecodeFloat(dtype, FormatOf(dtype).largest());
  const double magnitude = RoundedTo(dtype, std::clamp(std::fabs(value), least, greatest));
  return value < 0 && IsSigned(dtype) ? -magnitude : magnitude;
}

int64_t Saturated(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return INT64_MAX;
  if (value <= -0x1p63) return INT64_MIN;
  return static_cast<int64_t>(Nearest(value));
}

int64_t SaturatingSum(int64_t a, int64_t b) {
  if (b > 0 && a > INT64_MAX - b) return INT64_MAX;
  if (b < 0 && a < INT64_MIN - b) return INT64_MIN;
  return a + b;
}

int64_t Clamped(int64_t value, IntRange range) { return std::clamp(value, range.min, range.max); }

IntRange ClampedRange(IntRange range, IntRange bounds) {
  return {Clamped(range.min, bounds), Clamped(range.max, bounds)};
}

IntRange Less(IntRange range, int64_t offset) {
  const int64_t negated = offset == INT64_MIN ? INT64_MAX : -offset;
  return {SaturatingSum(range.min, negated), SaturatingSum(range.max, negated)};
}

double Width(IntRange range) {
  return static_cast<double>(range.max) - static_cast<double>(range.min);
}

int64_t DrawMagnitude(Dice& dice, int bits) {
  const int64_t length = dice.Between(0, bits);
  if (length == 0) return 0;
  const int64_t least = int64_t{1} << (length - 1);
  return least + dice.Between(0, least - 1);
}

int64_t DrawWithin(Dice& dice, IntRange range) {
  const int bits = MagnitudeBits(range);
  // In a wide range, uniform values are all huge.
  if (dice.Chance(bits > 16 ? 1 : 3, 4)) return dice.In(range);
  const int64_t value = DrawSign(dice, DrawMagnitude(dice, bits), range);
  return range.Contains(value) ? value : dice.In(range);
}

int64_t DrawEdge(Dice& dice, IntRange range) {
  int64_t edge = 0;
  if (dice.Chance(1, 2)) {
    edge = dice.OneOf({range.min, range.max});
  } else {
    const int64_t exponent = dice.Between(0, MagnitudeBits(range) - 1);
    edge = DrawSign(dice, int64_t{1} << exponent, range);
  }
  return Clamped(SaturatingSum(edge, dice.OneOf<int64_t>({0, 0, 1, -1})), range);
}

double DrawSignificand(Dice& dice, int bits) {
  if (bits == 1) return 1;
  const int64_t least = int64_t{1} << (bits - 1);
  const int64_t odd = dice.Between(least, 2 * least - 1) | 1;
  return static_cast<double>(odd) / static_cast<double>(least);
}

double DrawAnySignificand(Dice& dice) {
  enum class Kind : uint8_t { kOne, kShort, kDecimal, kAnyLength, kFull, kNextToPower };
  using enum Kind;
  switch (dice.Pick<Kind>(
      {{4, kOne}, {4, kShort}, {2, kDecimal}, {3, kAnyLength}, {6, kFull}, {1, kNextToPower}})) {
    case kOne:
      return 1;
    case kShort:
      return DrawSignificand(dice, static_cast<int>(dice.Between(2, 6)));
    case kDecimal:
      return SignificandOf(RoundedTo(
          DType::kFloat32, dice.OneOf({0.1, 0.3, 0.7, 0.01, 0.003, 1.0 / 127, 1.0 / 255})));
    case kAnyLength:
      return DrawSignificand(dice, static_cast<int>(dice.Between(7, 23)));
    case kFull:
      return DrawSignificand(dice, 24);
    case kNextToPower:
      break;
  }
  const double gap = PowerOfTwo(-dice.OneOf({23, 22, 16, 15}));
  return dice.OneOf({1 + gap, 2 - gap});
}

double DrawNeighbour(Dice& dice, DType dtype, double value) {
  return Neighbour(dtype, value, dice.OneOf({0, 0, 0, 1, 1, -1, -1, 2, -2}));
}

double DrawSpecialFloat(Dice& dice, DType dtype, bool nan) {
  const double sign = dice.OneOf({1.0, -1.0});
  const int64_t subnormals = (int64_t{1} << (FormatOf(dtype).mantissa_bits)) - 1;
  switch (dice.Between(0, nan ? 6 : 5)) {
    case 0:
      return sign * 0.0;
    case 1:
      return sign * Neighbour(dtype, 0, 1 + DrawMagnitude(dice, FormatOf(dtype).mantissa_bits));
    case 2:
      return sign * Neighbour(dtype, 0, dice.OneOf({int64_t{1}, subnormals, subnormals + 1}));
    case 3:
      return sign * Neighbour(dtype, kInfinity, -1);
    case 4:
      return sign * kInfinity;
    case 5: {
      const uint64_t finite_patterns = EncodeFloat(dtype, kInfinity);
      return sign * DecodeFloat(dtype, dice.UpTo(finite_patterns - 1));
    }
    default:
      return std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace qverify::generators
