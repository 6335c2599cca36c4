#include "bench/suite.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace qverify::bench::internal {

Tensor WithRows(const Tensor& tensor, size_t axis, int64_t rows) {
  Shape shape = tensor.shape();
  shape[axis] = rows;
  const std::span<const std::byte> period = tensor.bytes();
  std::vector<std::byte> bytes(ElementCount(shape) * Bytes(tensor.dtype()));
  for (size_t done = 0; done < bytes.size(); done += period.size()) {
    std::copy_n(period.data(), std::min(period.size(), bytes.size() - done), &bytes[done]);
  }
  return {tensor.dtype(), shape, std::move(bytes)};
}

const std::vector<Workload>& Suite() {
  static const std::vector<Workload> suite = [] {
    std::vector<Workload> all;
    for (const auto part :
         {LayerWorkloads, NetworkLayerWorkloads, ElementwiseWorkloads, LightLayerWorkloads})
      std::ranges::move(part(), std::back_inserter(all));
    return all;
  }();
  return suite;
}

}  // namespace qverify::bench::internal
