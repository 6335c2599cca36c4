// Visits the terms of a band of a transposed convolution, by adding each input pixel's copy of the
// kernel where it lands. reference/operators/conv2d_transpose.h has the formula.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/operations.h"
#include "reference/fast/conv_band.h"

namespace qverify::reference {

// What one input pixel adds through one tap to one output element: the products of these pairs.
struct Contribution {
  size_t output;                     // Its index within the band.
  std::span<const int32_t> data;     // For each input channel of the group.
  std::span<const int32_t> weights;  // Likewise.
};

// The data and the weights that reach a band, less their zero points.
class Operands {
 public:
  Operands(const TransposedConvOp& op, const Band& band);

  // Calls `add` for every contribution to the band, by ascending (kh, kw).
  void Scatter(const std::function<void(const Contribution&)>& add) const;

 private:
  void ScatterPixel(size_t pixel, size_t tap, size_t landing,
                    const std::function<void(const Contribution&)>& add) const;

  const TransposedConvOp& op_;
  Band band_;
  int64_t inputs_;   // Of one group.
  int64_t outputs_;  // Of one group.
  Positions rows_;   // Of the input.
  Positions columns_;
  Positions groups_;
  std::vector<int32_t> data_;     // NHWC.
  std::vector<int32_t> weights_;  // By output channel, tap and input channel.
};

// The exact sums of a band, without bias.
std::vector<int64_t> Accumulators(const TransposedConvOp& op, const Band& band);

// The elements of `tensor`, whose axes are named by `layout`, in the row-major order of `wanted`.
std::vector<int32_t> Reordered(const Tensor& tensor, std::string_view layout,
                               std::string_view wanted);

}  // namespace qverify::reference
