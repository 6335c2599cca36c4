// What all strategies know of a layer and a target.
#pragma once

#include <cstdint>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/conv2d_transpose.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {

// A weight of this size or less is a sum of at most three int8 values, so repeating its step is
// enough.
inline constexpr int32_t kLargestRepeatedWeight = 255;

struct Setup {
  // Needs valid parameters.
  Setup(const ConvParams& params, const CenteredWeights& weights, Epilogue chosen, Target target);

  int64_t lanes() const { return microkernels.lanes; }
  // Otherwise a sum may wrap around, since it ends up within int32.
  bool has_wide_sums() const { return epilogue.finish == Finish::kGeneral; }

  ConvGeometry geometry;
  Epilogue epilogue;
  Microkernels microkernels;
  Movers movers;
  Finisher finisher;
  const WideStages* wide_stages;

  Words words;
  int64_t input_bytes;  // Of an element.
  int64_t code_bytes;
  bool channels_first_input;
  bool channels_first_output;
  // Staging XORs the top byte of the data with this, to make it the type that a word holds.
  uint8_t flip;
  int32_t staged_zero_point;
};

}  // namespace qverify::kernels::internal::conv
