#include "properties/generators/internal/parameters.h"

#include <algorithm>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/patterns.h"

namespace qverify::generators {
namespace {

enum class ScaleKind : uint8_t { kOrdinary, kAnySize, kTiny, kHuge, kNegative, kZero };

ScaleKind DrawScaleKind(Dice& dice) {
  using enum ScaleKind;
  return dice.Pick<ScaleKind>(
      {{160, kOrdinary}, {12, kAnySize}, {12, kTiny}, {6, kHuge}, {8, kNegative}, {2, kZero}});
}

int64_t DrawScaleExponent(Dice& dice, ScaleKind kind, DType data) {
  const bool half = data == DType::kFloat16;
  const int lowest_normal = half ? -14 : -126;
  const int highest = half ? 15 : 127;
  if (kind == ScaleKind::kAnySize) return dice.Between(lowest_normal, highest - 8);
  // The reciprocal of a huge scale is subnormal, and that of a tiny one overflows.
  if (kind == ScaleKind::kHuge) return highest - dice.Between(0, 3);
  if (kind != ScaleKind::kTiny)
    return dice.Chance(1, 6) ? dice.Between(1, 6) : -dice.Between(0, 11);
  if (dice.Chance(1, 3)) return lowest_normal - dice.Between(3, half ? 10 : 23);
  return lowest_normal + dice.Offset(2);
}

double DrawScale(Dice& dice, ScaleKind kind, DType data) {
  if (kind == ScaleKind::kZero) return dice.OneOf({0.0, 0.0, -0.0});
  const double significand = DrawAnySignificand(dice);
  const auto exponent = static_cast<int>(DrawScaleExponent(dice, kind, data));
  return (kind == ScaleKind::kNegative ? -significand : significand) * PowerOfTwo(exponent);
}

int64_t DrawZeroPoint(Dice& dice, IntRange usual, IntRange valid, bool central) {
  const int64_t middle = Saturated(static_cast<double>(usual.min) + Width(usual) / 2);
  if (central) {
    const int64_t offset = dice.Offset(Saturated(std::min(Width(usual) / 6, 1000.0)));
    return Clamped(middle + offset, usual);
  }
  enum class Kind : uint8_t { kZero, kWithin, kMiddle, kEdge, kOutside };
  using enum Kind;
  switch (dice.Pick<Kind>({{2, kZero}, {10, kWithin}, {2, kMiddle}, {5, kEdge}, {2, kOutside}})) {
    case kZero:
      return Clamped(0, usual);
    case kWithin:
      return DrawWithin(dice, usual);
    case kMiddle:
      return middle;
    case kEdge:
      return DrawEdge(dice, usual);
    case kOutside:
      break;
  }
  return DrawWithin(dice, valid);
}

// Bounds whose zero point is whole, on a tie, or anywhere. Not yet rounded to float32.
Bounds DrawBoundsAroundZero(Dice& dice, int64_t steps, double step) {
  const auto whole = static_cast<double>(DrawWithin(dice, {0, steps - 1}));
  const double fraction = dice.Chance(1, 4) ? dice.Fraction() : dice.OneOf({0.0, 0.5, 0.5});
  const double min = -(whole + fraction) * step;
  return {min, min + static_cast<double>(steps) * step};
}

Bounds DrawRealBounds(Dice& dice, int64_t steps) {
  enum class Kind : uint8_t { kFamiliar, kAroundZero, kSymmetric, kFromZero, kWithoutZero };
  using enum Kind;
  const auto kind = dice.Pick<Kind>(
      {{2, kFamiliar}, {10, kAroundZero}, {3, kSymmetric}, {2, kFromZero}, {3, kWithoutZero}});
  if (kind == kFamiliar) return dice.OneOf<Bounds>({{0, 1}, {-1, 1}, {-6, 6}, {0, 6}});
  const ScaleKind size = dice.Pick<ScaleKind>(
      {{17, ScaleKind::kOrdinary}, {1, ScaleKind::kAnySize}, {2, ScaleKind::kTiny}});
  const double step = DrawScale(dice, size, DType::kFloat32);
  if (kind == kAroundZero) return DrawBoundsAroundZero(dice, steps, step);
  const double span = static_cast<double>(steps) * step;
  if (kind == kSymmetric) return {-span / 2, span / 2};
  const double gap =
      kind == kFromZero ? 0 : step * DrawScale(dice, ScaleKind::kOrdinary, DType::kFloat32) * 16;
  return dice.OneOf<Bounds>({{gap, gap + span}, {-gap - span, -gap}});
}

}  // namespace

void SetFloats(Tensors& inputs, std::string_view name, const std::vector<double>& values) {
  Tensor& tensor = inputs.find(name)->second;
  tensor = Tensor::OfFloats(tensor.dtype(), tensor.shape(), values);
}

void SetInts(Tensors& inputs, std::string_view name, const std::vector<int64_t>& values) {
  Tensor& tensor = inputs.find(name)->second;
  tensor = Tensor::OfInts(tensor.dtype(), tensor.shape(), values);
}

std::vector<double> FillScales(Dice& dice, std::string_view name, DType data, Tensors& inputs) {
  const Tensor& outline = inputs.find(name)->second;
  const DType narrower = outline.dtype() == DType::kFloat16 ? DType::kFloat16 : data;
  const ScaleKind kind = DrawScaleKind(dice);
  const bool mixed = outline.size() > 1 && dice.Chance(1, 4);
  Dice entries = dice.Fork();
  std::vector<double> scales(outline.size());
  for (double& scale : scales) {
    const ScaleKind own_kind = mixed ? DrawScaleKind(entries) : kind;
    scale = Representable(outline.dtype(), DrawScale(entries, own_kind, narrower));
  }
  RepeatAtTimes(entries, scales);
  SetFloats(inputs, name, scales);
  return inputs.find(name)->second.Floats();
}

std::vector<int64_t> FillZeroPoints(Dice& dice, std::string_view name, const Codes& codes,
                                    int percent_central, Tensors& inputs) {
  const auto found = inputs.find(name);
  if (found == inputs.end() || found->second.size() == 0 || found->second.IntAt(0) == 0) return {0};
  const IntRange storable = ClampedRange(RangeOf(found->second.dtype()), kInt32Range);
  const IntRange valid = ClampedRange(RangeOf(codes.dtype), storable);
  const IntRange usual = ClampedRange(codes.range, valid);
  const bool central = dice.Chance(percent_central, 100);
  Dice entries = dice.Fork();
  std::vector<int64_t> zero_points(found->second.size());
  for (int64_t& zero_point : zero_points) {
    zero_point = DrawZeroPoint(entries, usual, valid, central);
  }
  RepeatAtTimes(entries, zero_points);
  SetInts(inputs, name, zero_points);
  return zero_points;
}

Bounds DrawBounds(Dice& dice, int64_t steps) {
  const Bounds real = DrawRealBounds(dice, steps);
  Bounds bounds = {Representable(DType::kFloat32, real.min),
                   Representable(DType::kFloat32, real.max)};
  if (dice.Chance(1, 4)) {
    bounds.min = Representable(DType::kFloat32, DrawNeighbour(dice, DType::kFloat32, bounds.min));
  }
  return bounds.min < bounds.max ? bounds : Bounds{0, 1};
}

}  // namespace qverify::generators
