// The reference's rounding against MPFR, which shares nothing with it.
#include "reference/rounding.h"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "core/numbers/float_bits.h"

namespace qverify::reference {
namespace {

constexpr std::array<std::pair<Mode, mpfr_rnd_t>, 4> kModes = {{{Mode::kEven, MPFR_RNDN},
                                                                {Mode::kTruncate, MPFR_RNDZ},
                                                                {Mode::kFloor, MPFR_RNDD},
                                                                {Mode::kCeiling, MPFR_RNDU}}};

// numerator / denominator * 2^exponent.
struct Fraction {
  int64_t numerator;
  int64_t denominator;
  int exponent;

  Real Exact() const { return (Real(numerator) / denominator).Scaled(exponent); }
};

class Mpfr {
 public:
  explicit Mpfr(int precision) { mpfr_init2(value_, precision); }
  Mpfr(const Mpfr&) = delete;
  Mpfr& operator=(const Mpfr&) = delete;
  ~Mpfr() { mpfr_clear(value_); }
  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

double RoundedByMpfr(const FloatFormat& format, const Fraction& x, mpfr_rnd_t mode) {
  Mpfr top(64);
  Mpfr result(format.precision());
  mpfr_set_si_2exp(top.get(), x.numerator, x.exponent, MPFR_RNDN);
  int inexact = mpfr_div_si(result.get(), top.get(), x.denominator, mode);
  // MPFR's significands lie in [1/2, 1), so its exponents are one above IEEE's.
  const mpfr_exp_t saved_min = mpfr_get_emin();
  const mpfr_exp_t saved_max = mpfr_get_emax();
  mpfr_set_emin(format.min_exponent() - format.precision() + 2);
  mpfr_set_emax(format.max_exponent() + 1);
  inexact = mpfr_check_range(result.get(), inexact, mode);
  mpfr_subnormalize(result.get(), inexact, mode);
  mpfr_set_emin(saved_min);
  mpfr_set_emax(saved_max);
  return mpfr_get_d(result.get(), MPFR_RNDN);
}

Real FromDouble(double value) { return Decode(kFloat64, std::bit_cast<uint64_t>(value)); }

void ExpectAgreement(const FloatFormat& format, const Fraction& x) {
  for (const auto& [mode, mpfr_mode] : kModes) {
    const double wanted = RoundedByMpfr(format, x, mpfr_mode);
    const Real got = RoundTo(format, x.Exact(), mode);
    ASSERT_EQ(Encode(kFloat64, got), std::bit_cast<uint64_t>(wanted))
        << x.numerator << " / " << x.denominator << " * 2^" << x.exponent << ", mode "
        << static_cast<int>(mode) << ": " << DecimalText(got) << " is not " << wanted;
  }
}

class RoundingToFormat : public testing::TestWithParam<FloatFormat> {};

TEST_P(RoundingToFormat, AgreesOnRandomQuotientsFromUnderflowToOverflow) {
  const FloatFormat& format = GetParam();
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose.
  const int lowest = format.min_exponent() - format.precision() - 4;
  const int span = format.max_exponent() + 4 - lowest;
  for (int i = 0; i < 20000; ++i) {
    const auto numerator = static_cast<int64_t>(random()) / 4 | 1;
    const auto denominator = static_cast<int64_t>(random() >> 3) | 1;
    const int exponent = lowest + static_cast<int>(random() % span);
    ASSERT_NO_FATAL_FAILURE(ExpectAgreement(format, {numerator, denominator, exponent}));
  }
}

// The numerators are multiples of 1/16 ulp around both ends of a binade, so they hold exact values,
// ties and their neighbours, at every exponent that is subnormal or about to overflow.
TEST_P(RoundingToFormat, AgreesAroundTiesAtTheEdgesOfTheRange) {
  const FloatFormat& format = GetParam();
  const int bits = format.precision() + 4;
  for (int log2 = format.min_exponent() - bits; log2 <= format.max_exponent() + 1; ++log2) {
    if (log2 > format.min_exponent() + 2 && log2 < format.max_exponent() - 2 && log2 != 0) continue;
    for (const int64_t centre : {int64_t{2}, int64_t{3}, int64_t{-2}, int64_t{-3}}) {
      for (int64_t offset = -33; offset <= 33; ++offset) {
        const Fraction x = {centre * (int64_t{1} << (bits - 2)) + offset, 1, log2 - bits + 1};
        ASSERT_NO_FATAL_FAILURE(ExpectAgreement(format, x));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, RoundingToFormat,
                         testing::Values(kFloat32, FormatOf(DType::kFloat16),
                                         FormatOf(DType::kBFloat16), kFloat64),
                         [](const testing::TestParamInfo<FloatFormat>& format) {
                           return "precision_" + std::to_string(format.param.precision());
                         });

TEST(Rounding, EveryHalfPatternDecodesAndEncodes) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    for (uint64_t bits = 0; bits < 65536; ++bits) {
      const Real value = Decode(FormatOf(dtype), bits);
      ASSERT_TRUE(Identical(value, FromDouble(DecodeFloat(dtype, bits)))) << bits;
      ASSERT_TRUE(value.is_nan() || Encode(FormatOf(dtype), value) == bits) << bits;
    }
  }
}

struct SmallFormat {
  FloatFormat format;
  double largest;
  double too_large;  // What twice the largest value becomes.
};

// e4m3fn, e4m3fnuz, e5m2 and e2m1fn.
TEST(Rounding, AFormatIsItsData) {
  for (const auto& [format, largest, too_large] : {SmallFormat{{4, 3, 7, false}, 448, NAN},
                                                   {{4, 3, 8, false, true, false}, 240, NAN},
                                                   {{5, 2, 15}, 57344, INFINITY},
                                                   {{2, 1, 1, false, false}, 6, 6}}) {
    SCOPED_TRACE(largest);
    EXPECT_EQ(DecodeFloat(format, format.largest()), largest);
    EXPECT_TRUE(Identical(RoundTo(format, FromDouble(2 * largest)), FromDouble(too_large)));
    // Every value, every tie, and what lies between, from below the least value to past the
    // largest.
    for (int significand = 0; significand < 64; ++significand) {
      for (int exponent = -24; exponent < 14; ++exponent) {
        for (const double x :
             {std::ldexp(significand, exponent), -std::ldexp(significand, exponent)}) {
          const Real rounded = RoundTo(format, FromDouble(x));
          ASSERT_TRUE(Identical(rounded, FromDouble(DecodeFloat(format, EncodeFloat(format, x)))))
              << x;
          ASSERT_TRUE(Identical(rounded, Decode(format, Encode(format, rounded)))) << x;
        }
      }
    }
  }
}

TEST(Rounding, ToIntegersFollowsEachTieRule) {
  for (int quarters = -14; quarters <= 14; ++quarters) {
    const Real x = Real(quarters) / 4;
    const double value = quarters / 4.0;
    // Adding +0 turns -0 into +0, which is all that Round() gives.
    EXPECT_TRUE(Identical(Round(x, Rounding::kEven), FromDouble(std::nearbyint(value) + 0.0)));
    EXPECT_TRUE(Identical(Round(x, Rounding::kAway), FromDouble(std::round(value) + 0.0)));
    EXPECT_TRUE(Identical(Round(x, Rounding::kTruncate), FromDouble(std::trunc(value) + 0.0)));
    EXPECT_TRUE(Identical(Round(x, Rounding::kUp), FromDouble(std::floor(value + 0.5) + 0.0)));
  }
}

TEST(Rounding, FlushesWhatIsTinyBeforeItIsDenormalized) {
  const Real smallest_normal = Real::PowerOfTwo(-126);
  EXPECT_TRUE(Identical(F32Flushed(smallest_normal - Real::PowerOfTwo(-150)), 0));
  EXPECT_TRUE(Identical(F32Flushed(smallest_normal - Real::PowerOfTwo(-151)), smallest_normal));
  EXPECT_TRUE(Identical(Flushed(-Real::PowerOfTwo(-127)), -Real()));
}

TEST(Real, SpecialValuesFollowTheHardware) {
  const std::array values = {0.0, -0.0, 2.0, -2.0, 0.5, HUGE_VAL, -HUGE_VAL, std::nan("")};
  for (const double a : values) {
    for (const double b : values) {
      SCOPED_TRACE(testing::Message() << a << ", " << b);
      EXPECT_TRUE(Identical(FromDouble(a) + FromDouble(b), FromDouble(a + b)));
      EXPECT_TRUE(Identical(FromDouble(a) - FromDouble(b), FromDouble(a - b)));
      EXPECT_TRUE(Identical(FromDouble(a) * FromDouble(b), FromDouble(a * b)));
      EXPECT_TRUE(Identical(FromDouble(a) / FromDouble(b), FromDouble(a / b)));
      EXPECT_TRUE((FromDouble(a) <=> FromDouble(b)) == (a <=> b));
    }
  }
}

TEST(Real, PrintsExactlyOrSaysThatItDoesNot) {
  EXPECT_EQ(DecimalText(F32(Real(1) / 10)), "0.100000001490116119384765625");
  EXPECT_EQ(DecimalText(-1200), "-1200");
  EXPECT_EQ(DecimalText(Real(-2) / 3, 5), "-0.66666...");
  EXPECT_EQ(DecimalText(Real::PowerOfTwo(-149), 5), "1.4012...e-45");
  EXPECT_EQ(DecimalText(Real::PowerOfTwo(127), 5), "1.7014...e38");
  EXPECT_EQ((Real(-6) / 36).FractionText(), "-1/3*2^-1");
}

}  // namespace
}  // namespace qverify::reference
