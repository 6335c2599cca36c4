// Compares the tensors of two runs of one model.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/model/dump.h"
#include "core/model.h"
#include "core/report/comparison.h"
#include "core/report/report.h"
#include "properties/model/run.h"

namespace qverify::model {

struct TensorComparison {
  Distance distance;                  // From the first dump to the second.
  std::vector<std::string> faults;    // Of the dumps. They were put right before the comparison.
  std::optional<bool> labels_differ;  // If it is one row of scores.
};

// Absent unless both dumps have the tensor. Throws InputError.
std::optional<TensorComparison> CompareTensor(const Dump& first, const Dump& second,
                                              const ModelTensor& tensor);

// Whether the runs had different inputs, so that nothing can be learned from comparing them. If so,
// that is added to the report's bad dumps. Throws InputError.
bool InputsDiffer(const DumpedRun& first, const DumpedRun& second, Report& report);

// Says in the verdict's line whether the model's outputs agree. No report passes unless they were
// all compared. Throws InputError.
OutputChanges CompareOutputs(const DumpedRun& first, const DumpedRun& second, Report& report);

}  // namespace qverify::model
