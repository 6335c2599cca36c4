#include "reports/json.h"
#include "reports/json/node.h"

namespace qverify::reports {

void ListFields(Fields& fields, CaseCounts& cases) {
  fields.Key("passed", cases.passed).Key("failed", cases.failed).Key("skipped", cases.skipped);
}

void ListFields(Fields& fields, ElementCounts& elements) {
  fields.Key("exact", elements.exact)
      .Key("either", elements.either)
      .Key("enclosed", elements.enclosed)
      .Key("undefined", elements.undefined)
      .KeyIfSet("waived", elements.waived);
}

void ListFields(Fields& fields, ErrorSummary& error) {
  fields.Key("bound", error.bound)
      .Key("seen", error.seen)
      .Key("histogram", error.histogram)
      .KeyIfSet("bound_at", error.bound_at);
}

void ListFields(Fields& fields, ResultRow& row) {
  fields.Key("op", row.op)
      .Key("profile", row.profile)
      .Key("cases", row.cases)
      .Stored("clamped", row.clamped)
      .KeyIfSet("clampable", row.clampable)
      .KeyIfSet("error", row.error)
      .Stored("by_implementation", row.by_implementation)
      .ShownIfSet("implementations", row.by_implementation);
  if (row.clampable > 0)
    fields.Shown("clamped", static_cast<double>(row.clamped) / static_cast<double>(row.clampable));
}

void ListFields(Fields& fields, ImplementationRow& row) {
  fields.Key("name", row.name).Key("cases", row.cases).KeyIfSet("version", row.version);
}

void ListFields(Fields& fields, CoverageRow& row) {
  fields.Key("op", row.op).Key("trait", row.trait).Key("value", row.value).Key("cases", row.cases);
}

void ListFields(Fields& fields, WaiverRow& row) {
  fields.Key("where", row.where)
      .Key("op", row.op)
      .Key("reason", row.reason)
      .Key("matched", row.matched)
      .Key("waived", row.waived)
      .Key("stale", row.stale)
      .KeyIfSet("excused", row.excused);
}

void ListFields(Fields& fields, RequirementRow& row) {
  fields.Key("where", row.where)
      .Key("op", row.op)
      .Stored("when", row.when)
      .Shown("when", ConditionText(row.when))
      .Key("needed", row.needed)
      .Key("checked", row.checked)
      .Stored("lapses", row.lapses);
}

void ListFields(Fields& fields, LimitRow& row) {
  fields.Key("implementation", row.implementation)
      .Key("op", row.op)
      .Stored("refused", row.refused)
      .Shown("refused", ConditionText(row.refused))
      .Stored("taken", row.taken);
}

void ListFields(Fields& fields, FuzzTarget& target) {
  fields.Key("name", target.name)
      .Key("executions", target.executions)
      .Key("seconds", target.seconds)
      .Key("edges", target.edges)
      .Key("corpus", target.corpus)
      .Key("peak_megabytes", target.peak_megabytes)
      .Stored("passed", target.passed)
      .Stored("skipped", target.skipped);
}

void ListFields(Fields& fields, FuzzFinding& finding) {
  fields.Key("target", finding.target)
      .Key("cause", finding.cause)
      .Key("file", finding.file)
      .Key("times", finding.times)
      .Key("fixed", finding.fixed)
      .Key("intermittent", finding.intermittent)
      .KeyIfSet("log", finding.log)
      .Stored("replay_command", finding.replay_command)
      .ShownIfSet("replay", finding.replay_command);
}

void ListFields(Fields& fields, Campaign& campaign) {
  fields.Key("folder", campaign.folder)
      .Key("targets", campaign.targets)
      .Key("findings", campaign.findings);
}

namespace {

void ListCaseResults(Fields& fields, Report& report) {
  Node coverage = Node::object();
  for (const CoverageRow& row : report.coverage) coverage[row.op][row.trait][row.value] = row.cases;
  fields.Shown("cases", report.Cases())
      .Key("elements", report.elements)
      .Key("defects", report.defects)
      .Key("skips", report.skips)
      .Key("implementations", report.implementations)
      .Key("results", report.results)
      .Key("failures", report.failures)
      .Key("counterexamples", report.counterexamples)
      .Key("waivers", report.waivers)
      .Key("requirements", report.requirements)
      .Key("limits", report.limits)
      .Key("interrupted", report.interrupted)
      .Stored("is_of_outside", report.is_of_outside)
      .Shown("outside", report.is_of_outside)
      .Stored("coverage", report.coverage)
      .Shown("coverage", coverage);
}

void AddKeys(std::monostate /*part*/, Node& /*node*/) {}
void AddKeys(const Benchmarks& benchmarks, Node& node) {
  node["benchmarks"] = ArrayOf(benchmarks, BenchmarkNode);
}

void AddKeys(const Campaign& campaign, Node& node) { node["campaign"] = campaign; }

}  // namespace

// Of the commands' own parts, only a campaign is stored here. A shard keeps its proofs apart.
void ListFields(Fields& fields, Report& report) {
  std::optional<Campaign> campaign;
  if (report.Has<Campaign>()) campaign = report.Own<Campaign>();
  fields.Key("command", report.command).KeyIfSet("seed", report.seed).Stored("campaign", campaign);
  if (fields.loaded != nullptr && campaign) report.part = *campaign;
  if (fields.shown == nullptr || report.RunsCases()) ListCaseResults(fields, report);
  fields.ShownIfSet("bad_dumps", report.bad_dumps)
      .KeyIfSet("exits", report.exits)
      .KeyIfSet("unjudged", report.unjudged)
      .KeyIfSet("scope", report.scope)
      .ShownIfSet("regressions", report.regressions)
      .Key("notes", report.notes)
      .Stored("required_ops", report.required_ops)
      .Shown("required", report.required_ops)
      .Shown("unchecked", report.UncheckedOps());
}

std::string Json(const Report& report) {
  Node node = Header(report.command, report.verdict());
  to_json(node, report);
  node["benchmarks"] = Node::array();
  std::visit([&](const auto& part) { AddKeys(part, node); }, report.part);
  if (report.shard)
    node["shard"] = {{"index", report.shard->index},
                     {"count", report.shard->count},
                     {"state", Node::parse(report.shard_state)}};
  return Dump(node);
}

}  // namespace qverify::reports
