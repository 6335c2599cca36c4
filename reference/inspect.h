// What the reference knows about a case besides its outputs.

#pragma once

#include <optional>
#include <vector>

#include <map>
#include <string_view>
#include "core/case.h"
#include "core/profile.h"

namespace qverify::reference {

// One element of the first output. The numbers are exact, and then rounded to doubles.
struct ElementView {
  std::optional<double> level;  // Before the clamp, where there is one.
  bool clamped = false;         // It lies beyond the range, so it was clamped or masked.
  bool on_end = false;          // It lies exactly on an end of the range.
  // How far the given value is from the real-number result, in steps.
  std::optional<double> error;
  std::optional<double> step;  // Of a real output that lies on a grid.
};

// `y` is a value for the first output. The profile must take the case.
std::vector<ElementView> Inspect(const Case& input, const Profile& profile, const Tensor& y);

// The steps of the working of some elements of the first output, each by its name and rounded to a
// double. The profile must take the case.
using StepValues = std::map<std::string_view, double>;
std::vector<StepValues> WorkingsOf(const Case& input, const Profile& profile,
                                   const std::vector<size_t>& elements);

// The multiplier and shift that a fixed-point kernel takes: the ratio is
// multiplier * 2^(shift - 31). Empty unless the profile requantizes this case in fixed point.
Tensors DerivedInputs(const Case& input, const Profile& profile);

}  // namespace qverify::reference
