// The profiles that lie one change away from a given one.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/operator.h"
#include "core/profile.h"

namespace qverify::identify {

struct Variant {
  // The last two give the same values wherever both profiles define them.
  enum class Kind : uint8_t { kOther, kMovesLimit, kLiftsLimit };

  ProfilePtr profile;
  std::string change;  // For example "rounding = away".
  Kind kind = Kind::kOther;
};

// A copy of the rules that a profile has for a format, its parent's included.
std::vector<Rule> OwnRules(const Operator& op, const Format& format, const Profile& profile);

ProfilePtr ProfileOf(std::vector<Rule> rules);

// Each has one knob of one rule changed, or the size of one body.
std::vector<Variant> VariantsOf(const Operator& op, const Format& format, const Profile& profile);

}  // namespace qverify::identify
