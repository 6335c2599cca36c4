// All that a run of a Blocking needs: the bands, and the weights packed into panels.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "optimized/kernels/conv/band.h"
#include "optimized/kernels/conv/blocks.h"
#include "optimized/kernels/conv/panel.h"
#include "optimized/kernels/conv/staging.h"

namespace qverify::kernels::internal::conv {

struct BlockPlan {
  BlockPlan(const Setup& setup, const CenteredWeights& weights, Blocking chosen);

  // The panels for the output rows of that phase: one for each span of the blocking.
  const std::vector<Panel>& PanelsOf(int64_t row_phase) const;

  const Setup& setup;
  Layer layer;
  Blocking blocking;
  int64_t weight_bytes;  // An estimate.
  bool prefetches;       // The output.
  Bands bands;
  Staging staging;
  Epilogue epilogue;
  std::map<int64_t, std::vector<Panel>> phases;  // By row phase.
  std::vector<Panel> phase_without_taps;         // For rows that get only the bias.
};

}  // namespace qverify::kernels::internal::conv
