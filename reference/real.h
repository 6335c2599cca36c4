#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "core/dtype.h"

namespace qverify::reference {

using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

// An exact rational number, or one of IEEE 754's -0, infinities and NaN. Operations never round;
// on those special values they follow IEEE 754.
//
// A finite magnitude is numerator / denominator * 2^exponent. The fraction is not reduced: formulas
// are a few steps long, and rounding brings the denominator back to 1.
class Real {
 public:
  Real() = default;
  // Implicit, so that formulas can be written with integers.
  Real(int64_t value)
      : negative_(value < 0),
        numerator_(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value)) {}
  Real(bool negative, BigInt magnitude, int exponent);

  static Real Nan();
  static Real Infinity();
  static Real PowerOfTwo(int exponent) { return {false, 1, exponent}; }

  bool is_nan() const { return kind_ == Kind::kNan; }
  bool is_infinite() const { return kind_ == Kind::kInfinite; }
  bool is_finite() const { return kind_ == Kind::kFinite; }
  bool is_zero() const { return is_finite() && numerator_.is_zero(); }
  bool sign_bit() const { return negative_; }

  // This times 2^exponent.
  Real Scaled(int exponent) const;

  // floor(log2(|this|)). Needs a finite value other than 0.
  int Log2() const;

  // Whether its form shows at once that it is a multiple of 2^exponent. Needs a finite value.
  bool IsPlainMultiple(int exponent) const { return !denominator_ && exponent_ >= exponent; }

  // The exponent of the greatest power of two that divides this. Needs a value other than 0 that
  // came from integers and floats without a division.
  int LowestBit() const;

  // |this| = whole + rest, with 0 <= rest < 1. Needs a finite value.
  struct Parts {
    BigInt whole;
    bool has_rest;
    std::strong_ordering rest_against_half;
  };
  Parts Split() const;

  // |this| = numerator / denominator * 2^exponent, both odd unless it is 0. Needs a finite value.
  struct Fraction {
    BigInt numerator;
    BigInt denominator = 1;
    int exponent = 0;
  };
  Fraction InLowestTerms() const;

  // Exactly, in lowest terms, such as "-1/3" or "5*2^-149". Needs a finite value other than 0.
  std::string FractionText() const;

  Real operator-() const;
  friend Real operator+(const Real& a, const Real& b);
  friend Real operator-(const Real& a, const Real& b) { return a + -b; }
  friend Real operator*(const Real& a, const Real& b);
  friend Real operator/(const Real& a, const Real& b);
  friend std::partial_ordering operator<=>(const Real& a, const Real& b);
  friend bool operator==(const Real& a, const Real& b) { return std::is_eq(a <=> b); }

 private:
  enum class Kind : uint8_t { kFinite, kInfinite, kNan };

  // The magnitude's numerator over the denominator of both this and `other`, and the lower of their
  // exponents.
  BigInt AlignedWith(const Real& other) const;

  // Both need finite values.
  int Sign() const { return is_zero() ? 0 : (negative_ ? -1 : 1); }
  std::strong_ordering CompareMagnitudes(const Real& other) const;

  Kind kind_ = Kind::kFinite;
  bool negative_ = false;
  int exponent_ = 0;
  BigInt numerator_;
  std::optional<BigInt> denominator_;  // Absent for 1, as it nearly always is.
};

inline Real Abs(const Real& x) { return x.sign_bit() ? -x : x; }

// These return `x` if it is NaN, or compares equal to the bound.
inline Real AtLeast(const Real& x, const Real& low) { return x < low ? low : x; }
inline Real AtMost(const Real& x, const Real& high) { return x > high ? high : x; }
inline Real Clamp(const Real& x, const Real& low, const Real& high) {
  return AtMost(AtLeast(x, low), high);
}

inline Real Clamp(const Real& x, IntRange range) { return Clamp(x, range.min, range.max); }

inline bool IsIn(const Real& x, IntRange range) { return range.min <= x && x <= range.max; }
inline bool IsInt32(const Real& x) { return IsIn(x, RangeOf(DType::kInt32)); }

// The same number with the same sign, or both NaN.
bool Identical(const Real& a, const Real& b);

// In decimal: exact, or else cut after `digits` significant digits and marked with "...".
std::string DecimalText(const Real& x, int digits = 30);

}  // namespace qverify::reference
