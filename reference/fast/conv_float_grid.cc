#include "reference/fast/conv_float_grid.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "reference/fast/conv_scatter.h"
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
  return {static_cast<int64_t>(BitsOf(DType::kInt64, scale.Scaled(-exponent))), exponent};
}

// The exponent of the unit in which each channel of a band counts.
std::vector<int> Units(const ScaleRatio& scales, const Band& band) {
  std::vector<int> units(band.channels.size(), ScaleAt(scales.input, 0).exponent);
  for (size_t i = 0; i < units.size(); ++i)
    units[i] += ScaleAt(scales.kernel, band.channels.begin + i).exponent;
  return units;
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

// An operand is significand * 2^shift. The significand has 24 bits, so both are packed into one
// int32.
constexpr int kShiftBits = 5;

void Dequantize(std::span<int32_t> differences, Scale scale) {
  for (int32_t& difference : differences) {
    const int64_t exact = difference * scale.significand;
    const auto shift =
        static_cast<int>(std::bit_width(static_cast<uint64_t>(Magnitude(exact)) >> kPrecision));
    difference =
        static_cast<int32_t>((WithoutLowBits(exact, shift) >> shift << kShiftBits) | shift);
  }
}

int64_t Unpacked(int32_t operand) {
  return int64_t{operand >> kShiftBits} << (operand & ((1 << kShiftBits) - 1));
}

Wide Product(const Contribution& terms, size_t i) {
  return Wide{Unpacked(terms.data[i])} * Unpacked(terms.weights[i]);
}

Operands DequantizedOperands(const TransposedConvOp& op, const ScaleRatio& scales,
                             const Band& band) {
  Operands operands(op, band);
  operands.RecodeData([&](std::span<int32_t> data) { Dequantize(data, ScaleAt(scales.input, 0)); });
  operands.RecodeWeights([&](size_t channel, std::span<int32_t> weights) {
    Dequantize(weights, ScaleAt(scales.kernel, channel));
  });
  return operands;
}

Real RealOf(Wide units, int exponent) {
  const Wide magnitude = units < 0 ? -units : units;
  const BigInt high = static_cast<uint64_t>(magnitude >> 64);
  return {units < 0, (high << 64) | static_cast<uint64_t>(magnitude), exponent};
}

// Each step of a chain waits for the one before it, so two chains run side by side.
std::array<Wide, 2> SumsOfFusedRuns(const Contribution& a, const Contribution& b) {
  std::array<Wide, 2> totals = {};
  for (size_t first = 0; first < a.data.size(); first += kFusedRun) {
    std::array<Wide, 2> runs = {};
    for (size_t i = first; i < std::min(first + kFusedRun, a.data.size()); ++i)
      runs = {Rounded(Product(a, i) + runs[0]), Rounded(Product(b, i) + runs[1])};
    totals = {RoundedTotal(totals[0] + runs[0]), RoundedTotal(totals[1] + runs[1])};
  }
  return totals;
}

// What a FloatSum needs to know of its terms.
struct Terms {
  Wide sum = 0;
  Wide negative = 0;  // The sum of the negative ones.
  Wide any_bits = 0;
  int64_t count = 0;  // Of those other than 0.
};

int LowestBit(Wide value) {
  const auto low = static_cast<uint64_t>(value);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<uint64_t>(value >> 64));
}

}  // namespace

bool LiesOnGrid(const ScaleRatio& scales, const Band& band) {
  // An operand stays below 2^(40 + 80), and a sum below 2^(108 + 16).
  constexpr int kHighestOfScale = 80;
  constexpr IntRange kOfUnit = {-149, 16};
  const int input = ScaleAt(scales.input, 0).exponent;
  return input <= kHighestOfScale && std::ranges::all_of(Units(scales, band), [&](int unit) {
           return kOfUnit.Contains(unit) && unit - input <= kHighestOfScale;
         });
}

std::vector<Real> OrderedSumsOnGrid(const TransposedConvOp& op, const ScaleRatio& scales,
                                    const Band& band) {
  const Operands operands = DequantizedOperands(op, scales, band);
  std::vector<Wide> totals(band.size);
  const auto add = [&](const Contribution& terms, Wide sum) {
    totals[terms.output] = RoundedTotal(totals[terms.output] + sum);
  };
  std::optional<Contribution> waiting;
  operands.Scatter([&](const Contribution& terms) {
    if (!waiting) {
      waiting = terms;
      return;
    }
    const auto [earlier, later] = SumsOfFusedRuns(*waiting, terms);
    add(*std::exchange(waiting, std::nullopt), earlier);
    add(terms, later);
  });
  if (waiting) add(*waiting, SumsOfFusedRuns(*waiting, *waiting)[0]);

  const std::vector<int> units = Units(scales, band);
  std::vector<Real> sums(band.size);
  for (size_t i = 0; i < band.size; ++i)
    sums[i] = RealOf(totals[i], units[OutputChannelOf(op, band.first + i) - band.channels.begin]);
  return sums;
}

std::vector<FloatSum> UnorderedSumsOnGrid(const TransposedConvOp& op, const ScaleRatio& scales,
                                          const Band& band) {
  std::vector<Terms> all(band.size);
  DequantizedOperands(op, scales, band).Scatter([&](const Contribution& contribution) {
    Terms terms = all[contribution.output];
    for (size_t i = 0; i < contribution.data.size(); ++i) {
      const Wide product = Product(contribution, i);
      terms.sum += product;
      terms.negative += product & (product >> 127);
      terms.any_bits |= product;
      terms.count += product != 0 ? 1 : 0;
    }
    all[contribution.output] = terms;
  });

  const std::vector<int> units = Units(scales, band);
  std::vector<FloatSum> sums(band.size, FloatSum(FloatSum::Terms::kProducts));
  for (size_t i = 0; i < band.size; ++i) {
    const Terms& terms = all[i];
    if (terms.count == 0) continue;
    const int unit = units[OutputChannelOf(op, band.first + i) - band.channels.begin];
    sums[i].AddMany(terms.count, unit + LowestBit(terms.any_bits),
                    RealOf(terms.sum - terms.negative, unit), RealOf(-terms.negative, unit));
  }
  return sums;
}

}  // namespace qverify::reference
