// The transposed convolution. Each input pixel adds a copy of the kernel to the output:
//
//   y[n, g*O + o, ih*stride_h + kh*dilation_h - top, iw*stride_w + kw*dilation_w - left]
//       += (x[n, i, ih, iw] - zx) * (w[i, o, kh, kw] - zw)        for each i of group g
//
// O is the number of output channels of one group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/operations.h"
#include "reference/operators/contraction.h"

namespace qverify::reference {

class TransposedConvolution : public Contraction {
 public:
  explicit TransposedConvolution(const TransposedConvOp& op) : Contraction(op), op_(op) {}

  size_t ChannelOf(size_t index) const override;
  // By ascending (kh, kw).
  std::vector<Tap> TapsOf(size_t index) const override;

 private:
  const TransposedConvOp& op_;
};

}  // namespace qverify::reference
