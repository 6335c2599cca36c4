// Settles a function for every input: by a sweep of an implementation, or between two profiles.

#pragma once

#include <functional>
#include <string>

#include "core/numbers/scalar_function.h"
#include "core/report/report.h"
#include "properties/gate/gate.h"
#include "properties/gate/subject.h"
#include "properties/proof/tally.h"

namespace qverify::proof {

struct Claim {
  ScalarFunction function;
  ProfilePtr profile;
  std::string where;
};

struct Settings {
  Shard shard;
  size_t jobs = 1;
  InvestigationLimits investigation;
};

// Where a sweep was, and is to report how far it has come.
struct Bookmark {
  Tally done;
  std::function<void(const Tally& done, size_t slices)> advance;
};

// The wrong inputs, by the right outputs or by those of a known defect.
struct WrongInputs {
  int64_t mismatches = 0;
  std::vector<InputRange> ranges;
  std::string defect;
};

// A proof's counts and its counterexample, if it has one.
struct ProofResult {
  Proof proof;
  std::vector<Counterexample> counterexamples;
  WrongInputs rival;         // The reading that the proof was not judged by.
  bool was_refused = false;  // It was skipped before its inputs were counted.
};

// `implementation` is one of the subject's.
ProofResult Prove(const Claim& claim, const Subject& subject, const Implementation& implementation,
                  const Settings& settings, const Bookmark& bookmark = {});

// The inputs on which two frameworks differ, known defects and all, at some place of some tensor.
ProofResult CompareProfiles(const Claim& claim, const Profile& other, Shard shard);

// What an undivided run would have found.
ProofResult Join(const std::vector<ProofResult>& shards);

// Counts the outcome as one case.
void Record(ProofResult outcome, Report& report);

// Once every proof of a whole run is recorded: makes it inconclusive if too little was proved.
void WeighProofs(Report& report);

// With all but the counts and the implementation filled in.
Proof ProofOf(const Claim& claim);

}  // namespace qverify::proof
