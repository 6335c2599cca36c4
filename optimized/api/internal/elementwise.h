// The elementwise operators in terms of a scheme. Parameters must suit the scheme and the shape.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "optimized/api/device.h"
#include "optimized/api/observer.h"
#include "optimized/api/scheme.h"

namespace qverify::api::internal {

Result<Tensor> QuantizeCodes(const Tensor& x, const Scheme& scheme, const QParams& params,
                             const Device& device);

// Whether QuantizeCodes() leaves each element unclamped.
Result<std::vector<bool>> Unclamped(const Tensor& x, const Scheme& scheme, const QParams& params,
                                    const Device& device);

Result<Tensor> DequantizeCodes(const Tensor& codes, const Scheme& scheme, const QParams& params,
                               DType output, const Device& device);

// For an affine or symmetric scheme. Each range is first widened to hold 0.
Result<QParams> ParamsOfRanges(std::span<const Range> ranges, const Scheme& scheme,
                               const Device& device);

// Binary and ternary schemes, which no profile describes. Magnitudes count for at most `peak`.
QParams SignParams(const Tensor& x, Mode mode, float peak);
Tensor SignCodes(const Tensor& x, Mode mode, float threshold);

}  // namespace qverify::api::internal
