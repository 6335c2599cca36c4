// Copies the input of a band into the one form that the microkernel reads: unsigned bytes in the
// order [plane][image][row][column][channel], with the zero point wherever the image has ended.
// 16-bit data has a plane of low bytes and one of high bytes. For lanewise panels, each byte is
// then expanded to a quad.
#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_STAGING_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_STAGING_H_

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/conv/tiling.h"

namespace qverify::kernels::internal::conv {

struct Staging {
  Staging(const ConvParams& params, const Layer& layer, const Blocking& blocking,
          const BandShape& band);

  // The sizes of the two buffers. A last quad or vector may reach past the data, where its weights
  // are 0, so they have room for that.
  size_t bytes() const;
  size_t expanded_bytes() const;

  Window rows;
  Window columns;
  int64_t block_positions;
  int64_t channels;
  int64_t planes;
  int64_t row_bytes;
  int64_t image_bytes;
  int64_t plane_bytes;
  int64_t expansion;    // 4 for lanewise panels, and otherwise 1.
  bool channels_first;  // In the source.
  uint8_t flip;         // Of the top byte. It adds 128 or 32768 to signed data.
  int32_t zero_point;   // With the same added.
};

void StageBand(const Layer& layer, const Staging& staging, const Routines& routines,
               const Band& band, const std::byte* x, uint8_t* staged, uint8_t* expanded);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_STAGING_H_
