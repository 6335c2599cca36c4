// What the JSON renderings share.

#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/report/report.h"
#include "reports/json/fields.h"
#include "reports/read.h"

namespace qverify::reports {

inline Node Header(std::string_view command, Verdict verdict) {
  constexpr std::array<std::string_view, 3> kVerdicts = {"pass", "fail", "inconclusive"};
  return {{"version", kReportVersion},
          {"command", command},
          {"verdict", kVerdicts[static_cast<size_t>(verdict)]}};
}

// Users' text may not be UTF-8.
inline std::string Dump(const Node& node) {
  return node.dump(2, ' ', false, Node::error_handler_t::replace) + "\n";
}

template <class Items, class Convert>
Node ArrayOf(const Items& items, const Convert& convert) {
  Node array = Node::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Node CaseNode(const CaseData& data, const std::optional<Tensors>& outputs = std::nullopt);
Node BenchmarkNode(const Benchmark& benchmark);

Node LayerNode(const LayerBounds& layer);

// The keys that one command adds.
void AddKeys(const Proofs& proofs, Node& node);
void AddKeys(const Identifications& found, Node& node);
void AddKeys(const Comparisons& comparisons, Node& node);
void AddKeys(const ModelFindings& model, Node& node);

}  // namespace qverify::reports
