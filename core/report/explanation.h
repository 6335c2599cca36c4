// What explain and profiles return. reports/ renders it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/profile.h"

namespace qverify {

struct WorkingStep {
  std::string name;
  std::string formula;  // Empty for an input.
  std::string value;    // In decimal.
  std::string exact;    // Such as "1/3" or "5*2^-149", where `value` is cut short.
};

// How one profile arrives at one output element.
struct Working {
  std::string profile;
  std::string unsupported;  // Why it does not; the rest is then empty.
  std::vector<WorkingStep> steps;
  std::vector<std::string> remarks;  // On position, defects, enclosures and undefined results.
  std::string result;                // "undefined" if it is.
};

// Where a profile's working first departs from that of the first profile that has one.
struct Parting {
  std::string profile;
  std::optional<WorkingStep> first_step;  // Absent if every common step agrees.
  std::optional<WorkingStep> own_step;
  bool same_result = false;
};

struct Explanation {
  std::string op;
  std::string where;
  std::string output;
  size_t index = 0;
  std::vector<int64_t> coordinates;
  std::optional<std::string> recorded;  // The element that the case itself has.
  std::vector<Working> workings;
  std::vector<Parting> partings;

  // Whether any profile has a rule for the case.
  bool Explains() const {
    return std::ranges::any_of(workings,
                               [](const Working& one) { return one.unsupported.empty(); });
  }
};

struct Formula {
  std::string label;                    // Where it applies, if not throughout the rule.
  std::vector<std::string> knobs;       // Its departures from the defaults.
  std::vector<std::string> steps;       // Each "name = formula".
  std::vector<std::string> conditions;  // The result is undefined unless these hold.
};

struct RuleSheet {
  std::string op;
  std::string when;  // Empty if it always applies.
  std::vector<Formula> formulas;
};

struct ProfileSheet {
  ProfilePtr profile;
  std::vector<std::string> ops;
  std::vector<RuleSheet> rules;  // Left empty in a list of profiles.
};

}  // namespace qverify
