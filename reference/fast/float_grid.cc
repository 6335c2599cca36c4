#include "reference/fast/float_grid.h"

#include <algorithm>
#include <bit>

#include "reference/operators/contraction.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

// An operand is below 2^16 * 2^24 units, so a sum of 2^28 products is below 2^108.
__extension__ using Wide = __int128;

constexpr int kPrecision = kFloat32.precision();

// A float32 scale: significand * 2^exponent.
struct Scale {
  int64_t significand;
  int exponent;
};

Scale ScaleAt(const Tensor& scales, size_t entry) {
  const Real scale = ValueAt(scales, scales.rank() == 0 ? 0 : entry);
  if (scale.is_zero()) return {0, 0};
  const int exponent = std::max(scale.Log2(), kFloat32.min_exponent()) - (kPrecision - 1);
  return {ToInt(scale.Scaled(-exponent)), exponent};
}

// Rounds to a multiple of 2^dropped, ties to even: adds just under a half, and one more if the part
// that is kept is odd. Needs dropped < 64.
template <class Int>
Int WithoutLowBits(Int value, int dropped) {
  const uint64_t low_bits = (uint64_t{1} << dropped) - 1;
  const uint64_t odd = (static_cast<uint64_t>(value) >> dropped) & low_bits & 1;
  return (value + static_cast<Int>((low_bits >> 1) + odd)) & ~static_cast<Int>(low_bits);
}

// ~value is one less than the magnitude of a negative value. That is a bit shorter only for a power
// of two, which needs no rounding.
template <class Int>
Int Magnitude(Int value) {
  return value < 0 ? ~value : value;
}

// f32(value), for |value| < 2^87.
Wide Rounded(Wide value) {
  const auto beyond_precision = static_cast<uint64_t>(Magnitude(value) >> kPrecision);
  return WithoutLowBits(value, static_cast<int>(std::bit_width(beyond_precision)));
}

// f32(value), for any sum. Of the bits far below the last that is kept, it matters only whether any
// is set.
Wide RoundedTotal(Wide value) {
  constexpr int kFar = 32;
  if (Magnitude(value) < Wide{1} << 86) return Rounded(value);
  const bool has_far_bits = static_cast<uint32_t>(value) != 0;
  return Rounded((value >> kFar) | Wide{has_far_bits}) << kFar;
}

// The products of one output, in units of 2^unit().
class Products {
 public:
  Products(const IntegerTerms& terms, const ScaleRatio& scales)
      : terms_(terms),
        input_(ScaleAt(scales.input, 0)),
        kernel_(ScaleAt(scales.kernel, terms.channel)) {}

  int unit() const { return input_.exponent + kernel_.exponent; }

  // An operand then stays below 2^(40 + 80), and a sum below 2^(108 + 16).
  bool LieOnGrid() const {
    return std::max(input_.exponent, kernel_.exponent) <= 80 && IntRange{-149, 16}.Contains(unit());
  }

  Wide At(size_t i) const {
    if (terms_.x[i] == 0) return 0;
    return Wide{Dequantized(terms_.x[i], input_)} * Dequantized(terms_.w[i], kernel_);
  }

 private:
  static int64_t Dequantized(int64_t difference, Scale scale) {
    const int64_t exact = difference * scale.significand;
    const auto beyond_precision = static_cast<uint64_t>(Magnitude(exact)) >> kPrecision;
    return WithoutLowBits(exact, static_cast<int>(std::bit_width(beyond_precision)));
  }

  const IntegerTerms& terms_;
  Scale input_;
  Scale kernel_;
};

Real RealOf(Wide units, int exponent) {
  const Wide magnitude = units < 0 ? -units : units;
  const BigInt high = static_cast<uint64_t>(magnitude >> 64);
  return {units < 0, (high << 64) | static_cast<uint64_t>(magnitude), exponent};
}

int LowestBit(Wide value) {
  const auto low = static_cast<uint64_t>(value);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<uint64_t>(value >> 64));
}

}  // namespace

std::optional<Real> OrderedSumOnGrid(const IntegerTerms& terms, const ScaleRatio& scales) {
  const Products products(terms, scales);
  if (!products.LieOnGrid()) return std::nullopt;
  Wide sum = 0;
  for (size_t tap = 0; tap < terms.x.size(); tap += terms.tap_length) {
    const size_t end = tap + terms.tap_length;
    Wide of_tap = 0;
    for (size_t first = tap; first < end; first += kFusedRun) {
      Wide run = 0;
      for (size_t i = first; i < std::min(first + kFusedRun, end); ++i)
        run = Rounded(products.At(i) + run);
      of_tap = RoundedTotal(of_tap + run);
    }
    sum = RoundedTotal(sum + of_tap);
  }
  return RealOf(sum, products.unit());
}

std::optional<FloatSum> UnorderedSumOnGrid(const IntegerTerms& terms, const ScaleRatio& scales) {
  const Products products(terms, scales);
  if (!products.LieOnGrid()) return std::nullopt;
  Wide sum = 0;
  Wide negative = 0;  // The sum of the negative products.
  Wide any_bits = 0;
  int64_t count = 0;  // Of those other than 0.
  for (size_t i = 0; i < terms.x.size(); ++i) {
    const Wide product = products.At(i);
    sum += product;
    negative += product & (product >> 127);
    any_bits |= product;
    count += product != 0 ? 1 : 0;
  }
  FloatSum all(FloatSum::Terms::kProducts);
  const int unit = products.unit();
  if (count > 0)
    all.AddMany(count, unit + LowestBit(any_bits), RealOf(sum - negative, unit),
                RealOf(-negative, unit));
  return all;
}

}  // namespace qverify::reference
