// The profiles that are still in the running for one format of an operator.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/operator.h"
#include "core/report/identification.h"
#include "properties/identify/evidence.h"
#include "properties/identify/space.h"

namespace qverify::identify {

class Field {
 public:
  Field(const Operator& op, const Format& format);
  explicit Field(const Case& like) : Field(like.op(), like.format()) {}

  const Operator& op() const { return op_; }
  const Format& format() const { return format_; }
  Evidence& evidence() { return evidence_; }

  // The built-in profiles that nothing has refuted. Of several with the same rules, only the first.
  std::vector<ProfilePtr> Named();
  // All of them that define something that was seen.
  std::vector<Identification::Match> Matches();

  // The simplest profile without a name that fits. It stays the same until it is refuted. Null if
  // there is none.
  ProfilePtr Unnamed();
  // The same, with the default limits wherever the evidence does not reach beyond them.
  ProfilePtr UnnamedWithDefaultLimits();

  // The arithmetics that would fit as the one rule for every case.
  std::vector<ProfilePtr> SingleRules() { return SpaceOf({}).Survivors(evidence_); }

 private:
  Space& SpaceOf(const Region& region);
  ProfilePtr Synthesize();
  ProfilePtr SplitBy(std::string_view fact);
  ProfilePtr WithBody(Body body);

  const Operator& op_;
  const Format& format_;
  Evidence evidence_;
  std::vector<Candidate> named_;
  std::vector<size_t> first_alike_;  // For each of those, the first that has the same rules.
  std::optional<std::vector<Candidate>> near_named_;
  std::map<std::string, Space> spaces_;
  Candidate unnamed_;
};

}  // namespace qverify::identify
