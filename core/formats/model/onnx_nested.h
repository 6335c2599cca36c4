// The nodes of an .onnx file outside its main graph: in an If, a Loop, a Scan or a function.

#pragma once

#include <vector>

#include "core/formats/model/protobuf.h"
#include "core/model.h"

namespace qverify::internal {

// None is covered. They are listed so that no verdict overlooks them. Throws InputError.
std::vector<Layer> NestedOnnxLayers(const Message& model);

}  // namespace qverify::internal
