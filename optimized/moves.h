// Calls for the layers of a network that are no case.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "core/model.h"
#include "optimized/kernels/target.h"
#include "optimized/prepared_call.h"

namespace qverify::optimized {

using TensorFunction = std::function<TensorList(const TensorList&)>;

// `copy` takes tensors like `sources`, and each element that it gives is one of theirs or a
// constant. This finds out which, so that a call only copies runs of bytes. Nothing if the one
// output is the one source as it lies in memory.
std::optional<PreparedCall> CopyingCall(const TensorFunction& copy, const TensorList& sources);

// `table` has an entry for each byte.
PreparedCall LookupCall(const Tensor& x, const Tensor& table, kernels::Target target);

// Nothing unless this is the first greatest byte along the innermost axis.
std::optional<PreparedCall> ExtremeCall(const Motion& motion, const Tensor& x, const Tensor& places,
                                        kernels::Target target);

// For anything else. It allocates in each run, and fails if an output's size changes.
PreparedCall UnplannedCall(TensorFunction function, const TensorList& inputs,
                           const TensorList& outputs);

}  // namespace qverify::optimized
