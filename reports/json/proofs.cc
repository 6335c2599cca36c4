#include "reports/json/node.h"

namespace qverify::reports {
namespace {

std::string_view VerdictOf(const Proof& proof) {
  if (proof.failed()) return "fail";
  if (!proof.skipped.empty()) return "skipped";
  return proof.HasGaps() ? "incomplete" : "proved";
}

}  // namespace

void ListFields(Fields& fields, InputRange& range) {
  fields.Key("first", range.first)
      .Key("last", range.last)
      .Key("first_bits", range.first_bits)
      .Key("last_bits", range.last_bits)
      .Key("count", range.count)
      .KeyIfSet("outputs", range.outputs)
      .Stored("position", range.position);
}

// Its timings are not stored.
void ListFields(Fields& fields, Proof& proof) {
  fields.Key("op", proof.op)
      .Key("where", proof.where)
      .Key("fixed", proof.fixed)
      .Key("profile", proof.profile)
      .Key("implementation", proof.implementation)
      .Stored("subject", proof.subject)
      .Shown("function", proof.subject)
      .Shown("verdict", VerdictOf(proof))
      .KeyIfSet("skipped", proof.skipped)
      .KeyIfSet("stopped", proof.stopped)
      .Key("inputs", proof.inputs)
      .Stored("checked", proof.checked)
      .Shown("inputs_checked", proof.checked)
      .Stored("undefined", proof.undefined)
      .Shown("inputs_undefined", proof.undefined)
      .Stored("undeclared", proof.undeclared)
      .Shown("inputs_undeclared", proof.undeclared)
      .Key("mismatches", proof.mismatches)
      .Key("ranges", proof.ranges)
      .Key("edges", proof.edges)
      .Key("lengths", proof.lengths)
      .KeyIfSet("defect", proof.defect)
      .ShownIfSet("seconds", proof.seconds)
      .ShownIfSet("own_seconds", proof.own_seconds)
      .Key("notes", proof.notes)
      .Stored("either", proof.either)
      .KeyIfSet("inputs_enclosed", proof.enclosed)
      .Stored("declined", proof.declined)
      .Stored("refusal", proof.refusal)
      .Stored("one_sided", proof.one_sided);
}

void AddKeys(const Proofs& proofs, Node& node) {
  const ProofTotals totals = TotalsOf(proofs);
  node["inputs_checked"] = totals.checked;
  node["inputs_undefined"] = totals.undefined;
  node["mismatches"] = totals.mismatches;
  node["proofs"] = proofs;
}

}  // namespace qverify::reports
