// Failures that are thought to have one cause.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "properties/diagnosis/findings.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/diagnosis/questioner.h"

namespace qverify::diagnosis {

using Group = std::vector<const Finding*>;
using Shows = std::function<bool(const Observation&)>;

// What a failure looks like, before anything is known of its cause. Details that vary from case to
// case, such as the numbers in a message, are left out.
std::string SymptomOf(const Observation& failure);

struct Cause {
  Group members;  // Never empty.
  std::optional<Account> account;
  Hypotheses rivals;     // Those of the other causes.
  std::string obstacle;  // Why the hypotheses were not all tried. Empty if they were.
  bool has_unexplained_neighbour = false;  // Another cause has its symptom, and no hypothesis.
  // Failures that are taken to be its own, though the hypothesis does not give them.
  Group stragglers;
  Subset within;  // The cases to which it is confined.

  // Whether another observation has this cause too, as far as one can tell.
  bool Shows(const Observation& seen) const;
  // Whether it could have: it has the symptom, and no other cause claims it.
  bool MayShow(const Observation& seen) const;
  // Whether an observation is free of this fault: it passed, or its failure is plainly another.
  bool IsAbsentFrom(const Observation& seen) const;

 private:
  bool HasSymptom(const Observation& seen) const;
  bool IsRivals(const Observation& seen) const;
};

// Up to `most` of the findings that have wrong elements, small ones first.
std::vector<const Observation*> SampleOf(Group findings, size_t most = 16);

// The smallest case on which `shows` still holds. The traits of each step go to `path`.
Observation Shrunk(const Observation& found, Questioner& questioner, const Shows& shows,
                   std::vector<Facts>& path);

}  // namespace qverify::diagnosis
