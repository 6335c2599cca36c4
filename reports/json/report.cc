#include "reports/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "core/formats/case_file.h"
#include "reports/json/node.h"

namespace qverify::reports {
namespace {

Node CasesNode(const CaseCounts& cases) {
  return {{"passed", cases.passed}, {"failed", cases.failed}, {"skipped", cases.skipped}};
}

Node ElementsNode(const ElementCounts& elements) {
  Node node = {{"exact", elements.exact},
               {"either", elements.either},
               {"enclosed", elements.enclosed},
               {"undefined", elements.undefined}};
  if (elements.waived > 0) node["waived"] = elements.waived;
  return node;
}

Node ResultNode(const ResultRow& row) {
  Node node = {{"op", row.op}, {"profile", row.profile}, {"cases", CasesNode(row.cases)}};
  if (row.clampable > 0) {
    node["clamped"] = static_cast<double>(row.clamped) / static_cast<double>(row.clampable);
    node["clampable"] = row.clampable;
  }
  if (row.error)
    node["error"] = {{"bound", row.error->bound},
                     {"seen", row.error->seen},
                     {"histogram", row.error->histogram}};
  for (const auto& [name, cases] : row.by_implementation)
    node["implementations"][name] = CasesNode(cases);
  return node;
}

Node ImplementationNode(const ImplementationRow& row) {
  Node node = {{"name", row.name}, {"cases", CasesNode(row.cases)}};
  if (!row.version.empty()) node["version"] = row.version;
  return node;
}

Node FailureNode(const Failure& failure) {
  Node node = {{"where", failure.where},     {"op", failure.op},
               {"profile", failure.profile}, {"implementations", failure.implementations},
               {"kind", Name(failure.kind)}, {"reason", failure.reason}};
  if (!failure.name.empty()) node["name"] = failure.name;
  return node;
}

Node ExitNode(const BadExit& exit) {
  return {{"implementation", exit.implementation}, {"reason", exit.reason}, {"stderr", exit.log}};
}

// In the case format, with the reference's outputs.
CaseRecord RecordOf(const Counterexample& counterexample) {
  const std::string diagnosis = fmt::format("{}", fmt::join(counterexample.diagnosis, " "));
  CaseRecord record = {.invalid = counterexample.invalid,
                       .unchecked = counterexample.input,
                       .op = counterexample.failure.op,
                       .name = counterexample.failure.name,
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
  return record;
}

Node MapNode(const MismatchMap& map) {
  return {
      {"output", map.output}, {"rows", map.rows}, {"columns", map.columns}, {"wrong", map.wrong}};
}

Node StairNode(const NearbyInput& stair) {
  return {{"x", stair.x}, {"expected", stair.expected}, {"actual", stair.actual}};
}

// A float's short text, read as a double and written again, is still that text.
Node CounterexampleNode(const Counterexample& counterexample) {
  Node node = Node::parse(CaseJson(RecordOf(counterexample)));
  node["implementations"] = counterexample.failure.implementations;
  node["where"] = counterexample.failure.where;
  node["reason"] = counterexample.failure.reason;
  node["findings"] = counterexample.diagnosis;
  node["actual"] = CaseNode(counterexample.input, counterexample.actual)["outputs"];
  if (!counterexample.baseline.empty()) node["baseline"] = counterexample.baseline;
  if (counterexample.map) node["map"] = MapNode(*counterexample.map);
  if (!counterexample.stairs.empty()) node["stairs"] = ArrayOf(counterexample.stairs, StairNode);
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

Node FuzzTargetNode(const FuzzTarget& target) {
  return {{"name", target.name},       {"executions", target.executions},
          {"seconds", target.seconds}, {"edges", target.edges},
          {"corpus", target.corpus},   {"peak_megabytes", target.peak_megabytes}};
}

Node FuzzFindingNode(const FuzzFinding& finding) {
  Node node = {{"target", finding.target}, {"cause", finding.cause},
               {"file", finding.file},     {"times", finding.times},
               {"fixed", finding.fixed},   {"intermittent", finding.intermittent}};
  if (!finding.log.empty()) node["log"] = finding.log;
  if (!finding.replay_command.empty()) node["replay"] = finding.replay_command;
  return node;
}

Node CampaignNode(const Campaign& campaign) {
  return {{"folder", campaign.folder},
          {"targets", ArrayOf(campaign.targets, FuzzTargetNode)},
          {"findings", ArrayOf(campaign.findings, FuzzFindingNode)}};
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
    node["outside"] = report.is_of_outside;
    node["coverage"] = CoverageNode(report.coverage);
  }
  if (report.command == "prove") AddProofs(report, node);
  if (report.command == "identify") AddIdentifications(report, node);
  if (report.command == "compare") AddComparisons(report, node);
  if (report.model) AddLayers(*report.model, node);
  if (!report.bad_dumps.empty()) node["bad_dumps"] = report.bad_dumps;
  if (!report.exits.empty()) node["exits"] = ArrayOf(report.exits, ExitNode);
  if (!report.unjudged.empty()) node["unjudged"] = report.unjudged;
  if (!report.scope.empty()) node["scope"] = report.scope;
  if (report.campaign) node["campaign"] = CampaignNode(*report.campaign);
  if (!report.regressions.empty()) node["regressions"] = report.regressions;
  node["notes"] = report.notes;
  node["required"] = report.required_ops;
  node["unchecked"] = report.UncheckedOps();
  node["benchmarks"] = ArrayOf(report.benchmarks, BenchmarkNode);
  if (report.shard)
    node["shard"] = {{"index", report.shard->index},
                     {"count", report.shard->count},
                     {"state", Node::parse(report.shard_state)}};
  return Dump(node);
}

// No implementation can be asked about a recorded failure. So its file holds the wrong outputs, and
// fails when it is replayed.
std::string CaseFileJson(const Counterexample& counterexample) {
  CaseRecord record = RecordOf(counterexample);
  if (!counterexample.failure.implementations.empty()) return CaseJson(record);
  record.source = counterexample.failure.where;
  record.extra["expected"] = CaseNode(counterexample.input, record.outputs)["outputs"].dump();
  const bool has_outputs = counterexample.failure.kind == FailureKind::kWrong;
  record.outputs = has_outputs ? std::optional(counterexample.actual) : std::nullopt;
  return CaseJson(record);
}

}  // namespace qverify::reports
