// Images of another size, by bilinear weights or from the nearest pixel.
#pragma once

#include <cstdint>

#include "optimized/kernels/codes_layer.h"
#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels {

struct ResizeGeometry {
  struct Axis {
    int64_t input = 1;
    int64_t output = 1;
  };

  int64_t batch = 1;
  int64_t channels = 1;
  Axis height;
  Axis width;
  ImageLayout layout = ImageLayout::kNhwc;
  bool is_bilinear = true;
  bool aligns_corners = false;
  bool has_half_pixels = false;
};

// The output must be quantized as the input is. Exact positions are declined.
Result<CodesLayer> PrepareResize(const CodesParams& params, const ResizeGeometry& geometry,
                                 const ResizeArithmetic& arithmetic,
                                 Target target = Target::Best());

}  // namespace qverify::kernels
