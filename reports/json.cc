#include "reports/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/formats/case_file.h"
#include "reports/json_node.h"

namespace qverify::reports {
namespace {

Node CasesNode(const CaseCounts& cases) {
  return {{"passed", cases.passed}, {"failed", cases.failed}, {"skipped", cases.skipped}};
}

Node ElementsNode(const ElementCounts& elements) {
  return {{"exact", elements.exact},
          {"either", elements.either},
          {"enclosed", elements.enclosed},
          {"undefined", elements.undefined}};
}

Node ResultNode(const ResultRow& row) {
  Node node = {{"op", row.op}, {"profile", row.profile}, {"cases", CasesNode(row.cases)}};
  if (row.clampable > 0) {
    node["clamped"] = static_cast<double>(row.clamped) / static_cast<double>(row.clampable);
  }
  if (row.error) node["error"] = {{"bound", row.error->bound}, {"seen", row.error->seen}};
  return node;
}

Node ImplementationNode(const ImplementationRow& row) {
  Node node = {{"name", row.name}, {"cases", CasesNode(row.cases)}};
  if (!row.version.empty()) node["version"] = row.version;
  return node;
}

Node FailureNode(const Failure& failure) {
  return {{"where", failure.where},     {"op", failure.op},
          {"profile", failure.profile}, {"implementations", failure.implementations},
          {"kind", Name(failure.kind)}, {"reason", failure.reason}};
}

// A float's short text, read as a double and written again, is still that text.
Node CounterexampleNode(const Counterexample& counterexample) {
  Node node = Node::parse(Json(counterexample));
  node["implementations"] = counterexample.failure.implementations;
  node["intermittent"] = counterexample.intermittent;
  if (!counterexample.trigger.empty()) node["trigger"] = ConditionText(counterexample.trigger);
  if (!counterexample.picture.empty()) node["picture"] = counterexample.picture;
  if (!counterexample.file.empty()) node["file"] = counterexample.file;
  return node;
}

Node CoverageNode(const std::vector<CoverageRow>& rows) {
  Node node = Node::object();
  for (const CoverageRow& row : rows) node[row.op][row.trait][row.value] = CasesNode(row.cases);
  return node;
}

Node WaiverNode(const WaiverRow& row) {
  return {{"where", row.where},     {"op", row.op},         {"reason", row.reason},
          {"matched", row.matched}, {"waived", row.waived}, {"stale", row.stale}};
}

Node RequirementNode(const RequirementRow& row) {
  return {{"where", row.where},
          {"op", row.op},
          {"when", ConditionText(row.when)},
          {"needed", row.needed},
          {"checked", row.checked}};
}

Node LimitNode(const LimitRow& row) {
  return {{"implementation", row.implementation},
          {"op", row.op},
          {"refused", ConditionText(row.refused)}};
}

Node PeerNode(const Benchmark::Peer& peer) {
  Node node = {{"spread", peer.spread}};
  if (peer.overhead) node["overhead"] = *peer.overhead;
  if (!peer.variant.empty()) node["variant"] = peer.variant;
  if (peer.difference) {
    node["differing"] = peer.difference->share;
    node["largest_difference"] = peer.difference->largest;
  }
  return node;
}

void AddPeers(const Benchmark& benchmark, Node& node) {
  node["peers"] = Node::object();
  for (const auto& [name, peer] : benchmark.peers) {
    node["peers"][name] = peer.rate;
    node["peer_details"][name] = PeerNode(peer);
  }
  for (const auto& [name, why] : benchmark.declined) node["peer_details"][name]["skipped"] = why;
  if (const std::optional<double> ratio = benchmark.ratio()) node["ratio"] = *ratio;
  if (const auto& limit = benchmark.limit) {
    node["limit"] = {{"name", limit->name}, {"rate", limit->rate}};
  }
  if (const auto& threaded = benchmark.threaded) {
    node["threaded"] = {{"threads", threaded->threads}, {"rate", threaded->rate}};
  }
}

Node BenchmarkNode(const Benchmark& benchmark) {
  Node node = {{"name", benchmark.name},
               {"op", benchmark.op},
               {"profile", benchmark.profile},
               {"target", benchmark.target}};
  if (!benchmark.shape.empty()) node["shape"] = benchmark.shape;
  if (benchmark.outcome != Benchmark::Outcome::kTimed) {
    node[benchmark.outcome == Benchmark::Outcome::kFailed ? "failed" : "skipped"] =
        benchmark.message;
    return node;
  }
  node["rate"] = benchmark.rate;
  node["unit"] = benchmark.unit;
  node["spread"] = benchmark.spread;
  node["scratch_bytes"] = benchmark.scratch_bytes;
  if (!benchmark.strategy.empty()) node["strategy"] = benchmark.strategy;
  AddPeers(benchmark, node);
  if (benchmark.dot_product) node["dot_product"] = *benchmark.dot_product;
  return node;
}

Node StepNode(const WorkingStep& step) {
  Node node = {{"name", step.name}, {"formula", step.formula}, {"value", step.value}};
  if (!step.exact.empty()) node["exact"] = step.exact;
  return node;
}

Node WorkingNode(const Working& working) {
  if (!working.unsupported.empty()) {
    return {{"profile", working.profile}, {"unsupported", working.unsupported}};
  }
  return {{"profile", working.profile},
          {"steps", ArrayOf(working.steps, StepNode)},
          {"result", working.result},
          {"remarks", working.remarks}};
}

Node PartingNode(const Parting& parting) {
  return {{"profile", parting.profile},
          {"step", parting.own_step ? Node(parting.own_step->name) : Node()},
          {"same_result", parting.same_result}};
}

Node FormulaNode(const Formula& formula) {
  return {{"label", formula.label},
          {"axes", formula.axes},
          {"steps", formula.steps},
          {"conditions", formula.conditions}};
}

Node RuleNode(const RuleSheet& rule) {
  return {{"op", rule.op}, {"when", rule.when}, {"formulas", ArrayOf(rule.formulas, FormulaNode)}};
}

Node ProfileNode(const ProfileSheet& sheet) {
  const Profile& profile = *sheet.profile;
  Node node = {{"name", profile.name},         {"description", profile.description},
               {"source", profile.source},     {"version", profile.version},
               {"evidence", profile.evidence}, {"ops", sheet.ops}};
  if (profile.parent) node["extends"] = profile.parent->name;
  if (!sheet.rules.empty()) node["rules"] = ArrayOf(sheet.rules, RuleNode);
  return node;
}

}  // namespace

std::string Json(const Report& report) {
  Node node = Header(report.command, report.verdict());
  if (report.seed) node["seed"] = *report.seed;
  if (report.RunsCases()) {
    node["cases"] = CasesNode(report.Cases());
    node["elements"] = ElementsNode(report.elements);
    node["defects"] = report.defects;
    node["skips"] = report.skips;
    node["implementations"] = ArrayOf(report.implementations, ImplementationNode);
    node["results"] = ArrayOf(report.results, ResultNode);
    node["failures"] = ArrayOf(report.failures, FailureNode);
    node["counterexamples"] = ArrayOf(report.counterexamples, CounterexampleNode);
    node["waivers"] = ArrayOf(report.waivers, WaiverNode);
    node["requirements"] = ArrayOf(report.requirements, RequirementNode);
    node["limits"] = ArrayOf(report.limits, LimitNode);
    node["interrupted"] = report.interrupted;
    node["coverage"] = CoverageNode(report.coverage);
  }
  if (report.command == "prove") AddProofs(report, node);
  if (report.command == "identify") AddIdentifications(report, node);
  if (report.command == "compare") AddComparisons(report, node);
  if (report.model) AddLayers(*report.model, node);
  if (!report.bad_dumps.empty()) node["bad_dumps"] = report.bad_dumps;
  node["notes"] = report.notes;
  node["unchecked"] = report.UncheckedOps();
  node["benchmarks"] = ArrayOf(report.benchmarks, BenchmarkNode);
  return Dump(node);
}

std::string Json(const Explanation& explanation) {
  Node node = Header("explain", explanation.Explains() ? Verdict::kPass : Verdict::kInconclusive);
  node["op"] = explanation.op;
  node["where"] = explanation.where;
  node["output"] = explanation.output;
  node["index"] = explanation.index;
  node["coordinates"] = explanation.coordinates;
  if (explanation.recorded) node["recorded"] = *explanation.recorded;
  node["workings"] = ArrayOf(explanation.workings, WorkingNode);
  node["partings"] = ArrayOf(explanation.partings, PartingNode);
  return Dump(node);
}

std::string Json(const std::vector<ProfileSheet>& sheets) {
  Node node = Header("profiles", Verdict::kPass);
  node["profiles"] = ArrayOf(sheets, ProfileNode);
  return Dump(node);
}

std::string Json(const Counterexample& counterexample) {
  const std::string diagnosis = fmt::format("{}", fmt::join(counterexample.diagnosis, " "));
  CaseRecord record = {.invalid = counterexample.invalid,
                       .unchecked = counterexample.input,
                       .op = counterexample.failure.op,
                       .profile = counterexample.failure.profile,
                       .extra = {{"diagnosis", JsonString(diagnosis)},
                                 {"kind", JsonString(Name(counterexample.failure.kind))}}};
  if (!counterexample.invalid) {
    record.source = counterexample.baseline.empty() ? "qverify reference" : counterexample.baseline;
    record.outputs = counterexample.expected;
  }
  if (!counterexample.log.empty()) record.extra["stderr"] = JsonString(counterexample.log);
  if (!counterexample.replay_command.empty())
    record.extra["replay"] = JsonString(counterexample.replay_command);
  return CaseJson(record);
}

}  // namespace qverify::reports
