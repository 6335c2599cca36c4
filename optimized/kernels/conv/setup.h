// What all strategies know of a layer and a target.
#pragma once

#include <cstdint>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/conv2d_transpose.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {

// A dot-product instruction takes int8 weights, but w - zero point can reach 255. That is at most
// three int8 values, 127 + 127 + 1, so such a weight is applied in as many steps.
inline constexpr int32_t kLargestRepeatedWeight = 255;

struct Setup {
  // Needs valid parameters.
  Setup(const ConvParams& params, const CenteredWeights& weights, Epilogue chosen, Target target);

  int64_t lanes() const { return microkernels.lanes; }
  // Whether sums are added up in 64 bits. If not, a partial sum may wrap, which is harmless: the
  // total fits int32.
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
  // 0x80 or 0. XORing the top byte with 0x80 turns signed data into unsigned or back, to suit the
  // instruction.
  // It moves every value by half its range, and the zero point moves along.
  uint8_t flip;
  int32_t staged_zero_point;
};

}  // namespace qverify::kernels::internal::conv
