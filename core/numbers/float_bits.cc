#include "core/numbers/float_bits.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cfenv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace qverify {
namespace {

// Reads all of `text` under a directed rounding mode, whatever the process's locale.
std::optional<double> ParseDirected(const std::string& text, int rounding_mode) {
  static const locale_t kCLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  const int saved_mode = std::fegetround();
  std::fesetround(rounding_mode);
  char* end = nullptr;
  const double value = strtod_l(text.c_str(), &end, kCLocale);
  std::fesetround(saved_mode);
  if (end != text.c_str() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

double DecodeFloat(const FloatFormat& format, uint64_t bits) {
  if (format.IsNan(bits)) return std::numeric_limits<double>::quiet_NaN();
  if (format.is_power_of_two()) return PowerOfTwo(static_cast<int>(bits) - format.bias);
  const uint64_t magnitude = bits & (format.sign_bit() - 1);
  const double sign = (bits & format.sign_bit()) != 0 ? -1 : 1;
  if (magnitude > format.largest()) return sign * std::numeric_limits<double>::infinity();
  // Subnormals share the exponent of the lowest normal binade, without its implicit bit.
  const uint64_t binade = std::max<uint64_t>(magnitude >> format.mantissa_bits, 1);
  const uint64_t significand = magnitude - ((binade - 1) << format.mantissa_bits);
  const int exponent = static_cast<int>(binade) - format.bias - format.mantissa_bits;
  return sign * static_cast<double>(significand) * PowerOfTwo(exponent);
}

uint64_t EncodeFloat(const FloatFormat& format, double value) {
  if (std::isnan(value)) return format.nan();
  const uint64_t sign = std::signbit(value) && !format.is_power_of_two() ? format.sign_bit() : 0;
  const double magnitude = std::min(std::fabs(value), PowerOfTwo(format.max_exponent() + 1));
  const int double_exponent = static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023;
  const int exponent = std::max(double_exponent, format.min_exponent());
  // Doubles from 2^52 up are whole numbers, so adding 2^52 rounds to an integer, ties to even.
  const double ulps = magnitude * PowerOfTwo(format.mantissa_bits - exponent);
  const auto significand = static_cast<uint64_t>((ulps + 0x1p52) - 0x1p52);
  // The implicit bit adds one to the exponent field, and a carry out of the significand another.
  const auto binade = static_cast<uint64_t>(exponent - format.min_exponent());
  uint64_t bits = (binade << format.mantissa_bits) + significand;
  if (format.is_power_of_two() && bits > 0) --bits;  // Its codes begin with the least normal value.
  if (bits == 0 && !format.has_negative_zero) return 0;
  if (bits <= format.largest()) return sign | bits;
  // The code after the largest is the infinity, or else a NaN.
  return sign | (format.largest() + (format.has_nan ? 1 : 0));
}

bool HasValue(DType dtype, double value) {
  return std::isnan(value) ? FormatOf(dtype).has_nan : RoundedTo(dtype, value) == value;
}

double Neighbour(DType dtype, double value, int64_t steps) {
  if (std::isnan(value) || steps == 0) return RoundedTo(dtype, value);
  const FloatFormat& format = FormatOf(dtype);
  const auto last = static_cast<int64_t>(format.largest()) + (format.has_infinity ? 1 : 0);
  const auto magnitude = static_cast<int64_t>(EncodeFloat(dtype, std::fabs(value)));
  const int64_t place =
      std::clamp((value < 0 ? -magnitude : magnitude) + steps, IsSigned(dtype) ? -last : 0, last);
  const double result = DecodeFloat(dtype, static_cast<uint64_t>(std::abs(place)));
  return place < 0 ? -result : result;
}

std::optional<double> ParseFloat(DType dtype, const std::string& text) {
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0])) != 0) return std::nullopt;
  const std::optional<double> below = ParseDirected(text, FE_DOWNWARD);
  const std::optional<double> above = ParseDirected(text, FE_UPWARD);
  if (!below || !above) return std::nullopt;
  // Of the two doubles around the text, the odd one is never a tie of a narrower type, and lies on
  // the same side of every such tie as the text does. So rounding it is rounding the text.
  const bool below_is_odd = (std::bit_cast<uint64_t>(*below) & 1) != 0;
  const double value = below_is_odd ? *below : *above;
  if (!IsSmallFloat(dtype)) return RoundedTo(dtype, value);
  const double meant = RoundedTo(DType::kFloat32, value);
  const bool is_lost = std::isinf(meant) != std::isinf(value) || (meant == 0) != (value == 0);
  return HasValue(dtype, meant) && !is_lost ? std::optional(meant) : std::nullopt;
}

std::string FloatText(double value) {
  if (std::isnan(value)) return "nan";
  // Whole numbers are easier to compare with all their digits.
  if (std::fabs(value) < 1e12 && value == std::trunc(value)) return fmt::format("{:.0f}", value);
  return fmt::format("{}", static_cast<float>(value));
}

}  // namespace qverify
