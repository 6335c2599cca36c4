// The generated cases of each operator.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/operator.h"
#include "core/report/report.h"
#include "properties/gate/gate.h"
#include "properties/gate/subject.h"
#include "properties/generators/dice.h"

namespace qverify {

struct Stream {
  const Operator* op;
  std::vector<ProfilePtr> profiles;  // The cases are shared among them.
  Subset declared;
  std::vector<Condition> limits;  // Those that the probe learned.
  bool for_outside = false;
  bool is_asked_for = false;  // By name, and not as one of all.

  // Inside what is declared, and what was learned.
  Subset Narrowed() const;

  // Absent if no case was found. Each `redraw` gives another case, for when the last was skipped.
  std::optional<Trial> TrialAt(uint64_t seed, size_t index, size_t redraw = 0) const;
  // The same, for a caller that may have drawn the earlier cases of the sequence already.
  using EarlierTrial = std::function<std::optional<Trial>(size_t index)>;
  std::optional<Trial> TrialAt(uint64_t seed, size_t index, size_t redraw,
                               const EarlierTrial& earlier) const;
  // A case that differs from `base` in one thing. The `ordinal` takes it through the things in
  // turn.
  std::optional<Trial> SiblingOf(const Trial& base, size_t ordinal, Dice& dice) const;
};

// A stream for each of `ops`, or if there are none, for each operator that the subject offers and
// has a profile for. `profile` overrides the subject's own, and with neither, the built-in profiles
// that have rules of their own for the operator take turns. Throws InputError.
std::vector<Stream> Streams(const std::vector<std::string>& ops, const ProfilePtr& profile,
                            const Subject& subject);

// Probes an outside implementation, and drops the streams that can give it no case. Each of those
// is counted as one skip, with its reason. The gate is told what was learned.
void OpenStreams(std::vector<Stream>& streams, const Subject& subject, Gate& gate,
                 const std::function<bool()>& go_on);

}  // namespace qverify
