// What a run over every input found.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/numbers/domain.h"

namespace qverify {

// One of `count` equal shares of the work, numbered from 1.
struct Shard {
  size_t index = 1;
  size_t count = 1;

  bool Owns(size_t item) const { return item % count == index - 1; }
};

// Consecutive values of x.
struct InputRange {
  std::string first;
  std::string last;
  uint32_t first_bits = 0;
  uint32_t last_bits = 0;
  int64_t count = 0;
  std::vector<std::string> outputs;  // Of two profiles, for `first`.
  int64_t position = 0;              // Of `first` in the domain.
};

InputRange Describe(const Domain& domain, Stretch stretch);

// One implementation or second profile, with one entry of the parameters.
struct Proof {
  // Of the inputs, those that were neither checked nor meant to be left out.
  int64_t unchecked() const { return inputs - checked - undefined - undeclared; }
  bool failed() const { return mismatches > 0 || !stopped.empty(); }
  bool HasGaps() const { return skipped.empty() && unchecked() > 0; }

  std::string op;
  std::string where;
  std::string fixed;  // What was held fixed.
  std::string profile;
  std::string implementation;
  size_t subject = 0;  // Proofs of the same function, by several implementations, share a number.

  int64_t inputs = 0;  // Of this shard.
  int64_t checked = 0;
  int64_t either = 0;    // Of those, the ones for which a known defect allows two outputs.
  int64_t enclosed = 0;  // And those whose output depends on a library's function.
  int64_t undefined = 0;
  int64_t undeclared = 0;  // Outside the subset that the implementation declares.
  int64_t declined = 0;
  std::string refusal;    // The first reason for which it declined.
  int64_t one_sided = 0;  // Of the undefined inputs, those that one of two profiles defines.
  int64_t mismatches = 0;
  std::vector<InputRange> ranges;  // The first thousand.

  size_t edges = 0;     // The inputs beside a breakpoint.
  size_t lengths = 0;   // Of the tensors in which those were run.
  std::string defect;   // The known one that it has throughout, if any.
  std::string skipped;  // Why nothing was checked.
  std::string stopped;  // The crash, hang or error that ended it.
  std::vector<std::string> notes;

  // Of a sweep by one thread. The second is the part that went to the implementation.
  std::optional<double> seconds;
  std::optional<double> own_seconds;
};

// An input counts once for each function, however many implementations it went to: the fewest that
// any of them checked, and the most that any got wrong.
struct ProofTotals {
  int64_t checked = 0;
  int64_t either = 0;
  int64_t enclosed = 0;
  int64_t undefined = 0;
  int64_t mismatches = 0;
};

ProofTotals TotalsOf(const std::vector<Proof>& proofs);

}  // namespace qverify
