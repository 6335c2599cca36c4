#include "reference/real.h"

#include <algorithm>
#include <utility>

namespace qverify::reference {
namespace {

Real WithSign(bool negative, const Real& magnitude) { return negative ? -magnitude : magnitude; }

std::strong_ordering Compare(const BigInt& a, const BigInt& b) { return a.compare(b) <=> 0; }

int TopBit(const BigInt& value) { return static_cast<int>(msb(value)); }

std::optional<BigInt> ProductOfDenominators(const std::optional<BigInt>& a,
                                            const std::optional<BigInt>& b) {
  if (a && b) return *a * *b;
  return a ? a : b;
}

// Of value / 2^bits, for a value other than 0 and bits > 0.
Real::Parts SplitAtBit(const BigInt& value, int bits) {
  const int lowest = static_cast<int>(lsb(value));
  const bool reaches_half = bit_test(value, bits - 1);
  return {value >> bits, lowest < bits,
          reaches_half ? bits - 1 <=> lowest : std::strong_ordering::less};
}

// Puts the decimal point `integer_digits` places into `digits`, or gives an exponent.
std::string PlacePoint(std::string digits, int integer_digits, const std::string& cut_mark) {
  const auto with_point = [&](size_t place) {
    if (digits.size() <= place) return digits + std::string(place - digits.size(), '0');
    return digits.insert(place, ".");
  };
  if (integer_digits > 21 || integer_digits < -5) {
    return with_point(1) + cut_mark + "e" + std::to_string(integer_digits - 1);
  }
  if (integer_digits > 0) return with_point(static_cast<size_t>(integer_digits)) + cut_mark;
  return "0." + std::string(static_cast<size_t>(-integer_digits), '0') + digits + cut_mark;
}

}  // namespace

Real::Real(bool negative, BigInt magnitude, int exponent)
    : negative_(negative), exponent_(exponent), numerator_(std::move(magnitude)) {}

Real Real::Nan() {
  Real nan;
  nan.kind_ = Kind::kNan;
  return nan;
}

Real Real::Infinity() {
  Real infinity;
  infinity.kind_ = Kind::kInfinite;
  return infinity;
}

Real Real::Scaled(int exponent) const {
  Real scaled = *this;
  scaled.exponent_ += exponent;
  return scaled;
}

int Real::Log2() const {
  if (!denominator_) return exponent_ + TopBit(numerator_);
  // The top bits give the answer, or one more than it.
  const int gap = TopBit(numerator_) - TopBit(*denominator_);
  const bool is_below = (numerator_ << std::max(-gap, 0)) < (*denominator_ << std::max(gap, 0));
  return exponent_ + gap - (is_below ? 1 : 0);
}

int Real::LowestBit() const { return exponent_ + static_cast<int>(lsb(numerator_)); }

Real::Parts Real::Split() const {
  if (is_zero()) return {0, false, std::strong_ordering::less};
  if (!denominator_ && exponent_ < 0) return SplitAtBit(numerator_, -exponent_);
  if (!denominator_) return {numerator_ << exponent_, false, std::strong_ordering::less};
  BigInt whole;
  BigInt remainder;
  const BigInt divisor = *denominator_ << std::max(-exponent_, 0);
  divide_qr(numerator_ << std::max(exponent_, 0), divisor, whole, remainder);
  return {std::move(whole), !remainder.is_zero(), Compare(remainder << 1, divisor)};
}

Real::Fraction Real::InLowestTerms() const {
  if (is_zero()) return {};
  const BigInt top = numerator_ >> lsb(numerator_);
  const BigInt denominator = denominator_.value_or(1);
  const BigInt bottom = denominator >> lsb(denominator);
  const BigInt common = gcd(top, bottom);
  return {top / common, bottom / common, LowestBit() - static_cast<int>(lsb(denominator))};
}

std::string Real::FractionText() const {
  const auto [top, bottom, exponent] = InLowestTerms();
  std::string text = (negative_ ? "-" : "") + top.str();
  if (bottom != 1) text += "/" + bottom.str();
  return exponent == 0 ? text : text + "*2^" + std::to_string(exponent);
}

Real Real::operator-() const {
  Real negated = *this;
  negated.negative_ = !negative_;
  return negated;
}

BigInt Real::AlignedWith(const Real& other) const {
  BigInt aligned = numerator_;
  if (other.denominator_) aligned *= *other.denominator_;
  if (exponent_ > other.exponent_) aligned <<= exponent_ - other.exponent_;
  return aligned;
}

std::strong_ordering Real::CompareMagnitudes(const Real& other) const {
  if (!denominator_ && !other.denominator_) {
    if (exponent_ == other.exponent_) return Compare(numerator_, other.numerator_);
    if (const auto order = Log2() <=> other.Log2(); std::is_neq(order)) return order;
  }
  return Compare(AlignedWith(other), other.AlignedWith(*this));
}

Real operator+(const Real& a, const Real& b) {
  if (a.is_nan() || b.is_nan()) return Real::Nan();
  if (a.is_infinite() && b.is_infinite() && a.negative_ != b.negative_) return Real::Nan();
  if (a.is_infinite()) return a;
  if (b.is_infinite()) return b;
  // This is the sum with the sign of `a` taken out.
  Real sum(a.negative_, a.AlignedWith(b), std::min(a.exponent_, b.exponent_));
  if (a.negative_ == b.negative_) {
    sum.numerator_ += b.AlignedWith(a);
  } else {
    sum.numerator_ -= b.AlignedWith(a);
  }
  // A sum of zero is +0, except -0 + -0.
  if (sum.is_zero()) return WithSign(a.negative_ && b.negative_, Real());
  if (sum.numerator_.sign() < 0) {
    sum.numerator_.backend().negate();
    sum.negative_ = !sum.negative_;
  }
  sum.denominator_ = ProductOfDenominators(a.denominator_, b.denominator_);
  return sum;
}

Real operator*(const Real& a, const Real& b) {
  const bool negative = a.negative_ != b.negative_;
  if (a.is_nan() || b.is_nan()) return Real::Nan();
  if (a.is_infinite() || b.is_infinite()) {
    return a.is_zero() || b.is_zero() ? Real::Nan() : WithSign(negative, Real::Infinity());
  }
  Real product(negative, a.numerator_ * b.numerator_, a.exponent_ + b.exponent_);
  product.denominator_ = ProductOfDenominators(a.denominator_, b.denominator_);
  return product;
}

Real operator/(const Real& a, const Real& b) {
  if (b.is_nan()) return b;
  if (b.is_infinite()) return a * WithSign(b.negative_, Real());
  if (b.is_zero()) return a * WithSign(b.negative_, Real::Infinity());
  Real reciprocal(b.negative_, b.denominator_.value_or(1), -b.exponent_);
  reciprocal.denominator_ = b.numerator_;
  return a * reciprocal;
}

std::partial_ordering operator<=>(const Real& a, const Real& b) {
  if (a.is_nan() || b.is_nan()) return std::partial_ordering::unordered;
  if (a.is_finite() && b.is_finite()) {
    if (a.Sign() != b.Sign() || a.is_zero()) return a.Sign() <=> b.Sign();
    return a.negative_ ? b.CompareMagnitudes(a) : a.CompareMagnitudes(b);
  }
  const auto rank = [](const Real& x) { return x.is_finite() ? 0 : (x.negative_ ? -1 : 1); };
  return rank(a) <=> rank(b);
}

bool Identical(const Real& a, const Real& b) {
  return (a.is_nan() && b.is_nan()) || (a == b && a.sign_bit() == b.sign_bit());
}

std::string DecimalText(const Real& x, int digits) {
  if (x.is_nan()) return "nan";
  const std::string sign = x.sign_bit() ? "-" : "";
  if (x.is_infinite()) return sign + "inf";
  if (x.is_zero()) return sign + "0";

  // A bit is under a third of a decimal digit, so this many places leave enough digits.
  const int places = digits + 1 + std::max(-x.Log2(), 0) / 3;
  const Real::Parts parts = (x * Real(false, pow(BigInt(10), places), 0)).Split();
  std::string text = parts.whole.str();
  const int integer_digits = static_cast<int>(text.size()) - places;
  if (!parts.has_rest) text.erase(text.find_last_not_of('0') + 1);
  const bool is_cut = parts.has_rest || text.size() > static_cast<size_t>(digits);
  return sign + PlacePoint(text.substr(0, digits), integer_digits, is_cut ? "..." : "");
}

}  // namespace qverify::reference
