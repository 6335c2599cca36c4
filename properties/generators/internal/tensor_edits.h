// Tensors made from the elements of others, bit for bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/tensor.h"

namespace qverify::generators {

// begin, begin + 1, ..., end - 1.
std::vector<int64_t> Sequence(int64_t begin, int64_t end);

// The slices of `tensor` at those `positions` along an axis, in their order.
Tensor Gathered(const Tensor& tensor, size_t axis, const std::vector<int64_t>& positions);

// Reorders the axes, which `from` and `to` name by one letter each.
Tensor Transposed(const Tensor& tensor, std::string_view from, std::string_view to);

// One element, as a scalar. A scalar gives itself for every index.
Tensor ElementOf(const Tensor& tensor, size_t index);

// The same shape, with element `donors[i]` in place i.
Tensor Taken(const Tensor& tensor, const std::vector<size_t>& donors);

}  // namespace qverify::generators
