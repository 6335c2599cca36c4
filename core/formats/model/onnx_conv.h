#pragma once

#include <vector>

#include "core/formats/model/onnx_graph.h"
#include "core/model.h"

namespace qverify::internal {

// DequantizeLinear, ConvTranspose, any Relu or Clip, and QuantizeLinear are together one layer,
// from codes to codes. Throws what TryToCover() catches.
void DescribeOnnxConv(OnnxGraph& graph, const OnnxNode& conv, Layer& layer);

// The other nodes whose work the case of a covered convolution takes in.
std::vector<const OnnxNode*> PartsOfOnnxConv(const OnnxGraph& graph, const OnnxNode& conv);

}  // namespace qverify::internal
