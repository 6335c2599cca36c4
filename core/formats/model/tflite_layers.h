// The nodes of a .tflite file as layers, by family. Everything throws what TryToCover() catches.

#pragma once

#include <string>

#include "core/formats/model/tflite_graph.h"
#include "core/formats/model/tflite_shapes.h"
#include "core/model.h"

namespace qverify::internal {

struct TfliteNode {
  int32_t Input(size_t place) const { return IndexAt(stored.inputs(), place); }
  int32_t Output() const { return IndexAt(stored.outputs(), 0); }

  // A case of the layer's operator, with the type and the parameters of its output.
  CaseData WithOutput(tflite::Activation activation) const;
  // Adds the parameters of an input of codes, under names such as "input_scale".
  void AddInput(size_t place, const std::string& side, CaseData& data) const;
  // XNNPACK's delegate does not take it.
  void LeaveToBuiltIn() const { layer.rewrites = {{.by = GraphRules::kXnnpack, .is_left = true}}; }
  // The delegate rounds the top of its activation in another way. `data` has the built-in one.
  void NoteDelegatesClamp(tflite::Activation activation, const CaseData& data) const;

  TfliteGraph& graph;
  tflite::Builtin kind;
  const tflite::Node& stored;
  Layer& layer;
};

// Sets "padding" for a window that spans so much of an NHWC x. It needs "strides".
void PadWindows(tflite::Padding padding, const Shape& spans, CaseData& data);

// The data of a node with windows, with four axes even if the file states none.
Operand ImagesOf(const TfliteNode& node, size_t place, int64_t channels);

void DescribeTransposedConv(const TfliteNode& node, TfliteShapes& shapes,
                            const DumpedTensors& dumped);
void DescribeConv(const TfliteNode& node);
void DescribeFullyConnected(const TfliteNode& node);
void DescribeMatMul(const TfliteNode& node);

// Any other operator from codes to codes.
void DescribeOnCodes(const TfliteNode& node);

// Leaves the layer as it is, unless it is of a kind that moves, selects or counts.
void DescribeMove(const TfliteNode& node);

}  // namespace qverify::internal
