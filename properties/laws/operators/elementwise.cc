#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/laws/laws.h"
#include "properties/laws/observe.h"

namespace qverify::laws {
namespace {

// For each element of x, its entry in the parameters.
std::vector<size_t> EntriesOf(const Case& input) {
  return generators::ParameterEntries(input.data().inputs.at("x").shape(), input.placement());
}

double Parameter(const Tensor& tensor, size_t entry) {
  return tensor.FloatAt(tensor.rank() == 0 ? 0 : entry);
}

// Far enough from underflow and overflow that errors of rounding are relative.
bool IsModerate(double scale) { return 0x1p-60 <= std::fabs(scale) && std::fabs(scale) <= 0x1p60; }

// Whether one sound formula serves every element.
bool IsUniform(const Choice* choice) {
  if (choice == nullptr || choice->body) return false;
  // e8m0 has no sign, so a negative x is outside its order.
  if (std::holds_alternative<PowerQuantizeArithmetic>(choice->arithmetic)) return false;
  const auto* quantize = std::get_if<QuantizeArithmetic>(&choice->arithmetic);
  return quantize == nullptr || quantize->overflow != QuantizeArithmetic::Overflow::kX86Wrap;
}

// Whether y has no place in the order. Where a gap saturates, an infinity comes before the largest
// value as well as after it.
bool IsUnordered(double y, const Arithmetic& arithmetic) {
  using A = FloatQuantizeArithmetic;
  const auto* to = std::get_if<A>(&arithmetic);
  const bool has_gap = to != nullptr && to->overflow == A::Overflow::kGapSaturates;
  return std::isnan(y) || (has_gap && std::isinf(y));
}

// 1 if y rises with x, -1 if it falls, and 0 if a scale is too extreme to say.
int Direction(const Case& input, size_t entry) {
  int direction = 1;
  for (const auto& [name, tensor] : input.data().inputs) {
    if (!name.ends_with("scale")) continue;
    const double scale = Parameter(tensor, entry);
    if (!IsModerate(scale)) return 0;
    if (scale < 0) direction = -direction;
  }
  // A fake quantizer divides by its scale, and then multiplies by it.
  return std::holds_alternative<FakeQuantOp>(input.operation()) ? 1 : direction;
}

// The sign of tensor[a] - tensor[b].
int Compare(const Tensor& tensor, size_t a, size_t b) {
  const auto sign = [](auto left, auto right) { return int{left > right} - int{left < right}; };
  if (IsFloat(tensor.dtype())) return sign(tensor.FloatAt(a), tensor.FloatAt(b));
  return sign(tensor.IntAt(a), tensor.IntAt(b));
}

bool RoundsToNearest(const QuantizeArithmetic& arithmetic) {
  return arithmetic.rounding != Rounding::kTruncate;
}

// The inverse of a quantize case, applied to its result.
Case Dequantizing(const Case& quantize, const Tensor& codes) {
  CaseData data = quantize.data();
  data.op = "dequantize";
  data.inputs["x"] = codes;
  for (const char* attr : {"dtype", "qmin", "qmax"}) data.attrs.erase(attr);
  return Case(data);
}

// Whether the grid's own values are so far apart that float32 takes each back to its level.
bool HasSoundGrid(const Case& input, const Arithmetic& arithmetic, size_t entry) {
  if (const auto* op = std::get_if<MinMaxOp>(&input.operation())) {
    return IsModerate(Parameter(op->max, entry) - Parameter(op->min, entry));
  }
  const auto& op = std::get<FakeQuantOp>(input.operation());
  const auto& typed = std::get<FakeQuantArithmetic>(arithmetic);
  const double zero_point = Parameter(op.zero_point, entry);
  const bool whole = zero_point == generators::Nearest(zero_point) ||
                     typed.given_zero_point != FakeQuantArithmetic::GivenZeroPoint::kAsGiven;
  return whole && RoundsToNearest(typed.level) && op.x.dtype() == DType::kFloat32 &&
         IsModerate(Parameter(op.scale, entry)) && std::fabs(zero_point) <= 0x1p17 &&
         op.levels.min >= -(1 << 16) && op.levels.max <= 1 << 16;
}

}  // namespace

Ruling IsMonotone(const Case& input, const Profile& profile, const Implementation& subject) {
  const Choice* choice = profile.Choose(input);
  if (!IsUniform(choice)) return Ruling::Silent();
  const std::optional<Observed> seen = Observe(input, profile, subject);
  if (!seen) return Ruling::Silent();
  const Tensor& x = input.data().inputs.at("x");
  const std::vector<size_t> entries = EntriesOf(input);
  std::vector<size_t> order;
  for (size_t i = 0; i < x.size(); ++i) {
    if (seen->Pinned(i) && !std::isnan(x.FloatAt(i)) &&
        !IsUnordered(seen->y.FloatAt(i), choice->arithmetic))
      order.push_back(i);
  }
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return entries[a] != entries[b] ? entries[a] < entries[b] : Compare(x, a, b) < 0;
  });

  Ruling outcome = Ruling::Silent();
  for (size_t i = 1; i < order.size(); ++i) {
    const size_t low = order[i - 1];
    const size_t high = order[i];
    const int direction = entries[low] == entries[high] ? Direction(input, entries[low]) : 0;
    if (direction == 0) continue;
    if (Compare(seen->y, high, low) == -direction) {
      return Ruling::Broken(fmt::format("{} gives {}, but {} gives {}", x.TextAt(low),
                                        seen->y.TextAt(low), x.TextAt(high), seen->y.TextAt(high)));
    }
    outcome = Ruling::Held();
  }
  return outcome;
}

Ruling RoundTripsWithinHalfAStep(const Case& input, const Profile& profile,
                                 const Implementation& subject) {
  using A = QuantizeArithmetic;
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr || choice->defect) return Ruling::Silent();
  if (!std::holds_alternative<A>(choice->arithmetic)) return Ruling::Silent();  // No even steps.
  const auto& arithmetic = std::get<A>(choice->arithmetic);
  if (!RoundsToNearest(arithmetic) || arithmetic.range != A::Range::kType) return Ruling::Silent();
  const std::optional<Observed> codes = Observe(input, profile, subject);
  if (!codes) return Ruling::Silent();
  const Case inverse = Dequantizing(input, codes->y);
  const Profile fallback = {.rules = {{.op = "dequantize", .choice = {DequantizeArithmetic{}}}}};
  const auto back =
      Observe(inverse, profile.Choose(inverse) != nullptr ? profile : fallback, subject);
  if (!back) return Ruling::Silent();

  const auto& op = std::get<QuantizeOp>(input.operation());
  const bool narrow = arithmetic.precision == A::Precision::kInput;
  const double unit_error =
      PowerOfTwo(-FormatOf(narrow ? op.x.dtype() : DType::kFloat32).precision());
  const std::vector<size_t> entries = EntriesOf(input);
  Ruling outcome = Ruling::Silent();
  for (size_t i = 0; i < entries.size(); ++i) {
    const double scale = Parameter(op.scale, entries[i]);
    const double zero_point = Parameter(op.zero_point, entries[i]);
    const double steps = op.x.FloatAt(i) / scale;
    const bool unclamped = static_cast<double>(op.output.range.min) <= steps + zero_point &&
                           steps + zero_point <= static_cast<double>(op.output.range.max);
    const double magnitude = std::fabs(steps) + std::fabs(zero_point) + 1;
    // 2^15 keeps a float16 quotient finite, and 2^30 the product of dequantize.
    const bool finite = magnitude < (narrow ? 0x1p15 : 0x1p30) && IsModerate(scale);
    if (!unclamped || !finite || !codes->Pinned(i) || !back->Pinned(i)) continue;
    // The two operators round fewer than 16 times in all, each time a value of at most `magnitude`
    // steps.
    const double bound = (0.5 + 16 * unit_error * magnitude) * std::fabs(scale);
    if (!(std::fabs(back->y.FloatAt(i) - op.x.FloatAt(i)) <= bound)) {
      return Ruling::Broken(fmt::format("{} comes back as {}", op.x.TextAt(i), back->y.TextAt(i)));
    }
    outcome = Ruling::Held();
  }
  return outcome;
}

Ruling IsIdempotent(const Case& input, const Profile& profile, const Implementation& subject) {
  const std::optional<Observed> once = Observe(input, profile, subject);
  if (!once) return Ruling::Silent();
  CaseData again = input.data();
  again.inputs["x"] = once->y;
  const std::optional<Observed> twice = Observe(Case(again), profile, subject);
  if (!twice) return Ruling::Silent();

  const Arithmetic& arithmetic = profile.Choose(input)->arithmetic;
  const std::vector<size_t> entries = EntriesOf(input);
  Ruling outcome = Ruling::Silent();
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!once->Pinned(i) || !twice->Pinned(i) || !HasSoundGrid(input, arithmetic, entries[i]))
      continue;
    if (!SameElement(once->y, twice->y, i)) {
      return Ruling::Broken(
          fmt::format("y[{}] goes from {} to {}", i, once->y.TextAt(i), twice->y.TextAt(i)));
    }
    outcome = Ruling::Held();
  }
  return outcome;
}

}  // namespace qverify::laws
