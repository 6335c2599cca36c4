#pragma once

#include <cstddef>
#include <vector>

#include "core/operations.h"
#include "reference/real.h"

namespace qverify::reference {

// Says which entry of the parameters applies to each element of the data.
class ParameterMap {
 public:
  ParameterMap(const Shape& data, const Placement& placement);

  size_t entries() const { return entries_; }
  size_t EntryOf(size_t index) const;
  // The elements that an entry applies to, in order.
  std::vector<size_t> ElementsOf(size_t entry) const;

 private:
  // The data, seen as [outer, extent, inner] around the axis.
  size_t outer_ = 1;
  size_t extent_ = 1;
  size_t inner_ = 1;
  size_t block_size_ = 0;  // 0 unless the parameters are blocked.
  size_t blocks_ = 0;
  size_t entries_ = 1;
};

// A scalar parameter has the same value for every entry.
Real Parameter(const Tensor& parameter, size_t entry);

}  // namespace qverify::reference
