#include "core/formats/model/onnx_nested.h"

#include <fmt/format.h>

#include <string>

#include "core/formats/model/layer_work.h"
#include "core/formats/model/onnx_graph.h"
#include "core/formats/model/onnx_schema.h"

namespace qverify::internal {

std::vector<Layer> NestedOnnxLayers(const Message& model) {
  // The nodes of each graph. The list grows as graphs are found inside nodes.
  std::vector<std::vector<Message>> graphs = {
      model.Child(onnx::model::kGraph).Children(onnx::graph::kNodes)};
  for (const Message& function : model.Children(onnx::model::kFunctions))
    graphs.push_back(function.Children(onnx::function::kNodes));

  std::vector<Layer> layers;
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    for (size_t place = 0; place < graphs[graph].size(); ++place) {
      const OnnxNode node(graphs[graph][place]);
      for (const auto& [name, attribute] : node.attributes) {
        if (attribute.Bytes(onnx::attribute::kGraph))
          graphs.push_back(attribute.Child(onnx::attribute::kGraph).Children(onnx::graph::kNodes));
      }
      if (graph == 0 || node.Is("Constant")) continue;
      layers.push_back({.name = fmt::format("subgraph{}/node{}", graph, place),
                        .node = place,
                        .kind = std::string(node.kind),
                        .not_covered = "it lies inside an If, a Loop or a function",
                        .op = node.Operator(),
                        .computes = !node.Is(node.kind) || !OnlyMovesData(node.kind),
                        .is_nested = true,
                        .multiply_adds = MultiplyAdds(node.kind, {}, {}, {})});
    }
  }
  return layers;
}

}  // namespace qverify::internal
