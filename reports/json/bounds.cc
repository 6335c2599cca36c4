#include <cmath>

#include "reports/json.h"
#include "reports/json/node.h"

namespace qverify::reports {
namespace {

Node BoundNode(const Bound& bound) {
  constexpr std::array<std::string_view, 3> kKinds = {"attained", "upper", "exact"};
  Node node = {{"value", std::isfinite(bound.value) ? Node(bound.value) : Node()},
               {"text", bound.text},
               {"exact", bound.exact},
               {"unit", bound.unit},
               {"kind", kKinds[static_cast<size_t>(bound.certainty)]}};
  if (!bound.at.empty()) node["at"] = bound.at;
  if (!bound.witness.empty()) node["witness"] = bound.witness;
  if (!bound.ranges.empty()) node["ranges"] = bound.ranges;
  return node;
}

Node AccumulatorNode(const AccumulatorRange& range) {
  return {{"min", Node::parse(range.min)}, {"max", Node::parse(range.max)}, {"bits", range.bits}};
}

Node PhaseNode(const ChannelAccumulators::Phase& phase) {
  Node node = {{"row", phase.row}, {"column", phase.column}};
  node.update(AccumulatorNode(phase.range));
  return node;
}

Node ChannelNode(const ChannelAccumulators& channel) {
  Node node = AccumulatorNode(channel.range);
  node["witness"] = channel.witness;
  node["phases"] = ArrayOf(channel.phases, PhaseNode);
  return node;
}

}  // namespace

Node LayerNode(const LayerBounds& layer) {
  Node node = {{"op", layer.op}, {"where", layer.where}, {"profile", layer.profile}};
  if (!layer.other_profile.empty()) node["other_profile"] = layer.other_profile;
  if (!layer.skipped.empty()) node["skipped"] = layer.skipped;
  node["bounds"] = Node::object();
  for (const Bound& bound : layer.bounds) node["bounds"][bound.name] = BoundNode(bound);
  for (const Hazard& hazard : layer.hazards) {
    node["hazards"][hazard.name] = {{"possible", hazard.possible}, {"reason", hazard.reason}};
  }
  if (layer.accumulator) {
    node["accumulator"] = AccumulatorNode(*layer.accumulator);
    if (!layer.channels.empty())
      node["accumulator"]["channels"] = ArrayOf(layer.channels, ChannelNode);
  }
  if (!layer.witness_file.empty()) node["witness_file"] = layer.witness_file;
  node["notes"] = layer.notes;
  return node;
}

std::string Json(const std::vector<LayerBounds>& layers, Verdict verdict, const Report& share) {
  Node node = Header("bounds", verdict);
  node["layers"] = ArrayOf(layers, LayerNode);
  if (!share.unjudged.empty()) node["unjudged"] = share.unjudged;
  if (!share.scope.empty()) node["scope"] = share.scope;
  return Dump(node);
}

}  // namespace qverify::reports
