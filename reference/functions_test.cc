// The transcendental functions against MPFR, which shares nothing with them.

#include "reference/functions.h"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <bit>
#include <cmath>
#include <random>

namespace qverify::reference {
namespace {

using MpfrFunction = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

// Both formats, for arguments of either sign whose exponents lie in that range.
void ExpectCorrectlyRounded(Real (*own)(const Real&), MpfrFunction theirs, int lowest, int highest,
                            bool has_negatives) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test is seeded.
  mpfr_t value;
  mpfr_init2(value, 400);
  for (int i = 0; i < 4000; ++i) {
    const float significand = 1 + static_cast<float>(random() % (1 << 23)) * 0x1p-23F;
    const int exponent = lowest + static_cast<int>(random() % (highest - lowest + 1));
    const float x = std::ldexp(has_negatives && i % 2 == 1 ? -significand : significand, exponent);
    mpfr_set_flt(value, x, MPFR_RNDN);
    theirs(value, value, MPFR_RNDN);
    const Real result = own(Decode(kFloat32, std::bit_cast<uint32_t>(x)));
    ASSERT_EQ(Encode(kFloat32, F32(result)),
              std::bit_cast<uint32_t>(mpfr_get_flt(value, MPFR_RNDN)))
        << x;
    ASSERT_EQ(Encode(kFloat64, F64(result)), std::bit_cast<uint64_t>(mpfr_get_d(value, MPFR_RNDN)))
        << x;
  }
  mpfr_clear(value);
}

TEST(Functions, AreCorrectlyRounded) {
  ExpectCorrectlyRounded(Exp, mpfr_exp, -30, 10, /*has_negatives=*/true);
  ExpectCorrectlyRounded(Tanh, mpfr_tanh, -60, 6, /*has_negatives=*/true);
  ExpectCorrectlyRounded(Log, mpfr_log, -126, 127, /*has_negatives=*/false);
}

TEST(Functions, ALibraryMayGiveEitherNeighbourButIsExactAtZero) {
  const LibraryValue half(kFloat32, Real::PowerOfTwo(-1), 1);
  EXPECT_EQ(Encode(kFloat32, half.low), std::bit_cast<uint32_t>(std::nextafter(0.5F, 0.0F)));
  EXPECT_EQ(Encode(kFloat32, half.high), std::bit_cast<uint32_t>(std::nextafter(0.5F, 1.0F)));
  const LibraryValue one(kFloat32, Exp(0), 0);
  EXPECT_TRUE(one.low == 1 && one.high == 1);
}

}  // namespace
}  // namespace qverify::reference
