// The layers that sum up a group of codes.
#pragma once

#include <cstdint>
#include <span>

#include "optimized/kernels/codes_layer.h"
#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels {

// The kernel of each axis is the window, which has no dilation and is never all padding.
struct PoolGeometry {
  int64_t batch = 1;
  int64_t channels = 1;
  ConvAxis height;
  ConvAxis width;
  ImageLayout layout = ImageLayout::kNhwc;
};

// The output must be quantized as the input is.
Result<CodesLayer> PrepareMaxPool(const CodesParams& params, const PoolGeometry& geometry,
                                  Target target = Target::Best());

// These two decline the forms kExact, kFloatAnyOrder and kRequantizedCodes, kFixedPointSingle
// unless its ties go up, and groups of more than 2^23 codes.
Result<CodesLayer> PrepareAveragePool(const CodesParams& params, const PoolGeometry& geometry,
                                      bool counts_padding, const MeanArithmetic& arithmetic,
                                      Target target = Target::Best());
// `kept` is `shape`, with 1 along each axis that is averaged.
Result<CodesLayer> PrepareMean(const CodesParams& params, std::span<const int64_t> shape,
                               std::span<const int64_t> kept, const MeanArithmetic& arithmetic,
                               Target target = Target::Best());

}  // namespace qverify::kernels
