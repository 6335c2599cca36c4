// What all strategies know of a layer and a target.
#pragma once

#include <cstdint>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/conv_layer.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal::conv {

// A dot-product instruction takes int8 weights, but w - zero point can reach 255. That is at most
// three int8 values, 127 + 127 + 1, so such a weight is applied in as many steps.
inline constexpr int32_t kLargestRepeatedWeight = 255;

struct Setup {
  // Needs valid parameters.
  Setup(const ConvParams& params, Direction direction, const CenteredWeights& weights,
        Epilogue chosen, Target target);

  // Sets `words`, and what follows from it.
  void StageAs(Words chosen);

  int64_t lanes() const { return microkernels.lanes; }
  // Whether sums are added up in 64 bits. If not, a partial sum may wrap, which is harmless: the
  // total fits int32.
  bool has_wide_sums() const { return epilogue.finish >= Finish::kWideFloat64; }

  // Null if such a panel needs a strip.
  Placer PlacerFor(Words of_panel, LaneUse use, int64_t filters) const;

  // Of a panel with so many outputs: the filters that Finishers::pair takes.
  int64_t FiltersPlacedAtOnce(int64_t elements) const {
    return finishers.pair == nullptr ? 0 : elements / (2 * lanes()) * 2;
  }

  ConvGeometry geometry;
  Direction direction;
  Epilogue epilogue;
  Microkernels microkernels;
  Movers movers;
  Finishers finishers;
  Placers placers;
  const WideStages* wide_stages;

  DType input_dtype;
  int32_t input_zero_point;
  bool fits_quads;  // Whether the data and the weights could be multiplied as bytes.
  Words words{};
  int64_t input_bytes;  // Of an element.
  int64_t code_bytes;
  bool channels_first_input;
  bool channels_first_output;
  // 0x80 or 0. XORing the top byte with 0x80 turns signed data into unsigned or back, to suit the
  // instruction. It moves every value by half its range, and the zero point moves along.
  uint8_t flip = 0;
  int32_t staged_zero_point = 0;
};

}  // namespace qverify::kernels::internal::conv
