#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "reference/bounds/bounds.h"
#include "reference/inspect.h"
#include "reference/reference.h"

namespace qverify::reference {

inline const Bound* FindBound(const LayerBounds& layer, std::string_view name) {
  const auto found = std::ranges::find(layer.bounds, name, &Bound::name);
  return found == layer.bounds.end() ? nullptr : &*found;
}

inline const Bound& BoundNamed(const LayerBounds& layer, const std::string& name) {
  if (const Bound* bound = FindBound(layer, name)) return *bound;
  throw std::out_of_range(name + " is missing; " + layer.skipped);
}

inline const Witness& WitnessNamed(const LayerBounds& layer, const std::string& name) {
  return layer.witnesses.at(std::ranges::find(layer.witnesses, name, &Witness::name) -
                            layer.witnesses.begin());
}

inline ExpectedTensor RightOutput(const Case& input, const Profile& profile) {
  const Expectation expectation = std::get<Expectation>(Expect(input, profile));
  return (expectation.corrected.empty() ? expectation.outputs : expectation.corrected).front();
}

// Over the case's own inputs, by the plain reference.
inline double WorstError(const Case& input, const Profile& profile) {
  const ExpectedTensor y = RightOutput(input, profile);
  const std::vector<ElementView> views = Inspect(input, profile, y.value);
  double worst = 0;
  for (size_t i = 0; i < views.size(); ++i) {
    if (y.allowed[i] != Allowed::kUndefined && views[i].error > worst) worst = *views[i].error;
  }
  return worst;
}

inline double WorstDifference(const Case& input, const Profile& first, const Profile& second) {
  const ExpectedTensor a = RightOutput(input, first);
  const ExpectedTensor b = RightOutput(input, second);
  double worst = 0;
  for (size_t i = 0; i < a.value.size(); ++i) {
    if (a.allowed[i] == Allowed::kUndefined || b.allowed[i] == Allowed::kUndefined) continue;
    worst = std::max(worst, std::abs(a.value.FloatAt(i) - b.value.FloatAt(i)));
  }
  return worst;
}

}  // namespace qverify::reference
