// Conversions between the bit patterns of the float types and double, which holds them all exactly.
// They serve files and generators. The reference and the kernels each have their own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/dtype.h"

namespace qverify {

double DecodeFloat(const FloatFormat& format, uint64_t bits);
inline double DecodeFloat(DType dtype, uint64_t bits) { return DecodeFloat(FormatOf(dtype), bits); }

// Rounds once, to nearest with ties to even. A NaN needs a format that has one. A format of
// powers of two takes the magnitude, and gives its least value for 0.
uint64_t EncodeFloat(const FloatFormat& format, double value);
inline uint64_t EncodeFloat(DType dtype, double value) {
  return EncodeFloat(FormatOf(dtype), value);
}

// The value of `dtype` nearest to `value`.
inline double RoundedTo(DType dtype, double value) {
  return DecodeFloat(dtype, EncodeFloat(dtype, value));
}

// Whether a float type holds `value` exactly. Any zero counts as 0.
bool HasValue(DType dtype, double value);

// The value of `dtype` that lies `steps` places above the one nearest to `value`, or below it if
// `steps` is negative. Stops at the infinities, or at the ends of a type that has none.
double Neighbour(DType dtype, double value, int64_t steps);

// 2^exponent, for an exponent from -1022 to 1023.
double PowerOfTwo(int exponent);

// Reads a decimal or hexadecimal number, "inf" or "nan", rounding the text once to `dtype`. A small
// float is a code, which is never rounded: the text must be that of one of its values.
std::optional<double> ParseFloat(DType dtype, const std::string& text);

// A short decimal text that ParseFloat() reads back as the same value of its type.
std::string FloatText(double value);

}  // namespace qverify
