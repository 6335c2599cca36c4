#include "bench/suite.h"

#include <cstddef>
#include <utility>

namespace qverify::bench::internal {
namespace {

Tensor RepeatRows(const Tensor& matrix, int64_t repeats) {
  std::vector<std::byte> bytes;
  bytes.reserve(matrix.bytes().size() * static_cast<size_t>(repeats));
  for (int64_t i = 0; i < repeats; ++i) {
    bytes.insert(bytes.end(), matrix.bytes().begin(), matrix.bytes().end());
  }
  return {matrix.dtype(), {matrix.shape()[0] * repeats, matrix.shape()[1]}, std::move(bytes)};
}

}  // namespace

Case Workload::MakeCase() const {
  CaseData data = period();
  for (auto& [input_name, input] : data.inputs) {
    if (input.rank() == 2) input = RepeatRows(input, repeats);
  }
  return Case(std::move(data));
}

const std::vector<Workload>& Suite() {
  static const std::vector<Workload> suite = [] {
    std::vector<Workload> all = LayerWorkloads();
    for (Workload& workload : ElementwiseWorkloads()) all.push_back(std::move(workload));
    return all;
  }();
  return suite;
}

}  // namespace qverify::bench::internal
