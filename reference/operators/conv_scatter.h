// The definition of the transposed convolution: each input pixel scatters a copy of the kernel.
//
//   y[n, g*O + o, ih*stride_h + kh*dilation_h - top, iw*stride_w + kw*dilation_w - left]
//       += (x[n, i, ih, iw] - zx) * (w[i, o, kh, kw] - zw)        for each i of group g
#ifndef QVERIFY_REFERENCE_OPERATORS_CONV_SCATTER_H_
#define QVERIFY_REFERENCE_OPERATORS_CONV_SCATTER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/operations.h"

namespace qverify::reference {

// What one input pixel adds through one tap to one output element: the products of these pairs.
struct Contribution {
  size_t output;  // Its index in the output's layout.
  size_t channel;
  std::span<const int32_t> data;     // Less the zero point, for each input channel of the group.
  std::span<const int32_t> weights;  // Likewise.
};

// Calls `add` for every contribution, by ascending (kh, kw).
void Scatter(const ConvOp& op, const std::function<void(const Contribution&)>& add);

// The elements of `tensor`, whose axes are named by `layout`, in the row-major order of `wanted`.
std::vector<int32_t> Reordered(const Tensor& tensor, std::string_view layout,
                               std::string_view wanted);

// Where input position `i` lands through tap `k`, or -1 if the padding crops it.
int64_t Landing(const ConvExtent& extent, int64_t i, int64_t k);

size_t OutputElements(const ConvOp& op);
size_t OutputChannelOf(const ConvOp& op, size_t output);
// Where an output element would be if the layout were NHWC.
size_t ChannelsLastIndexOf(const ConvOp& op, size_t output);

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_OPERATORS_CONV_SCATTER_H_
