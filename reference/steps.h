#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dtype.h"
#include "reference/real.h"

namespace qverify::reference {

// An element that breaks this condition has no meaning, but its input is one that a kernel must
// take.
inline constexpr std::string_view kScaleIsNumber = "the block's scale is no NaN";

// The working of one output element. Formulas pass each intermediate value through Note(), so the
// code that judges is also the code that explains itself and prints a profile's formulas.
class Steps {
 public:
  struct Step {
    std::string_view name;
    std::string formula;  // Empty for an input.
    Real value;
  };
  struct Condition {
    std::string_view text;
    bool holds;
  };

  explicit Steps(bool recording = false) : recording_(recording) {}

  // Returns `value`. Any "{}" in the formula stand for `words`.
  template <class... Words>
  Real Note(std::string_view name, Real value, std::string_view formula = "", Words... words) {
    if (recording_) Record(name, value, formula, fmt::make_format_args(words...));
    return value;
  }

  // The element is undefined unless the condition holds. The calculation goes on regardless, so
  // that there is always a value to show. `text` must be a literal.
  void Require(bool holds, std::string_view text);

  // Notes clamp(level), and whether that changed it. The formula refers to a step named "level".
  Real NoteClamp(std::string_view name, const Real& level, IntRange range);

  // Notes where a value lies in a range that clamps or masks it. NaN lies outside.
  void NotePlace(const Real& value, const Real& low, const Real& high);

  // From here on the outputs may repeat earlier ones, as they do once a sum has wrapped around.
  void NoteWrap(bool wrapped) { wrapped_ = wrapped; }

  // Takes on the steps and conditions of a calculation that this one depends on.
  void Include(const Steps& earlier);

  bool recording() const { return recording_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Condition>& conditions() const { return conditions_; }
  // The first condition that does not hold. Empty if the element is defined.
  std::string_view broken_condition() const { return broken_condition_; }
  // Absent for an output that has no clamp or mask.
  std::optional<bool> clamped() const { return clamped_; }

  bool is_above() const { return is_above_; }
  bool wrapped() const { return wrapped_; }
  // Of the last recorded step of that name.
  std::optional<Real> ValueOf(std::string_view name) const;

  // These two are known only after KeepPlace().
  void KeepPlace() { keeps_place_ = true; }
  const std::optional<Real>& unclamped() const { return unclamped_; }
  bool on_end() const { return on_end_; }

 private:
  void Record(std::string_view name, const Real& value, std::string_view formula,
              fmt::format_args words);

  bool recording_;
  std::vector<Step> steps_;
  std::vector<Condition> conditions_;
  std::string_view broken_condition_;
  std::optional<bool> clamped_;
  std::optional<Real> unclamped_;
  bool is_above_ = false;
  bool wrapped_ = false;
  bool on_end_ = false;
  bool keeps_place_ = false;
};

// Remembers what was derived from each entry of the parameters, with its steps.
template <class T>
class PerEntry {
 public:
  // `derive` takes a Steps& and returns a T.
  template <class Derive>
  const T& Get(size_t entry, Steps& steps, const Derive& derive) {
    auto found = cache_.find(entry);
    if (found == cache_.end()) {
      Steps own(steps.recording());
      T value = derive(own);
      found = cache_.emplace(entry, std::pair(std::move(value), std::move(own))).first;
    }
    steps.Include(found->second.second);
    return found->second.first;
  }

 private:
  std::map<size_t, std::pair<T, Steps>> cache_;
};

}  // namespace qverify::reference
