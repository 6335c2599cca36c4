// From the peaks of blocks of small floats to their scales.
#pragma once

#include <cstddef>
#include <span>

#include "optimized/kernels/floats/stages.h"
#include "optimized/kernels/quantize_blocks.h"

namespace qverify::kernels::internal {

// How the elements become codes, given their block's factor.
Conversion ConversionOf(const BlockQuantizeSpec& spec, const MxArithmetic& arithmetic);
Conversion ConversionOf(const BlockQuantizeSpec& spec, const Nvfp4Arithmetic& arithmetic);

// Gives each block the code of its scale, and its factor. A peak is a magnitude, or a NaN.
void ScaleBlocks(const BlockQuantizeSpec& spec, const MxArithmetic& arithmetic,
                 std::span<const float> peaks, std::byte* codes, float* factors);
void ScaleBlocks(const BlockQuantizeSpec& spec, const Nvfp4Arithmetic& arithmetic,
                 std::span<const float> peaks, std::byte* codes, float* factors);

}  // namespace qverify::kernels::internal
