// All that Prepare works out, and Run only reads.
#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_PLAN_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/packing.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/conv/staging.h"
#include "optimized/kernels/conv/tiling.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {

struct RowPhase {
  RowProgram program;
  // For each slot, what its sum starts from. With a single pass it is held wrapped to int32.
  std::vector<int64_t> start;
  std::vector<int32_t> wrapped_start;
};

struct Plan {
  // Needs valid parameters.
  Plan(const ConvParams& params, const CenteredWeights& weights, Epilogue chosen, Target target);

  const RowPhase& Phase(int64_t phase) const;

  Routines routines;
  const WideStages* wide_stages;
  DType input_dtype;
  Epilogue epilogue;
  Layer layer;
  // The output of a band is then made in scratch, and transposed into place.
  bool channels_first_output;
  // Otherwise the passes of each panel are added up in int64.
  bool single_pass;
  Blocking blocking;
  BandShape band;
  Staging staging;
  std::map<int64_t, RowPhase> phases;  // Those that have taps.
  RowPhase phase_without_taps;         // Stands for all the others.
};

size_t ScratchBytes(const Plan& plan);

// Needs buffers of the right sizes.
void Run(const Plan& plan, const std::byte* x, std::byte* y, std::span<std::byte> scratch);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_PLAN_H_
