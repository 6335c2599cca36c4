#include "reference/steps.h"

#include <fmt/format.h>

namespace qverify::reference {

void Steps::Record(std::string_view name, const Real& value, std::string_view formula,
                   fmt::format_args words) {
  steps_.push_back({name, fmt::vformat(formula, words), value});
}

void Steps::Require(bool holds, std::string_view text) {
  if (recording_) conditions_.push_back({text, holds});
  if (!holds && broken_condition_.empty()) broken_condition_ = text;
}

Real Steps::NoteClamp(std::string_view name, const Real& level, IntRange range) {
  NotePlace(level, range.min, range.max);
  if (keeps_place_) unclamped_ = level;
  return Note(name, *clamped_ ? Clamp(level, range) : level, "clamp(level, qmin, qmax)");
}

void Steps::NotePlace(const Real& value, const Real& low, const Real& high) {
  clamped_ = !(low <= value && value <= high);
  is_above_ = *clamped_ && value > high;
  on_end_ = keeps_place_ && (value == low || value == high);
}

std::optional<Real> Steps::ValueOf(std::string_view name) const {
  const auto found = std::ranges::find(steps_.rbegin(), steps_.rend(), name, &Step::name);
  return found == steps_.rend() ? std::nullopt : std::optional(found->value);
}

void Steps::Include(const Steps& earlier) {
  if (broken_condition_.empty()) broken_condition_ = earlier.broken_condition_;
  wrapped_ = wrapped_ || earlier.wrapped_;
  if (!recording_) return;
  steps_.insert(steps_.end(), earlier.steps_.begin(), earlier.steps_.end());
  conditions_.insert(conditions_.end(), earlier.conditions_.begin(), earlier.conditions_.end());
}

}  // namespace qverify::reference
