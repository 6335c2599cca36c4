// Adds up the shards of one proof.

#include <algorithm>
#include <array>

#include "properties/proof/prove.h"

namespace qverify::proof {
namespace {

using Readings = std::array<WrongInputs, 2>;

// First by the right outputs, then by those of the known defect.
Readings ReadingsOf(const ProofResult& outcome) {
  const WrongInputs chosen = {outcome.proof.mismatches, outcome.proof.ranges, outcome.proof.defect};
  if (chosen.defect.empty()) return {chosen, outcome.rival};
  return {outcome.rival, chosen};
}

std::vector<InputRange> InOrderAndJoined(std::vector<InputRange> ranges) {
  std::ranges::sort(ranges, {}, &InputRange::position);
  std::vector<InputRange> joined;
  for (InputRange& range : ranges) {
    if (joined.empty() || joined.back().position + joined.back().count != range.position) {
      joined.push_back(std::move(range));
      continue;
    }
    joined.back().last = range.last;
    joined.back().last_bits = range.last_bits;
    joined.back().count += range.count;
  }
  return joined;
}

// A kernel may not have a defect in one shard and be right in another, so the choice is made anew.
WrongInputs NearerReading(const std::vector<ProofResult>& shards) {
  Readings sums;
  for (const ProofResult& shard : shards) {
    const Readings own = ReadingsOf(shard);
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i].mismatches += own[i].mismatches;
      sums[i].ranges.insert(sums[i].ranges.end(), own[i].ranges.begin(), own[i].ranges.end());
      if (!own[i].defect.empty()) sums[i].defect = own[i].defect;
    }
  }
  WrongInputs nearer = sums[sums[1].mismatches < sums[0].mismatches ? 1 : 0];
  nearer.ranges = InOrderAndJoined(std::move(nearer.ranges));
  return nearer;
}

// Lower for the shard that an undivided run would have reported: a crash, then the least mismatch,
// then one that ran at all.
auto Precedence(const ProofResult& outcome) {
  const Proof& proof = outcome.proof;
  return std::tuple(proof.stopped.empty(),
                    proof.ranges.empty() ? INT64_MAX : proof.ranges.front().position,
                    !proof.skipped.empty());
}

}  // namespace

ProofResult Join(const std::vector<ProofResult>& shards) {
  const auto leader = std::ranges::min_element(shards, {}, Precedence);
  ProofResult whole = *leader;
  Proof& proof = whole.proof;
  for (const ProofResult& shard : shards) {
    if (&shard == &*leader) continue;
    for (const auto count :
         {&Proof::inputs, &Proof::checked, &Proof::either, &Proof::enclosed, &Proof::undefined,
          &Proof::undeclared, &Proof::declined, &Proof::one_sided}) {
      proof.*count += shard.proof.*count;
    }
    if (proof.refusal.empty()) proof.refusal = shard.proof.refusal;
    // One that could not even be planned has counted no inputs, and must not go unnoticed.
    if (!shard.proof.skipped.empty() && shard.was_refused && !proof.failed())
      proof.skipped = shard.proof.skipped;
  }
  WrongInputs nearer = NearerReading(shards);
  proof.mismatches = nearer.mismatches;
  proof.ranges = std::move(nearer.ranges);
  proof.defect = nearer.defect;
  proof.seconds = proof.own_seconds = std::nullopt;
  return whole;
}

}  // namespace qverify::proof
