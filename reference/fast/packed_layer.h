// The operands of an operator with weights, laid out so that each output is one dot product.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/operations.h"

namespace qverify::reference {

// The x - zx and w - zw of one output, in the order of RunsOf(). Where there is no input, x - zx is
// 0; or in a transposed convolution, the term may be left out.
struct PackedTerms {
  std::span<const int16_t> x;
  std::span<const int16_t> w;
};

// It refers to the operation.
class PackedLayer {
 public:
  virtual ~PackedLayer() = default;

  virtual size_t Channel(size_t index) const = 0;
  // Valid until the next call.
  virtual PackedTerms At(size_t index) = 0;
};

// Every x - zx and w - zw of the operation must fit int16.
std::unique_ptr<PackedLayer> Packed(const Operation& weighted);

}  // namespace qverify::reference
