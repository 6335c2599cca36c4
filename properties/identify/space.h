// Every arithmetic of an operator, less those that the evidence has refuted.
//
// Some knobs change values, and others only say which inputs are undefined. Each combination of the
// former starts by defining all that it can, and gives up inputs only as the evidence forces it to.

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/operator.h"
#include "properties/identify/evidence.h"
#include "properties/judge/knob_change.h"

namespace qverify::identify {

class Space {
 public:
  Space(const Operator& op, const Format& format, Region region);

  // The one that fits and defines the most; among equals, the nearest to the default.
  std::optional<Arithmetic> Best(Evidence& evidence);

  // One for each combination of values that still fits.
  std::vector<ProfilePtr> Survivors(Evidence& evidence);

 private:
  // What an arithmetic gives up.
  struct Retreat {
    std::vector<KnobChange> changes;
    RatioLimits ratio_limits;
  };
  struct Member {
    Arithmetic values;
    size_t retreat = 0;
    Candidate candidate;  // Without a profile until it is first tested at this retreat.
  };

  static std::vector<Retreat> RetreatsOf(const Format& format);
  // Tests the member as it stands. If that fails, moves it on to its next retreat.
  bool Stands(Member& member, Evidence& evidence);

  const Operator* op_;
  Region region_;
  std::vector<Retreat> retreats_;  // The mildest first.
  std::vector<Member> members_;
};

// A profile with one rule, for every case.
ProfilePtr ProfileOf(const Operator& op, const Choice& choice);

// For each knob that can leave inputs undefined, the change back to its default.
std::vector<KnobChange> DefaultLimits(const Format& format);

}  // namespace qverify::identify
