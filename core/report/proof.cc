#include "core/report/proof.h"

#include <algorithm>
#include <map>

namespace qverify {

InputRange Describe(const Domain& domain, Stretch stretch) {
  return {domain.TextAt(stretch.begin),
          domain.TextAt(stretch.last()),
          domain.BitsAt(stretch.begin),
          domain.BitsAt(stretch.last()),
          stretch.size(),
          {},
          stretch.begin};
}

ProofTotals TotalsOf(const std::vector<Proof>& proofs) {
  std::map<size_t, ProofTotals> subjects;
  for (const Proof& proof : proofs) {
    if (!proof.skipped.empty()) continue;
    const ProofTotals own = {proof.checked, proof.either, proof.enclosed, proof.undefined,
                             proof.mismatches};
    ProofTotals& shared = subjects.emplace(proof.subject, own).first->second;
    const int64_t mismatches = std::max(shared.mismatches, own.mismatches);
    if (own.checked < shared.checked) shared = own;
    shared.mismatches = mismatches;
  }
  ProofTotals totals;
  for (const auto& [subject, own] : subjects) {
    totals.checked += own.checked;
    totals.either += own.either;
    totals.enclosed += own.enclosed;
    totals.undefined += own.undefined;
    totals.mismatches += own.mismatches;
  }
  return totals;
}

}  // namespace qverify
