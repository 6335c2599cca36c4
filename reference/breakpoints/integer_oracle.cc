#include "reference/breakpoints/integer_oracle.h"

#include "reference/breakpoints/dyadic.h"

namespace qverify::reference {
namespace {

using Q = QuantizeArithmetic;
using R = RequantizeArithmetic;

constexpr int kSingle = kFloat32.precision();
constexpr int kDouble = kFloat64.precision();

// A parameter, which may be a ratio.
struct Factor {
  explicit Factor(const Real& value) {
    const Real::Fraction fraction = value.is_finite() ? value.InLowestTerms() : Real::Fraction();
    constexpr auto kMost = std::numeric_limits<int64_t>::max();
    if (!value.is_finite() || fraction.numerator > kMost || fraction.denominator > kMost) return;
    const auto magnitude = static_cast<int64_t>(fraction.numerator);
    numerator = {value.sign_bit() ? -magnitude : magnitude, fraction.exponent};
    denominator = static_cast<uint64_t>(fraction.denominator);
  }

  Dyadic Times(Dyadic x) const { return StickyQuotient(x * numerator, denominator); }

  Dyadic numerator = Dyadic::Invalid();
  uint64_t denominator = 1;
};

Dyadic Single(Dyadic x) { return ToPrecision(x, kSingle); }

// Subnormals are left to the reference, which knows whether to flush them.
Dyadic Float32At(int64_t position) {
  const uint32_t bits = Domain(DType::kFloat32).BitsAt(position);
  const auto biased = static_cast<int>(bits >> 23 & 0xFF);
  const int64_t significand = (bits & 0x7FFFFF) | 0x800000;
  return {bits >> 31 != 0 ? -significand : significand, biased - 150, biased != 0};
}

std::optional<uint64_t> CodeBits(Dyadic level) {
  level = level.WithExponent(0);
  if (!level.valid) return std::nullopt;
  return static_cast<uint64_t>(level.m);
}

// The level of a float32, as LevelRule has it.
class Levels {
 public:
  Levels(const Pointwise& reference, const Q& arithmetic)
      : arithmetic_(arithmetic),
        factor_(arithmetic.scaling == Q::Scaling::kDivide ? 1 / *reference.Derived("s")
                                                          : *reference.Derived("r")),
        z_(Factor(*reference.Derived("z")).numerator) {}

  Dyadic z() const { return Single(z_); }

  Dyadic At(int64_t position) const {
    const Dyadic exact = factor_.Times(Float32At(position));
    const auto round = [&](Dyadic t) { return Rounded(t, arithmetic_.rounding); };
    if (arithmetic_.zero_point == Q::ZeroPoint::kFused) return round(Single(exact + Single(z_)));
    const Dyadic t = InPrecision(exact);
    // The quotient keeps a fixed number of bits. From 2^53 on too few of them are fraction to round
    // rightly.
    if (factor_.denominator != 1 && t.e + t.Width() > 53 && !Rounds()) return Dyadic::Invalid();
    if (arithmetic_.overflow == Q::Overflow::kX86Wrap) return X86Level(round(t));
    if (arithmetic_.zero_point == Q::ZeroPoint::kAfter) return round(t) + z_;
    if (arithmetic_.zero_point == Q::ZeroPoint::kAfterFloat32) return Single(round(t) + Single(z_));
    return round(InPrecision(t + (IsWide() ? z_ : Single(z_))));
  }

 private:
  bool Rounds() const { return arithmetic_.precision != Q::Precision::kExact; }
  bool IsWide() const { return !Rounds() || arithmetic_.precision == Q::Precision::kFloat64; }

  Dyadic InPrecision(Dyadic x) const {
    return Rounds() ? ToPrecision(x, IsWide() ? kDouble : kSingle) : x;
  }

  Dyadic X86Level(Dyadic q) const {
    constexpr IntRange kInt32 = RangeOf(DType::kInt32);
    q = q.WithExponent(0);
    q.m = std::clamp<Int128>(q.m, kInt32.min, kInt32.max - 127);
    Dyadic sum = q + z_.WithExponent(0);
    sum.m = static_cast<int32_t>(sum.m);
    return sum;
  }

  Q arithmetic_;
  Factor factor_;
  Dyadic z_;
};

class Quantize final : public IntegerOracle {
 public:
  Quantize(const Pointwise& reference, const Q& arithmetic)
      : levels_(reference, arithmetic), clamps_to_int8_(arithmetic.range == Q::Range::kInt8) {}

  std::optional<uint64_t> At(int64_t position) const override {
    Dyadic level = levels_.At(position).WithExponent(0);
    if (clamps_to_int8_) level.m = std::clamp<Int128>(level.m, -128, 127);
    return CodeBits(level);
  }

 private:
  Levels levels_;
  bool clamps_to_int8_;
};

class FakeQuant final : public IntegerOracle {
 public:
  FakeQuant(const Pointwise& reference, const FakeQuantArithmetic& arithmetic)
      : levels_(reference, InFloat32(arithmetic.level)),
        precision_(arithmetic.product == FakeQuantArithmetic::Product::kFloat64 ? kDouble
                                                                                : kSingle),
        scale_(Factor(*reference.Derived("s")).numerator) {}

  std::optional<uint64_t> At(int64_t position) const override {
    const auto step = [&](const Dyadic& value) { return ToPrecision(value, precision_); };
    const Dyadic steps = step(step(levels_.At(position)) + levels_.z() * Dyadic{-1});
    Dyadic y = Single(step(steps * scale_));
    // The sign of a zero is left to the reference.
    if (!y.valid || y.m == 0) return std::nullopt;
    const uint64_t sign = y.m < 0 ? 1U << 31 : 0;
    y.m = y.m < 0 ? -y.m : y.m;
    const int top = y.e + y.Width() - 1;
    const Dyadic aligned = Rounded(y, Rounding::kEven, top - 23).WithExponent(top - 23);
    return sign | static_cast<uint64_t>(top + 127) << 23 |
           static_cast<uint64_t>(aligned.m & 0x7FFFFF);
  }

 private:
  static Q InFloat32(Q arithmetic) {
    if (arithmetic.zero_point == Q::ZeroPoint::kAfter) {
      arithmetic.zero_point = Q::ZeroPoint::kAfterFloat32;
    }
    return arithmetic;
  }

  Levels levels_;
  int precision_;
  Dyadic scale_;
};

class Requantize final : public IntegerOracle {
 public:
  Requantize(const Pointwise& reference, const R& arithmetic)
      : arithmetic_(arithmetic),
        multiplier_(*reference.Derived("multiplier")),
        first_input_(RangeOf(DType::kInt32).min - ToInt(*reference.Derived("zx"))),
        z_(ToInt(*reference.Derived("z"))),
        exponent_(static_cast<int>(ToInt(reference.Derived("e").value_or(0)))) {}

  std::optional<uint64_t> At(int64_t position) const override {
    const Dyadic v = {first_input_ + position};
    const bool in_float32 = arithmetic_.steps == R::Steps::kFloat32;
    Dyadic t = in_float32 ? Single(multiplier_.Times(Single(v))) : multiplier_.Times(v);
    if (multiplier_.denominator != 1 && t.e + t.Width() > 53) return std::nullopt;
    // The first of two roundings keeps max(-e, 0) bits after the point.
    if (arithmetic_.steps == R::Steps::kDouble)
      t = Rounded(t, Rounding::kUp, std::min(exponent_, 0));
    return CodeBits(Rounded(t, arithmetic_.rounding) + Dyadic{z_});
  }

 private:
  R arithmetic_;
  Factor multiplier_;
  int64_t first_input_;  // Less its zero point.
  int64_t z_;
  int exponent_;
};

}  // namespace

std::unique_ptr<IntegerOracle> MakeIntegerOracle(const Pointwise& reference,
                                                 const Arithmetic& arithmetic) {
  if (const auto* quantize = std::get_if<Q>(&arithmetic)) {
    return std::make_unique<Quantize>(reference, *quantize);
  }
  if (const auto* fake_quant = std::get_if<FakeQuantArithmetic>(&arithmetic)) {
    return std::make_unique<FakeQuant>(reference, *fake_quant);
  }
  return std::make_unique<Requantize>(reference, std::get<R>(arithmetic));
}

}  // namespace qverify::reference
