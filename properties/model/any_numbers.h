// Compares two dumped arrays of a tensor whose type qverify lacks, or that the model does not
// state.

#pragma once

#include "core/formats/model/array_file.h"
#include "core/model.h"
#include "core/report/comparison.h"

namespace qverify::model {

// By value, so the two may differ in type. Bare bytes take the type of the other array, and where
// neither has one, the bytes are compared. Throws InputError if an array cannot be the tensor.
Histogram CompareAnyNumbers(const ArrayFile& first, const ArrayFile& second,
                            const ModelTensor& tensor);

}  // namespace qverify::model
