// The strides and the padding of a ConvTranspose, which may depend on its input's shape.

#pragma once

#include "core/formats/model/onnx_graph.h"
#include "core/model.h"

namespace qverify::internal {

// Gives the layer, which has its input, a case of `parameters` and the node's geometry. `weights`
// is their shape as the model has it.
void SetGeometry(const OnnxNode& conv, const Shape& weights, const CaseData& parameters,
                 Layer& layer);

}  // namespace qverify::internal
