#include "reports/json/node.h"

namespace qverify::reports {
namespace {

Node PeerNode(const Benchmark::Peer& peer) {
  Node node = {{"spread", peer.spread}};
  if (peer.overhead) node["overhead"] = *peer.overhead;
  if (!peer.variant.empty()) node["variant"] = peer.variant;
  if (peer.difference) {
    node["differing"] = peer.difference->share;
    node["largest_difference"] = peer.difference->largest;
    node["wrong"] = peer.is_wrong;
  }
  if (peer.threaded_rate) node["threaded_rate"] = *peer.threaded_rate;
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
  if (const std::optional<double> ratio = benchmark.right_ratio()) node["right_ratio"] = *ratio;
  if (const auto& limit = benchmark.limit) {
    node["limit"] = {{"name", limit->name}, {"rate", limit->rate}};
  }
  if (const auto& threaded = benchmark.threaded) {
    node["threaded"] = {{"threads", threaded->threads}, {"rate", threaded->rate}};
    if (const auto ratio = benchmark.threaded_ratio()) node["threaded"]["ratio"] = *ratio;
  }
}

}  // namespace

Node BenchmarkNode(const Benchmark& benchmark) {
  Node node = {{"name", benchmark.name},
               {"op", benchmark.op},
               {"profile", benchmark.profile},
               {"target", benchmark.target}};
  if (!benchmark.shape.empty()) node["shape"] = benchmark.shape;
  if (benchmark.status != Benchmark::Status::kTimed) {
    node[benchmark.status == Benchmark::Status::kFailed ? "failed" : "skipped"] = benchmark.message;
    return node;
  }
  node["rate"] = benchmark.rate;
  node["unit"] = benchmark.unit;
  node["spread"] = benchmark.spread;
  if (benchmark.seconds) node["seconds"] = *benchmark.seconds;
  node["scratch_bytes"] = benchmark.scratch_bytes;
  if (!benchmark.strategy.empty()) node["strategy"] = benchmark.strategy;
  AddPeers(benchmark, node);
  if (benchmark.dot_product) node["dot_product"] = *benchmark.dot_product;
  return node;
}

}  // namespace qverify::reports
