#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/diagnosis/questioner.h"

namespace qverify::diagnosis {

// What a failure looks like, before anything is known of its cause. Details that vary from case to
// case, such as the numbers in a message, are left out.
std::string SymptomOf(const Observation& failure);

// Failures that are thought to have one cause.
struct Cause {
  std::vector<const Finding*> members;  // Never empty.
  std::optional<Account> account;
  Hypotheses rivals;     // Those of the causes that were found before it.
  std::string obstacle;  // Why the hypotheses were not all tried. Empty if they were.

  // Whether another observation has this cause too, as far as one can tell.
  bool Shows(const Observation& seen) const;

  // Whether an observation is free of this fault: it passed, or its failure is plainly another.
  bool IsAbsentFrom(const Observation& seen) const;

 private:
  bool IsRivals(const Observation& seen) const;
};

// Some of the findings that have wrong elements, small ones first, to test hypotheses on.
std::vector<const Observation*> SampleOf(std::vector<const Finding*> findings);

// The smallest case on which `shows` still holds. The traits of each step go to `path`.
Observation Shrunk(const Observation& found, Questioner& questioner,
                   const std::function<bool(const Observation&)>& shows, std::vector<Facts>& path);

// Confirms the failure in a fresh process, shrinks it, and says what is known about it.
Counterexample Investigate(const Cause& cause, const Findings& findings, const Subject& subject,
                           const InvestigationLimits& limits);

}  // namespace qverify::diagnosis
