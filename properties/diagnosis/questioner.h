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

  const Subset& declared() const { return declared_; }

  // New cases in `subset`: one like `model`; any; and one that differs from `base` in a thing or
  // two. Each is absent if none was found.
  std::optional<Trial> DrawLike(const Facts& model, const Subset& subset);
  std::optional<Trial> DrawAny(const Subset& subset);
  std::optional<Trial> DrawNear(const Case& base, const Subset& subset);

  // These are absent if the case was not asked, was skipped, or showed a known bug.
  std::optional<Observation> Ask(std::optional<Trial> trial);
  std::optional<Observation> Ask(const Case& input, const Calls& earlier = {});
  // In a fresh process, whatever is left of the budget.
  std::optional<Observation> AskAfresh(const Case& input, const Calls& earlier = {});

 private:
  Subset Within(const Subset& subset) const;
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
