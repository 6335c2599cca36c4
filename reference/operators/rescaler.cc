#include "reference/operators/rescaler.h"

#include <algorithm>

#include <array>
#include <map>
#include "core/knobs.h"
#include "reference/error_terms.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = RequantizeArithmetic;
using Product = ConvArithmetic::Product;

Real Numerator(std::optional<Product> product, const ScaleRatio& scales, size_t entry,
               Steps& steps) {
  Real si = steps.Note("si", Parameter(scales.input, entry));
  if (!product) return si;
  const Real exact = si * steps.Note("sk", Parameter(scales.kernel, entry));
  if (product == Product::kFloat32) return steps.Note("p", F32(exact), "f32(si * sk)");
  // A product of two float32s has 48 bits, so float64 holds it exactly.
  return steps.Note("p", exact, "si * sk");
}

// The ratio as the arithmetic computes it.
Real Ratio(A::Ratio rule, std::optional<Product> product, const Rescaling& rescaling, size_t entry,
           Steps& steps) {
  const auto* scales = std::get_if<ScaleRatio>(&rescaling.ratio);
  if (scales == nullptr) {
    return steps.Note("M", ExactRatio(rescaling, entry), "multiplier * 2^(shift - 31)");
  }
  const Real top = Numerator(product, *scales, entry, steps);
  const std::string_view name = product ? "p" : "si";
  const Real so = steps.Note("so", Parameter(scales->output, entry));
  if (rule == A::Ratio::kFloat64) return steps.Note("M", F64(top / so), "f64({} / so)", name);
  if (rule == A::Ratio::kFloat32) return steps.Note("M", F32(top / so), "f32({} / so)", name);
  if (rule == A::Ratio::kExact) return steps.Note("M", top / so, "{} / so", name);
  return steps.Note("M", F32(top * F32(1 / so)), "f32({} * f32(1 / so))", name);
}

int Shift(const FixedPointRatio& ratio, size_t entry) {
  return static_cast<int>(ratio.shift.IntAt(ratio.shift.rank() == 0 ? 0 : entry));
}

// Whether -2^bits <= v < 2^bits.
bool IsWithinBits(const Real& v, int bits) {
  return -Real::PowerOfTwo(bits) <= v && v < Real::PowerOfTwo(bits);
}

}  // namespace

FixedPoint FixedPoint::Nearest(const Real& ratio) {
  if (!ratio.is_finite() || ratio <= 0) return {};
  const int e = ratio.Log2() + 1;
  const Real m = Round(ratio.Scaled(31 - e), Mode::kAway);
  return m == Real::PowerOfTwo(31) ? FixedPoint{m.Scaled(-1), e + 1} : FixedPoint{m, e};
}

std::string_view RescalingRefusal(const A& arithmetic, const Rescaling& rescaling) {
  const bool is_fixed_point = std::holds_alternative<FixedPointRatio>(rescaling.ratio);
  if (!is_fixed_point || arithmetic.steps != A::Steps::kFloat32) return {};
  return "multiplier and shift need a fixed-point arithmetic";
}

Real ExactRatio(const Rescaling& rescaling, size_t entry) {
  if (const auto* fixed = std::get_if<FixedPointRatio>(&rescaling.ratio)) {
    return Parameter(fixed->multiplier, entry).Scaled(Shift(*fixed, entry) - 31);
  }
  const auto& scales = std::get<ScaleRatio>(rescaling.ratio);
  return Parameter(scales.input, entry) * Parameter(scales.kernel, entry) /
         Parameter(scales.output, entry);
}

std::vector<size_t> FirstAlikeEntries(const Rescaling& rescaling, size_t entries) {
  const auto* scales = std::get_if<ScaleRatio>(&rescaling.ratio);
  const auto* given = std::get_if<FixedPointRatio>(&rescaling.ratio);
  std::map<std::array<uint64_t, 4>, size_t> firsts;
  std::vector<size_t> alike(entries);
  for (size_t entry = 0; entry < entries; ++entry) {
    const auto bits = [&](const Tensor& tensor) {
      return tensor.BitsAt(tensor.rank() == 0 ? 0 : entry);
    };
    const uint64_t zero_point = bits(rescaling.output_zero_point);
    const std::array key =
        scales != nullptr
            ? std::array{zero_point, bits(scales->input), bits(scales->kernel),
                         bits(scales->output)}
            : std::array{zero_point, bits(given->multiplier), bits(given->shift), uint64_t{0}};
    alike[entry] = firsts.try_emplace(key, entry).first->second;
  }
  return alike;
}

RatioCheck::RatioCheck(const A& arithmetic, std::optional<Product> product,
                       const Rescaling& rescaling, size_t entries) {
  const bool may_be_negative = arithmetic.multiplier == A::Multiplier::kRatio;
  text_ = may_be_negative ? "every M is finite" : "every M is finite and not negative";
  const std::vector<size_t> alike = FirstAlikeEntries(rescaling, entries);
  for (size_t entry = 0; entry < entries && holds_; ++entry) {
    if (alike[entry] != entry) continue;
    Steps unused;
    Real ratio = Ratio(arithmetic.ratio, product, rescaling, entry, unused);
    if (arithmetic.steps == A::Steps::kFloat32) ratio = F32(ratio);
    holds_ = ratio.is_finite() && (may_be_negative || ratio >= 0);
  }
}

Rescaler::Rescaler(const A& arithmetic, std::optional<Product> product, const Rescaling& rescaling,
                   size_t entry, Steps& steps)
    : arithmetic_(arithmetic),
      exact_ratio_(ExactRatio(rescaling, entry)),
      zero_point_(steps.Note("z", Parameter(rescaling.output_zero_point, entry))) {
  const Real ratio = Ratio(arithmetic.ratio, product, rescaling, entry, steps);
  if (!arithmetic.HasQ31Form()) {
    RequireRatio(ratio, steps);
    if (arithmetic.multiplier == A::Multiplier::kQ8) {
      multiplier_ = steps.Note("multiplier", Round(ratio * 256, Mode::kEven).Scaled(-8),
                               "even(256 * M) / 256");
    } else if (arithmetic.steps == A::Steps::kFloat32) {
      multiplier_ = steps.Note("multiplier", F32(ratio), "f32(M)");
    } else {
      multiplier_ = steps.Note("multiplier", ratio, "M");
    }
    return;
  }
  if (const auto* fixed = std::get_if<FixedPointRatio>(&rescaling.ratio)) {
    m_ = steps.Note("m", Parameter(fixed->multiplier, entry));
    e_ = Shift(*fixed, entry);
    steps.Note("e", e_);
    RequireRatio(ratio, steps);
    if (m_ == Real::PowerOfTwo(30) && e_ <= 0) power_of_two_ = 1 - e_;
  } else {
    DeriveFixedPoint(ratio, steps);
  }
  ShortenFixedPoint(steps);
  multiplier_ = steps.Note("multiplier", m_.Scaled(e_ - 31), "m * 2^(e - 31)");
}

void Rescaler::DeriveFixedPoint(const Real& ratio, Steps& steps) {
  const FixedPoint nearest = FixedPoint::Nearest(ratio);
  // Frameworks state their limits on the exponent, so they apply after the rounding of m.
  RequireRatio(nearest.value(), steps);
  if (nearest.m == Real::PowerOfTwo(30) && nearest.e <= 0) power_of_two_ = 1 - nearest.e;
  m_ = nearest.Flushed().m;
  e_ = nearest.Flushed().e;
  steps.Note("e", e_, "the exponent that makes 2^30 <= m < 2^31; m = e = 0 if it is below -31");
  steps.Note("m", m_, "away(M * 2^(31 - e))");
}

void Rescaler::ShortenFixedPoint(Steps& steps) {
  if (arithmetic_.multiplier == A::Multiplier::kQ31Capped) {
    if (e_ > 30) m_ = Real::PowerOfTwo(31) - 1;
    e_ = std::min(e_, 30);
    steps.Note("m", m_, "m, or 2^31 - 1 if e > 30");
    steps.Note("e", e_, "min(e, 30)");
  }
  if (arithmetic_.multiplier == A::Multiplier::kQ15) {
    m_ = steps.Note("m", AtMost(Round(m_.Scaled(-16), Mode::kUp), 32767).Scaled(16),
                    "min(up(m / 2^16), 32767) * 2^16");
  }
}

void Rescaler::RequireRatio(const Real& ratio, Steps& steps) const {
  const RatioLimits& limits = arithmetic_.ratio_limits;
  if (limits == RatioLimits{}) return;
  const bool holds = (!limits.at_least || ratio >= Real::PowerOfTwo(*limits.at_least)) &&
                     (!limits.below || ratio < Real::PowerOfTwo(*limits.below)) &&
                     (!limits.at_most || ratio <= Real::PowerOfTwo(*limits.at_most));
  steps.Require(holds, "M is within ratio_limits");
}

void Rescaler::RequireInput(const Real& v, Steps& steps) const {
  const A::InputLimit limit = arithmetic_.input_limit;
  if (limit == A::InputLimit::kInt32AfterLeftShift || arithmetic_.steps == A::Steps::kDouble) {
    steps.Require(IsInt32(v.Scaled(std::max(e_, 0))), "v * 2^max(e, 0) fits int32");
  } else if (limit == A::InputLimit::kInt48) {
    steps.Require(Abs(v) < Real::PowerOfTwo(47), "|v| < 2^47");
  } else if (limit != A::InputLimit::kNone) {
    steps.Require(IsInt32(v), "v fits int32");
  }
  if (limit == A::InputLimit::kHalfOfShift) {
    steps.Require(IsWithinBits(v, 30 - e_), "-2^(30 - e) <= v < 2^(30 - e)");
  }
  if (limit == A::InputLimit::kInt32AfterAddingHalf) {
    const bool holds = !power_of_two_ ||
                       (*power_of_two_ <= 31 && IsInt32(v + Real::PowerOfTwo(*power_of_two_ - 1)));
    steps.Require(holds, "if M = 2^-k, then k <= 31 and v + 2^(k - 1) fits int32");
  }
}

// The number that the last step rounds.
Real Rescaler::Scaled(const Real& v, Steps& steps) const {
  if (arithmetic_.steps == A::Steps::kSingle) {
    return steps.Note("t", v * multiplier_, "v * multiplier");
  }
  if (arithmetic_.steps == A::Steps::kFloat32) {
    return steps.Note("t", F32(F32(v) * multiplier_), "f32(f32(v) * multiplier)");
  }
  const Real high = steps.Note("h", Round((v * m_).Scaled(std::max(e_, 0) - 31), Mode::kUp),
                               "up(v * 2^max(e, 0) * m / 2^31)");
  return steps.Note("t", high.Scaled(std::min(e_, 0)), "h / 2^max(-e, 0)");
}

Real Rescaler::Level(const Real& v, Steps& steps) const {
  return OffsetLevel(arithmetic_, Scaled(v, steps), zero_point_, steps);
}

std::optional<ErrorSources> Rescaler::ErrorBound(IntRange range, const Real& largest_input) const {
  if (!exact_ratio_.is_finite() || !multiplier_.is_finite()) return std::nullopt;
  ErrorSources error = {RoundingError(arithmetic_.rounding)};
  // The first of two roundings is off by at most half a unit of h.
  if (arithmetic_.steps == A::Steps::kDouble && e_ < 0)
    error.first_rounding = Real::PowerOfTwo(e_ - 1);
  if (exact_ratio_.is_zero()) return error;

  const Real largest = AtMost(Reach(range, zero_point_), largest_input * Abs(exact_ratio_));
  const Real relative = Abs(multiplier_ / exact_ratio_ - 1);
  error.multiplier = relative * largest;
  if (arithmetic_.steps == A::Steps::kFloat32)
    error.float_steps = (1 + relative) * Gamma(2) * largest;
  return error;
}

Real OffsetLevel(const A& arithmetic, const Real& t, const Real& zero_point, Steps& steps) {
  const Real q = steps.Note("q", Round(t, arithmetic.rounding), "{}(t)", Name(arithmetic.rounding));
  Real level = steps.Note("level", q + zero_point, "q + z");
  if (arithmetic.result_limit == A::ResultLimit::kInt32) {
    steps.Require(IsInt32(q) && IsInt32(level), "q and the level fit int32");
  } else if (q.is_nan()) {
    steps.Require(false, "t is not NaN");
  }
  return level;
}

Tensors FixedPointOf(A arithmetic, std::optional<Product> product, const Rescaling& rescaling) {
  using Multiplier = A::Multiplier;
  if (!arithmetic.HasQ31Form()) return {};
  if (const auto* given = std::get_if<FixedPointRatio>(&rescaling.ratio)) {
    return {{"multiplier", given->multiplier}, {"shift", given->shift}};
  }
  // A kernel with a short multiplier is given the long one, and shortens it itself.
  if (arithmetic.multiplier == Multiplier::kQ15) arithmetic.multiplier = Multiplier::kQ31;
  const auto& scales = std::get<ScaleRatio>(rescaling.ratio);
  Shape shape;
  for (const Tensor* scale : {&scales.input, &scales.kernel, &scales.output}) {
    if (scale->rank() > 0) shape = scale->shape();
  }
  std::vector<uint64_t> multipliers;
  std::vector<int64_t> shifts;
  for (const size_t entry : FirstAlikeEntries(rescaling, ElementCount(shape))) {
    if (entry < shifts.size()) {
      multipliers.push_back(multipliers[entry]);
      shifts.push_back(shifts[entry]);
      continue;
    }
    Steps unused;
    const Rescaler rescaler(arithmetic, product, rescaling, entry, unused);
    multipliers.push_back(BitsOf(DType::kInt32, rescaler.m()));
    shifts.push_back(rescaler.e());
  }
  return {{"multiplier", Tensor::OfBits(DType::kInt32, shape, multipliers)},
          {"shift", Tensor::OfInts(DType::kInt32, shape, shifts)}};
}

}  // namespace qverify::reference
