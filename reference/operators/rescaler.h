// From an integer to its level under a ratio of scales.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <vector>
#include "core/operations.h"
#include "reference/error_terms.h"
#include "reference/real.h"
#include "reference/steps.h"

namespace qverify::reference {

// The number m * 2^(e - 31).
struct FixedPoint {
  // With 2^30 <= m < 2^31, ties away from zero. Both are 0 unless the ratio is finite and positive.
  static FixedPoint Nearest(const Real& ratio);
  // A kernel cannot shift by more than 31 bits, so frameworks make such a multiplier 0.
  FixedPoint Flushed() const { return e < -31 ? FixedPoint() : *this; }
  Real value() const { return m.Scaled(e - 31); }

  Real m;
  int e = 0;
};

// Why this arithmetic cannot take this ratio. Empty if it can.
std::string_view RescalingRefusal(const RequantizeArithmetic& arithmetic,
                                  const Rescaling& rescaling);

// The real-number ratio of one entry of the parameters.
Real ExactRatio(const Rescaling& rescaling, size_t entry);

// For each entry of the parameters, the first that has the same values, and so the same Rescaler.
std::vector<size_t> FirstAlikeEntries(const Rescaling& rescaling, size_t entries);

// Whether every entry's ratio is finite and, for a fixed-point multiplier, not negative. Otherwise
// a framework cannot even prepare the operator, and the whole case is undefined.
class RatioCheck {
 public:
  // `product` is absent where there is no kernel scale, as in requantize.
  RatioCheck(const RequantizeArithmetic& arithmetic, std::optional<ConvArithmetic::Product> product,
             const Rescaling& rescaling, size_t entries);

  void Require(Steps& steps) const { steps.Require(holds_, text_); }

 private:
  bool holds_ = true;
  std::string_view text_;
};

// One entry's multiplier, and the steps that apply it.
class Rescaler {
 public:
  Rescaler(const RequantizeArithmetic& arithmetic, std::optional<ConvArithmetic::Product> product,
           const Rescaling& rescaling, size_t entry, Steps& steps);

  const Real& zero_point() const { return zero_point_; }
  const Real& multiplier() const { return multiplier_; }
  const Real& m() const { return m_; }
  int e() const { return e_; }

  // Leaves the element undefined unless `v` is within the arithmetic's input limit.
  void RequireInput(const Real& v, Steps& steps) const;
  // The code before clamping.
  Real Level(const Real& v, Steps& steps) const;

  // A bound on |clamp(Level(v)) - clamp(v * exact ratio + z)| for |v| <= largest_input.
  std::optional<ErrorSources> ErrorBound(IntRange range, const Real& largest_input) const;

 private:
  void DeriveFixedPoint(const Real& ratio, Steps& steps);
  void ShortenFixedPoint(Steps& steps);
  void RequireRatio(const Real& ratio, Steps& steps) const;
  Real Scaled(const Real& v, Steps& steps) const;

  RequantizeArithmetic arithmetic_;
  Real exact_ratio_;
  Real zero_point_;
  Real multiplier_;  // What stands in for the ratio. In fixed point, m_ * 2^(e_ - 31).
  Real m_;
  int e_ = 0;
  std::optional<int> power_of_two_;  // k, if the ratio before any flushing is 2^-k with k > 0.
};

// Rounds `t` and adds the zero point, within the arithmetic's result limit.
Real OffsetLevel(const RequantizeArithmetic& arithmetic, const Real& t, const Real& zero_point,
                 Steps& steps);

// The inputs "multiplier" and "shift" that stand for the scales. None unless the arithmetic has
// that form.
Tensors FixedPointOf(RequantizeArithmetic arithmetic,
                     std::optional<ConvArithmetic::Product> product, const Rescaling& rescaling);

}  // namespace qverify::reference
