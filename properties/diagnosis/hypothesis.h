// A hypothesis says what a kernel does instead of the right thing, and so predicts its outputs.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/operator.h"
#include "properties/judge/observation.h"

namespace qverify::diagnosis {

// Each hypothesis costs a run of the reference, which is too slow for a whole layer of a model.
inline constexpr size_t kMostElementsToExplain = 100000;
// Hypotheses that change two knobs are several times as many as all the others.
inline constexpr size_t kMostElementsForPairs = 20000;

using Prediction = std::vector<ExpectedTensor>;

struct Hypothesis {
  std::string text;  // It follows the word "with", as in "the kernel flipped".
  // One for each variant, such as each axis on which it may act. None where it does not apply.
  std::function<std::vector<Prediction>(const Observation&)> predict;
  std::string allowance;  // The line of a waiver that allows it, if there is one.
  // It moves so many elements that it would give a few wrong ones by chance.
  bool needs_exact_fit = false;

  bool is_profile() const { return allowance.starts_with("allow_profile"); }

  // If it predicts every wrong element, the number of other elements that it would have spoilt.
  std::optional<size_t> RightElementsSpoilt(const Observation& failure) const;

  // Whether no wrong element contradicts it. It may be that it only leaves them undefined.
  bool Permits(const Observation& failure) const;
};

using Hypotheses = std::vector<Hypothesis>;
using Failures = std::span<const Observation* const>;

// The hypothesis that best accounts for some failures.
struct Account {
  Hypothesis hypothesis;
  size_t votes = 0;      // The failures whose every wrong element it predicts.
  bool exact = false;    // It predicts the other elements of those too.
  double precision = 0;  // The mean share of the elements that it changes which are wrong.
  Hypotheses rivals;     // Those that account for the same failures as well.
  // Of an exact account: the few failures in which it gives only the wrong elements.
  size_t inexact = 0;
  bool is_challenged = false;  // New cases were tried, to tell it from its rivals.
};

// Absent if none accounts for enough of them. The failures are of one operator, smallest first.
std::optional<Account> BestAccount(Failures failures);

// Those that change one thing.
Hypotheses SimpleHypotheses(const Operator& op);

// The sources of hypotheses, each in the order of their likelihood.
Hypotheses KnobHypotheses(const Operator& op);
Hypotheses KnobPairHypotheses(const Operator& op);
Hypotheses ProfileHypotheses(const Operator& op);
Hypotheses OutputHypotheses();
Hypotheses InputMisreadings(const Operator& op);

}  // namespace qverify::diagnosis
