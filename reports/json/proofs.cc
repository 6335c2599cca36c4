#include "reports/json/node.h"

namespace qverify::reports {
namespace {

std::string_view VerdictOf(const Proof& proof) {
  if (proof.failed()) return "fail";
  if (!proof.skipped.empty()) return "skipped";
  return proof.HasGaps() ? "incomplete" : "proved";
}

Node ProofNode(const Proof& proof) {
  Node node = {{"op", proof.op},
               {"where", proof.where},
               {"fixed", proof.fixed},
               {"profile", proof.profile},
               {"implementation", proof.implementation},
               {"function", proof.subject},
               {"verdict", VerdictOf(proof)}};
  if (!proof.skipped.empty()) node["skipped"] = proof.skipped;
  if (!proof.stopped.empty()) node["stopped"] = proof.stopped;
  node["inputs"] = proof.inputs;
  node["inputs_checked"] = proof.checked;
  node["inputs_undefined"] = proof.undefined;
  node["inputs_undeclared"] = proof.undeclared;
  node["mismatches"] = proof.mismatches;
  node["ranges"] = ArrayOf(proof.ranges, RangeNode);
  node["edges"] = proof.edges;
  node["lengths"] = proof.lengths;
  if (!proof.defect.empty()) node["defect"] = proof.defect;
  if (proof.seconds) node["seconds"] = *proof.seconds;
  if (proof.own_seconds) node["own_seconds"] = *proof.own_seconds;
  node["notes"] = proof.notes;
  return node;
}

}  // namespace

Node RangeNode(const InputRange& range) {
  Node node = {{"first", range.first},
               {"last", range.last},
               {"first_bits", range.first_bits},
               {"last_bits", range.last_bits},
               {"count", range.count}};
  if (!range.outputs.empty()) node["outputs"] = range.outputs;
  return node;
}

void AddProofs(const Report& report, Node& node) {
  const ProofTotals totals = TotalsOf(report.proofs);
  node["inputs_checked"] = totals.checked;
  node["inputs_undefined"] = totals.undefined;
  node["mismatches"] = totals.mismatches;
  node["proofs"] = ArrayOf(report.proofs, ProofNode);
}

}  // namespace qverify::reports
