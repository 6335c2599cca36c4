#include "optimized/kernels/conv/setup.h"

#include <utility>

namespace qverify::kernels::internal::conv {
namespace {

bool IsPointwise(const ConvAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 &&
         axis.pad_begin + axis.pad_end + axis.output_padding == 0;
}

// A pointwise layer treats all pixels alike, so they may as well be one long row.
ConvGeometry Flattened(const ConvParams& params) {
  ConvGeometry geometry = params.geometry;
  if (!IsPointwise(geometry.height) || !IsPointwise(geometry.width)) return geometry;
  geometry.width.input *= std::exchange(geometry.height.input, 1);
  if (params.input_layout == ImageLayout::kNhwc && params.output_layout == ImageLayout::kNhwc)
    geometry.width.input *= std::exchange(geometry.batch, 1);
  return geometry;
}

}  // namespace

Setup::Setup(const ConvParams& params, Direction direction, const CenteredWeights& weights,
             Epilogue chosen, Target target)
    : geometry(Flattened(params)),
      direction(direction),
      epilogue(std::move(chosen)),
      microkernels(MicrokernelsFor(target)),
      movers(MoversFor(target)),
      finishers(FinishersFor(target, epilogue)),
      placers(PlacersFor(target, epilogue)),
      wide_stages(&WideStagesFor(target)),
      input_dtype(params.input_dtype),
      input_zero_point(params.input_zero_point),
      fits_quads(Bytes(input_dtype) == 1 && weights.peak <= kLargestRepeatedWeight),
      input_bytes(static_cast<int64_t>(Bytes(input_dtype))),
      code_bytes(static_cast<int64_t>(Bytes(params.output_dtype))),
      channels_first_input(params.input_layout == ImageLayout::kNchw &&
                           geometry.input_channels > 1),
      channels_first_output(params.output_layout == ImageLayout::kNchw &&
                            geometry.output_channels > 1) {
  StageAs(microkernels.has_dot_product && fits_quads ? Words::kQuads : Words::kPairs);
}

Placer Setup::PlacerFor(Words of_panel, LaneUse use, int64_t filters) const {
  if (of_panel != Words::kQuads) return nullptr;
  if (use == LaneUse::kDepthwise) return placers.depthwise;
  if (use == LaneUse::kLoneBlock && filters == kMaxFilters) return placers.lone_block;
  return use == LaneUse::kChannels ? placers.channels.at(filters - 1) : nullptr;
}

void Setup::StageAs(Words chosen) {
  words = chosen;
  // A pair holds 16-bit data as signed, and 8-bit data as unsigned.
  const bool stages_signed =
      words == Words::kQuads ? microkernels.has_signed_quads : input_bytes == 2;
  const bool flips = stages_signed != IsSigned(input_dtype);
  const int32_t half = 1 << (8 * input_bytes - 1);
  flip = flips ? 0x80 : 0;
  staged_zero_point = input_zero_point;
  if (flips) staged_zero_point += stages_signed ? -half : half;
}

}  // namespace qverify::kernels::internal::conv
