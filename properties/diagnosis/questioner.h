#pragma once

#include <cstddef>
#include <optional>

#include "properties/diagnosis/findings.h"
#include "properties/generators/generate.h"
#include "properties/judge/trial.h"

namespace qverify::diagnosis {

// Puts further cases to the implementation behind a failure, within a budget. It stays inside the
// declared subset and the defined cases, as far as that failure did.
class Questioner {
 public:
  Questioner(const Finding& origin, const Subject& subject);

  // Sets what is left of the budget.
  void Allow(size_t calls) { calls_left_ = calls; }
  size_t calls_left() const { return calls_left_; }
  bool CanAsk() const;

  // These are absent if the case was not asked, or was skipped.
  std::optional<Observation> Ask(const Case& input);
  // A new case that is like `model`, and lies in `subset`.
  std::optional<Observation> AskLike(const Facts& model, const Subset& subset);

  // In a fresh process, and outside the budget.
  std::optional<Observation> AskAfresh(const Case& input);

 private:
  std::optional<Observation> Observe(Trial trial);

  const Subject& subject_;
  const Implementation* culprit_;
  const Operator& op_;
  ProfilePtr profile_;
  Subset declared_;
  bool defined_only_;
  size_t calls_left_ = 0;
  Dice dice_ = Dice(0, 0);
};

}  // namespace qverify::diagnosis
