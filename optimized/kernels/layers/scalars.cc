#include "optimized/kernels/layers/scalars.h"

namespace qverify::kernels::internal {
namespace {

constexpr int64_t kLargestQ31 = RangeOf(DType::kInt32).max;

// The constants are the nearest fixed-point numbers.
int64_t Fixed(double value, int fraction_bits = 31) {
  return std::llround(std::ldexp(value, fraction_bits));
}

int64_t Halved(int64_t value, int times) { return Fixed(static_cast<double>(value), -times); }

// exp(-1/8 + x) by the terms of its series up to x^4 / 24.
int64_t ExpNearAnEighth(int64_t x) {
  const int64_t square = DoublingHighProduct(x, x);
  const int64_t cube_and_more =
      DoublingHighProduct(square, x) + Halved(DoublingHighProduct(square, square), 2);
  const int64_t less_one =
      x + Halved(square + DoublingHighProduct(cube_and_more, Fixed(1.0 / 3)), 1);
  const int64_t centre = Fixed(std::exp(-0.125));
  return centre + DoublingHighProduct(centre, less_one);
}

// 2 / (1 + u) to 29 fraction bits, by three of Newton's steps.
int64_t TwoOverOnePlus(int64_t u) {
  const int64_t half_divisor = (u + kLargestQ31 + 1) / 2;
  int64_t estimate =
      Fixed(48.0 / 17, 29) + DoublingHighProduct(half_divisor, Fixed(-32.0 / 17, 29));
  for (int step = 0; step < 3; ++step) {
    const int64_t shortfall = Fixed(1, 29) - DoublingHighProduct(half_divisor, estimate);
    estimate += DoublingHighProduct(estimate, shortfall) * 4;
  }
  return estimate;
}

}  // namespace

// r is some whole quarters and a rest above 0, of at most one more. Each bit of the quarters gives
// a factor.
int64_t Q31ExpOfMinus(int64_t r, int fraction_bits) {
  if (r == 0) return kLargestQ31;
  const int64_t quarters = (r - 1) >> (fraction_bits - 2);
  const int64_t rest = r - (quarters << (fraction_bits - 2));
  int64_t result = ExpNearAnEighth(Fixed(0.125) - (rest << (31 - fraction_bits)));
  for (int bit = 0; bit < 7; ++bit) {
    if ((quarters >> bit & 1) != 0)
      result = DoublingHighProduct(result, Fixed(std::exp(-std::ldexp(0.25, bit))));
  }
  return result;
}

int64_t Q31InverseOfOnePlus(int64_t u) { return std::min(TwoOverOnePlus(u) * 2, kLargestQ31); }

int64_t Q31ComplementOverOnePlus(int64_t u) {
  return std::min((TwoOverOnePlus(u) - Fixed(1, 29)) * 4, kLargestQ31);
}

}  // namespace qverify::kernels::internal
