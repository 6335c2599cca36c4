// The keys of identify, compare and model.

#include <cmath>

#include "core/formats/case_file.h"
#include "core/profile_file/write.h"
#include "reports/json.h"
#include "reports/json/node.h"

namespace qverify::reports {
namespace {

Node SeparatorNode(const Separator& separator) {
  Node node = CaseNode(separator.input);
  for (const Separator::Answer& answer : {separator.one, separator.other}) {
    node["answers"].push_back({{"profiles", answer.profiles},
                               {"outputs", CaseNode(separator.input, answer.outputs)["outputs"]}});
  }
  if (!separator.file.empty()) node["file"] = separator.file;
  return node;
}

void AddFit(const Identification& found, Node& node) {
  node["matches"] =
      ArrayOf(found.matches, [](const Identification::Match& match) { return match.profile; });
  for (const auto& [profile, checked] : found.matches) node["defined"][profile] = checked;
  if (found.matches.empty() && found.fits()) node["rules"] = ProfileToml(found.rules);
  if (found.nearest.empty()) return;
  node["nearest"] = {{"profile", found.nearest},
                     {"wrong", found.nearest_wrong},
                     {"checked", found.nearest_checked}};
}

Node IdentificationNode(const Identification& found) {
  Node node = {{"op", found.op},
               {"calls", found.calls},
               {"declined", found.declined},
               {"observations", found.observations},
               {"elements", found.elements}};
  AddFit(found, node);
  node["separators"] = ArrayOf(found.separators, SeparatorNode);
  if (!found.format.empty()) node["format"] = found.format;
  if (!found.settings.empty()) node["settings"] = found.settings;
  node["open_changes"] = found.open_changes;
  node["notes"] = found.notes;
  return node;
}

Node DifferencesNode(const Histogram& differences) {
  Node node = {{"elements", differences.elements}, {"differing", differences.differing()}};
  if (differences.elements > 0)
    node["share"] =
        static_cast<double>(differences.differing()) / static_cast<double>(differences.elements);
  node["histogram"] = Node::object();
  for (const auto& [key, count] : differences.histogram)
    node["histogram"][DifferenceText(key)] = count;
  return node;
}

Node DistanceNode(const Distance& distance) {
  Node node = DifferencesNode(distance.elements);
  node["real"] = distance.is_real;
  if (std::isfinite(distance.largest)) node["largest"] = distance.largest;
  if (distance.steps) node["steps"] = *distance.steps;
  return node;
}

Node ChangesNode(const OutputChanges& changes) {
  Node node = {{"inputs", changes.inputs},
               {"outputs_differ", changes.outputs_differ},
               {"difference", DistanceNode(changes.distance)}};
  if (changes.labels_differ) node["labels_differ"] = *changes.labels_differ;
  return node;
}

Node ThroughputNode(const Throughput& throughput) {
  return {{"rate", throughput.rate},
          {"unit", throughput.unit + "/s"},
          {"work", throughput.work},
          {"includes_pipe", throughput.includes_pipe}};
}

Node SideNode(const Comparison::Side& side) {
  Node node = {{"name", side.name}};
  if (side.error.elements > 0)
    node["error"] = {{"worst", side.error.worst},
                     {"mean", side.error.mean()},
                     {"elements", side.error.elements}};
  if (side.throughput) node["throughput"] = ThroughputNode(*side.throughput);
  return node;
}

Node ComparisonNode(const Comparison& comparison) {
  Node node = {{"op", comparison.op}};
  if (!comparison.layer.empty()) node["layer"] = comparison.layer;
  node["implementations"] = ArrayOf(comparison.sides, SideNode);
  node["pairs"] = ArrayOf(comparison.pairs, [&](const Comparison::Pair& pair) {
    Node names = {{"first", comparison.sides[pair.first].name},
                  {"second", comparison.sides[pair.second].name}};
    names.update(DifferencesNode(pair.differences));
    return names;
  });
  return node;
}

Node DumpNode(const DumpFinding& finding) {
  constexpr std::array<std::string_view, 4> kStatuses = {"absent", "agrees", "diverges",
                                                         "bad-dump"};
  Node node = {{"status", kStatuses[static_cast<size_t>(finding.status)]},
               {"detail", finding.detail},
               {"observations", finding.arithmetic.observations}};
  AddFit(finding.arithmetic, node);
  if (!finding.follows.empty()) node["follows"] = finding.follows;
  if (!finding.rewritten.empty()) node["rewritten"] = finding.rewritten;
  if (finding.saturates) node["saturates"] = true;
  return node;
}

Node RowNode(const LayerRow& row) {
  constexpr std::array<std::string_view, 3> kVerdicts = {"pass", "fail", "skipped"};
  Node node = {{"name", row.name},
               {"node", row.node},
               {"kind", row.kind},
               {"tensors", {{"inputs", row.inputs}, {"outputs", row.outputs}}},
               {"verdict", kVerdicts[static_cast<size_t>(row.verdict)]},
               {"reason", row.reason}};
  if (row.difference) node["difference"] = DistanceNode(*row.difference);
  if (row.origin != Origin::kNone) {
    node["origin"] = std::array{"", "new", "inherited", "unknown"}[static_cast<size_t>(row.origin)];
    node["new_elements"] = row.new_elements;
  }
  if (row.is_part) node["in_group"] = true;
  if (!row.dumps.empty()) node["dumps"] = ArrayOf(row.dumps, DumpNode);
  if (!row.not_covered.empty()) {
    node["why"] = row.not_covered;
    return node;
  }
  node.update(CaseNode(row.parameters));
  node["shapes"] = {{"x", row.input_shape}, {"y", row.output_shape}};
  if (!row.kernel_shape.empty()) node["shapes"]["w"] = row.kernel_shape;
  if (row.bounds) node.update(LayerNode(*row.bounds));
  node["checked_under"] = row.profile;
  if (row.throughput) node["throughput"] = ThroughputNode(*row.throughput);
  return node;
}

}  // namespace

Node CaseNode(const CaseData& data, const std::optional<Tensors>& outputs) {
  return Node::parse(CaseJson({.unchecked = data, .op = data.op, .outputs = outputs}));
}

void AddKeys(const Identifications& found, Node& node) {
  node["matches"] = CommonMatches(found.operators);
  if (!found.profile_file.empty()) node["profile_file"] = found.profile_file;
  if (!found.misfits.empty()) node["misfits"] = found.misfits;
  node["operators"] = ArrayOf(found.operators, IdentificationNode);
}

void AddKeys(const Comparisons& comparisons, Node& node) {
  node["comparisons"] = ArrayOf(comparisons, ComparisonNode);
}

void AddKeys(const ModelFindings& model, Node& node) {
  node["model"] = model.path;
  node["layers"] = node["not_covered"] = Node::array();
  for (size_t position = 0; position < model.layers.size(); ++position) {
    const LayerRow& row = model.layers[position];
    Node layer = RowNode(row);
    layer["position"] = position;
    node[row.not_covered.empty() ? "layers" : "not_covered"].push_back(std::move(layer));
  }
  node["dumps"] = ArrayOf(model.dumps, [](const ModelRun& run) { return run.name; });
  node["versions"] = ArrayOf(model.dumps, [](const ModelRun& run) { return run.version; });
  node["provenance"] = {{"sha256", model.sha256}, {"qverify", model.release}, {"cpu", model.cpu}};
  node["first_divergence"] = model.first_divergence.empty() ? Node() : Node(model.first_divergence);
  node["conclusion"] = model.conclusion;
  if (!model.cause.empty()) node["cause"] = model.cause;
  if (model.explanation) node["explanation"] = Node::parse(Json(*model.explanation));
  if (model.outputs) node["output_changes"] = ChangesNode(*model.outputs);
  for (const LayerSwitch& one : model.switches) {
    Node& own = node["switches"].emplace_back(Node{{"layer", one.layer}, {"kind", one.kind}});
    own.update(ChangesNode(one.changes));
  }
}

}  // namespace qverify::reports
