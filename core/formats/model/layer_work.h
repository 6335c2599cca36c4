// How much a layer computes, by the name that its format gives to its kind.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/model.h"

namespace qverify::internal {

// Whether each output element is a copy of an input element, or of a constant, or the place of one.
bool OnlyMovesData(std::string_view kind);

// `inputs` are all of the node's, in the file's order and with the constants. The dump is asked
// only for shapes that the file leaves open. Absent if a shape stays unknown.
std::optional<double> MultiplyAdds(std::string_view kind, const std::vector<ModelTensor>& inputs,
                                   const std::vector<ModelTensor>& outputs,
                                   const DumpedTensors& dumped);

// Clears `computes` for the layers whose operands are only shapes and constants.
void MarkShapeArithmetic(std::vector<Layer>& layers);

}  // namespace qverify::internal
