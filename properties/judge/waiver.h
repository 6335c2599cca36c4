// A known difference that a user accepts: under a condition, something else is allowed too.

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/guard.h"
#include "core/profile.h"
#include "properties/judge/knob_change.h"
#include "properties/judge/observation.h"

namespace qverify {

struct Waiver {
  // A step is one code of an integer output, one scale of a real output that lies on a grid, and
  // one unit in the last place of any other.
  struct Steps {
    double most = 0;
  };

  // Any failure of these kinds.
  using KnownBug = std::vector<FailureKind>;

  std::string where;  // A file and line.
  std::string op;
  Alternatives when = {Condition()};
  std::string reason;
  std::variant<std::vector<KnobChange>, ProfilePtr, Steps, KnownBug> allowed;

  bool Matches(const Case& input, const Facts& traits) const {
    return input.data().op == op && AnyHolds(when, traits);
  }
  bool is_for_known_bug() const { return std::holds_alternative<KnownBug>(allowed); }
  bool Excuses(const Reply& failure) const;

  // Whether the wrong outputs of a failure are what it allows instead.
  bool Allows(const Observation& failure) const;
};

// The largest distance of a wrong element from what was expected. Infinite for NaN.
double StepsOff(const Observation& failure);

}  // namespace qverify
