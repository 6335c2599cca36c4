// The nodes of an .onnx file outside its main graph: in an If, a Loop, a Scan or a function.

#ifndef QVERIFY_CORE_FORMATS_MODEL_ONNX_NESTED_H_
#define QVERIFY_CORE_FORMATS_MODEL_ONNX_NESTED_H_

#include <vector>

#include "core/formats/model/protobuf.h"
#include "core/model.h"

namespace qverify::internal {

// None is covered. They are listed so that no verdict overlooks them. Throws InputError.
std::vector<Layer> NestedOnnxLayers(const Message& model);

}  // namespace qverify::internal

#endif  // QVERIFY_CORE_FORMATS_MODEL_ONNX_NESTED_H_
