#include "properties/generators/internal/real_data.h"

#include <algorithm>
#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"

namespace qverify::generators {
namespace {

double DrawEnd(Dice& dice, const Grid& grid, double outward) {
  if (dice.Chance(1, 2)) return static_cast<double>(grid.levels.min) - outward;
  return static_cast<double>(grid.levels.max) + outward;
}

double DrawGradient(Dice& dice) {
  const double significand = DrawSignificand(dice, 24);
  const double magnitude = significand * PowerOfTwo(static_cast<int>(dice.Offset(6)));
  return dice.Chance(1, 2) ? -magnitude : magnitude;
}

std::vector<double> DrawSparseGradients(Dice& dice, const std::vector<size_t>& entries) {
  std::vector<double> gradients(entries.size());
  std::vector<int> terms(*std::ranges::max_element(entries) + 1);
  for (size_t tries = 0; tries < 4 * terms.size(); ++tries) {
    const size_t i = dice.Index(entries.size());
    if (++terms[entries[i]] <= 2) gradients[i] = DrawGradient(dice);
  }
  return gradients;
}

}  // namespace

RealData::RealData(Dice& dice, DType dtype, Defined defined)
    : dtype_(dtype),
      defined_(defined),
      mixture_(DrawMixture(dice, defined)),
      nan_(defined.nan || dice.Chance(1, 6)),
      elements_(dice.Fork()) {}

RealData::Mixture RealData::DrawMixture(Dice& dice, Defined defined) {
  // The weights are in the order of Kind.
  using Weights = std::array<int, 7>;
  const int rare = defined.huge ? 3 : 1;
  const auto weights = dice.Pick<Weights>({
      {8, {20, 50, 10, 12, 3, rare, rare}},  // Something of everything.
      {4, {0, 1, 0, 0, 0, 0, 0}},            // Only ties.
      {2, {1, 0, 0, 0, 0, 0, 0}},            // What a plain random test would draw.
      {3, {2, 3, 1, 5, 1, 0, 0}},            // The ends of the range.
      {rare, {1, 2, 0, 0, 1, 3, 3}},         // Far beyond them.
  });
  Mixture mixture{};
  for (size_t i = 0; i < mixture.size(); ++i) mixture[i] = {weights[i], static_cast<Kind>(i)};
  return mixture;
}

// A level in range, and one that the type of the data can reach.
double RealData::DrawLevel(const Grid& grid) {
  const int64_t zero_point = Saturated(grid.zero_point);
  const double greatest = dtype_ == DType::kFloat16 ? 65504 : 0x1.fep127;
  const int64_t reach = grid.scale == 0 ? 0 : Saturated(greatest / std::fabs(grid.scale));
  const IntRange offsets = ClampedRange({-reach, reach}, Less(grid.levels, zero_point));
  return static_cast<double>(DrawWithin(elements_, offsets)) + static_cast<double>(zero_point);
}

// Where an integer type, a float's significand, or the sum with the zero point overflows.
double RealData::DrawHugeQuotient(const Grid& grid) {
  const int exponent = elements_.OneOf({31, 31, 31, 31, 32, 32, 63, 64, 15, 16, 22, 23, 24, 40});
  const double power = elements_.OneOf({1.0, -1.0}) * PowerOfTwo(exponent);
  return power - elements_.OneOf({0.0, grid.zero_point});
}

double RealData::Near(double value) { return DrawNeighbour(elements_, dtype_, value); }

double RealData::Draw(const Grid& grid) {
  // A scale of zero may stand for one tenth.
  const double scale = grid.scale == 0 ? double{0.1F} : grid.scale;
  const auto real = [&](double level) { return (level - grid.zero_point) * scale; };
  constexpr size_t kValuesOfAMixture = 192;
  if (++drawn_ % kValuesOfAMixture == 0) mixture_ = DrawMixture(elements_, defined_);
  const Kind kind = elements_.Pick<Kind>(mixture_);
  if (kind == Kind::kSpecial) return DrawSpecialFloat(elements_, dtype_, nan_);
  if (kind == Kind::kHuge) return Near(DrawHugeQuotient(grid) * scale);
  if (kind == Kind::kEdge) {
    const double outward = elements_.OneOf({0.0, 0.0, 0.5, 0.5, -0.5, 1.0});
    return Near(real(DrawEnd(elements_, grid, outward)));
  }
  if (kind == Kind::kBeyond) {
    const auto outward = static_cast<double>(1 + DrawMagnitude(elements_, 17));
    return real(DrawEnd(elements_, grid, outward));
  }
  const double level = DrawLevel({scale, grid.zero_point, grid.levels});
  if (kind == Kind::kOnLevel) return Near(real(level));
  if (kind == Kind::kAnywhere) return real(level + elements_.Fraction() - 0.5);
  double half = elements_.OneOf({0.5, -0.5});
  if (level == static_cast<double>(grid.levels.max)) half = -0.5;
  if (level == static_cast<double>(grid.levels.min)) half = 0.5;
  return Near(real(level + half));
}

double RealData::DrawQuarterStep(const Grid& grid) {
  const double quarters = static_cast<double>(elements_.Offset(3)) / 4;
  double level = DrawLevel(grid);
  if (elements_.Chance(1, 4))
    level = DrawEnd(elements_, grid, elements_.OneOf({0.0, 0.0, 1.0, 3.0}));
  return (level + quarters - grid.zero_point) * grid.scale;
}

std::vector<double> DrawGradients(Dice& dice, Gradients kind, DType dtype,
                                  const std::vector<size_t>& entries) {
  if (entries.empty()) return {};
  const double unit = PowerOfTwo(-static_cast<int>(dice.Between(0, 4)));
  const bool specials = dice.Chance(1, 3);
  Dice elements = dice.Fork();
  if (kind == Gradients::kSparse) return DrawSparseGradients(elements, entries);
  std::vector<double> gradients(entries.size());
  for (double& gradient : gradients) {
    if (kind == Gradients::kDyadic) {
      gradient = unit * elements.OneOf({1, -1, 2, -2, 3, -3, 4, 5, -6, 7, -7, 0});
    } else if (specials && elements.Chance(1, 16)) {
      gradient = DrawSpecialFloat(elements, dtype, /*nan=*/true);
    } else {
      gradient = DrawGradient(elements);
    }
  }
  return gradients;
}

}  // namespace qverify::generators
