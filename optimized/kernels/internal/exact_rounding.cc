#include "optimized/kernels/internal/exact_rounding.h"

#include <array>
#include <cmath>

namespace qverify::kernels::internal {
namespace {

// A sum without error. Its parts are doubles whose bits do not overlap, smallest first.
class ExactSum {
 public:
  void Add(double term) {
    size_t kept = 0;
    for (size_t i = 0; i < size_; ++i) {
      const double sum = term + parts_[i];
      const double part_taken = sum - term;
      const double error = (term - (sum - part_taken)) + (parts_[i] - part_taken);
      if (error != 0) parts_[kept++] = error;
      term = sum;
    }
    if (term != 0) parts_[kept++] = term;
    size_ = kept;
  }

  void AddProduct(double a, double b) {
    const double product = a * b;
    Add(product);
    Add(std::fma(a, b, -product));
  }

  // Has the sign of the whole sum.
  double Leading() const { return size_ == 0 ? 0 : parts_[size_ - 1]; }

 private:
  // Each term adds at most one part: nine for a dividend, and four for a boundary.
  std::array<double, 13> parts_{};
  size_t size_ = 0;
};

double HighBits(int64_t value) { return static_cast<double>(value >> 32) * 0x1p32; }
double LowBits(int64_t value) { return static_cast<double>(value & 0xFFFFFFFF); }

// Whether round(dividend / divisor) + zero_point >= code.
bool Reaches(Rounding rounding, ExactSum dividend, double divisor, int64_t zero_point,
             int64_t code) {
  // With k = code - zero_point, the boundary between k - 1 and k lies at k - gap.
  const bool positive = code > zero_point;
  double gap = 0.5;
  if (rounding == Rounding::kTruncate) gap = positive ? 0 : 1;
  dividend.AddProduct(HighBits(code), -divisor);
  dividend.AddProduct(LowBits(code) - static_cast<double>(zero_point) - gap, -divisor);

  const double excess = divisor > 0 ? dividend.Leading() : -dividend.Leading();
  if (excess != 0) return excess > 0;
  if (rounding == Rounding::kEven) return ((code ^ zero_point) & 1) == 0;
  return rounding == Rounding::kUp || positive;
}

}  // namespace

int64_t ExactCode(Rounding rounding, const RequantizeLanes& lanes, size_t lane, int64_t x,
                  IntRange candidates) {
  const int64_t offset = lanes.offset[lane];
  ExactSum dividend;
  for (const double part : {HighBits(x) + HighBits(offset), LowBits(x) + LowBits(offset)}) {
    dividend.AddProduct(part, lanes.numerator[lane]);
    dividend.AddProduct(part, lanes.numerator_low[lane]);
  }
  if (lanes.addend != nullptr) dividend.Add(lanes.addend[lane]);

  while (candidates.min < candidates.max) {
    const uint64_t width =
        static_cast<uint64_t>(candidates.max) - static_cast<uint64_t>(candidates.min);
    const int64_t middle = candidates.max - static_cast<int64_t>(width / 2);
    if (Reaches(rounding, dividend, lanes.denominator[lane], lanes.zero_point[lane], middle)) {
      candidates.min = middle;
    } else {
      candidates.max = middle - 1;
    }
  }
  return candidates.min;
}

}  // namespace qverify::kernels::internal
