// The nodes of an .onnx file as layers, by family. Everything throws what TryToCover() catches.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/model/onnx_graph.h"
#include "core/model.h"

namespace qverify::internal {

// Codes, and the case of a DequantizeLinear that gives their real numbers, without its x.
struct OnnxCodes {
  // Adds the parameters under names such as "input_scale". There must be one of each.
  void AddTo(CaseData& data, const std::string& side) const;

  Operand operand;
  CaseData conversion;
};

// A node on codes, in either of its spellings. A QLinear node has its parameters as inputs. In a
// group, a node on reals lies between DequantizeLinear, and any Relu or Clip and QuantizeLinear.
struct QuantizedNode {
  // A case of `op`, with the type, the parameters and the clamp of the output.
  CaseData WithOutput(OnnxGraph& graph, const std::string& op) const;
  bool is_group() const { return !ending.empty(); }

  const OnnxNode& node;
  std::vector<OnnxCodes> inputs;
  std::optional<CaseData> output;       // Of a QuantizeLinear. Absent for raw sums.
  std::string_view bias;                // The value's name, if it has one.
  std::vector<const OnnxNode*> ending;  // Of a group: the nodes after this one.
};

// The first `count` inputs are codes. It also gives the layer of a group that group's output.
QuantizedNode ReadQuantized(OnnxGraph& graph, const OnnxNode& node, size_t count, Layer& layer);

// Whether the node reads a DequantizeLinear, and leads to a QuantizeLinear.
bool MayBeGroup(const OnnxGraph& graph, const OnnxNode& node);

// The other nodes whose work the layer of a group takes in.
std::vector<const OnnxNode*> PartsOfGroup(const OnnxGraph& graph, const OnnxNode& node,
                                          const Layer& layer);

// The ways in which ONNX Runtime may run a group whose case is `data`. `rounded` has the bias as
// its optimizer leaves it, if that changes it.
void AddRewrites(const OnnxGraph& graph, const QuantizedNode& group, const CaseData& data,
                 const Tensors& rounded, Layer& layer);

// Gives the layer the case `fixed` on x, with the node's strides and padding. `kernel` has the
// sizes of its one or two spatial axes, or is empty for a window of the whole image.
void SetWindows(const OnnxNode& node, const Shape& kernel, CaseData fixed,
                std::vector<std::pair<std::string, Operand>> operands, int64_t channels,
                Layer& layer);

void DescribeWeighted(OnnxGraph& graph, const OnnxNode& node, Layer& layer);
// Any other node that has an operator.
void DescribeOnCodes(OnnxGraph& graph, const OnnxNode& node, Layer& layer);
// Leaves the layer as it is, unless it is of a kind that moves, selects or counts.
void DescribeMove(OnnxGraph& graph, const OnnxNode& node, Layer& layer);

}  // namespace qverify::internal
