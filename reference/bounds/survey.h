// One function under one arithmetic, at one place of a tensor: all that its bounds are read from.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reference/bounds/best_bounds.h"
#include "reference/bounds/grid.h"
#include "reference/breakpoints/staircase.h"

namespace qverify::reference {

class Survey {
 public:
  // `length` is that of a tensor in which the arithmetic occurs. Throws NoBounds.
  Survey(const ScalarFunction& function, const Arithmetic& arithmetic, int64_t length);

  const ScalarFunction& function() const { return function_; }
  const Arithmetic& arithmetic() const { return arithmetic_; }
  const Pointwise& reference() const { return *reference_; }
  const std::optional<Grid>& grid() const { return grid_; }
  // Null if the inputs are too many to list.
  const Staircase* staircase() const { return staircase_ ? &*staircase_ : nullptr; }
  // Whether every stair is known, and has one output.
  bool is_listed() const { return staircase_ && !staircase_->has_dense_stairs(); }
  // Derived from the formula alone. Infinite if there is none.
  Real ErrorBound() const;

  // All but the NaNs of real data, which have no real-number result.
  Stretch Numbers() const;
  // The numbers that are defined; and of those, the ones that are neither clamped nor masked.
  std::vector<Stretch> Defined() const;
  std::vector<Stretch> Inside() const;

  Real X(int64_t position) const;
  Real Y(const Stair& stair) const;

  // A finding whose witness is the input at `position`.
  Candidate Attained(std::string name, Real value, std::string unit, int64_t position) const;

 private:
  ScalarFunction function_;
  Arithmetic arithmetic_;
  int64_t length_;
  DType output_;
  std::unique_ptr<Pointwise> reference_;
  std::optional<Grid> grid_;
  std::optional<Staircase> staircase_;
};

// Calls action(surveys), with a survey for each profile, at each place where the arithmetics are
// new. Throws NoBounds.
void ForEachPlace(const ScalarFunction& function, const std::vector<const Profile*>& profiles,
                  bool corrected, const std::function<void(const std::vector<Survey>&)>& action);

// Offers NAME_min and NAME_max, the ends of Inside().
void OfferInsideEnds(const Survey& survey, const std::string& name, BestBounds& best);

}  // namespace qverify::reference
