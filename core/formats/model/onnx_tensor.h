#pragma once

#include <filesystem>

#include "core/formats/model/protobuf.h"
#include "core/tensor.h"

namespace qverify::internal {

// External data must lie in the folder of `model`. Throws InputError, or NotCovered for a type that
// qverify lacks.
Tensor ReadOnnxTensor(const Message& tensor, const std::filesystem::path& model);

}  // namespace qverify::internal
