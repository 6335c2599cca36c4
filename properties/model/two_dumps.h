// Compares the tensors of two runs of one model.

#ifndef QVERIFY_PROPERTIES_MODEL_TWO_DUMPS_H_
#define QVERIFY_PROPERTIES_MODEL_TWO_DUMPS_H_

#include <optional>
#include <string>
#include <vector>

#include "core/comparison.h"
#include "core/formats/model/dump.h"
#include "core/model.h"

namespace qverify::model {

struct TensorComparison {
  Histogram differences;            // From the first dump to the second.
  std::vector<std::string> faults;  // Of the dumps. They were put right before the comparison.
};

// Absent unless both dumps have the tensor, in a type that can be read. Throws InputError.
std::optional<TensorComparison> CompareTensor(const Dump& first, const Dump& second,
                                              const ModelTensor& tensor);

}  // namespace qverify::model

#endif  // QVERIFY_PROPERTIES_MODEL_TWO_DUMPS_H_
