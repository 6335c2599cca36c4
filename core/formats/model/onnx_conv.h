#ifndef QVERIFY_CORE_FORMATS_MODEL_ONNX_CONV_H_
#define QVERIFY_CORE_FORMATS_MODEL_ONNX_CONV_H_

#include "core/formats/model/onnx_graph.h"
#include "core/model.h"

namespace qverify::internal {

// DequantizeLinear, ConvTranspose, any Relu or Clip, and QuantizeLinear are together one layer,
// from codes to codes. Throws InputError or NotCovered.
void DescribeOnnxConv(OnnxGraph& graph, const OnnxNode& conv, Layer& layer);

}  // namespace qverify::internal

#endif  // QVERIFY_CORE_FORMATS_MODEL_ONNX_CONV_H_
