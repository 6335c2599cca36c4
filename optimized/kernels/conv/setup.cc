#include "optimized/kernels/conv/setup.h"

#include <utility>

namespace qverify::kernels::internal::conv {

Setup::Setup(const ConvParams& params, const CenteredWeights& weights, Epilogue chosen,
             Target target)
    : geometry(params.geometry),
      epilogue(std::move(chosen)),
      microkernels(MicrokernelsFor(target)),
      movers(MoversFor(target)),
      finisher(FinisherFor(target, epilogue)),
      wide_stages(&WideStagesFor(target)),
      input_bytes(static_cast<int64_t>(Bytes(params.input_dtype))),
      code_bytes(static_cast<int64_t>(Bytes(params.output_dtype))),
      channels_first_input(params.input_layout == ImageLayout::kNchw &&
                           geometry.input_channels > 1),
      channels_first_output(params.output_layout == ImageLayout::kNchw &&
                            geometry.output_channels > 1) {
  const bool are_bytes = input_bytes == 1 && weights.peak <= kLargestRepeatedWeight;
  words = microkernels.has_dot_product && are_bytes ? Words::kQuads : Words::kPairs;

  // A pair holds 16-bit data as signed, and 8-bit data as unsigned.
  const bool stages_signed =
      words == Words::kQuads ? microkernels.has_signed_quads : input_bytes == 2;
  const bool flips = stages_signed != IsSigned(params.input_dtype);
  const int32_t half = 1 << (8 * input_bytes - 1);
  flip = flips ? 0x80 : 0;
  staged_zero_point = params.input_zero_point;
  if (flips) staged_zero_point += stages_signed ? -half : half;
}

}  // namespace qverify::kernels::internal::conv
