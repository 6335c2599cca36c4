// TRANSPOSE_CONV, with its fused clamp, as a layer.

#pragma once

#include "core/formats/model/tflite_graph.h"
#include "core/formats/model/tflite_shapes.h"
#include "core/model.h"

namespace qverify::internal {

// Throws what TryToCover() catches.
void DescribeTfliteConv(TfliteGraph& graph, TfliteShapes& shapes, const DumpedTensors& dumped,
                        const tflite::Node& node, Layer& layer);

}  // namespace qverify::internal
