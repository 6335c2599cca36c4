#include "bench/check.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "reference/reference.h"

namespace qverify::bench::internal {
namespace {

// Leaves one of the repeated stretches. Empty unless they are all the same.
std::optional<Tensor> WithoutRepeats(const Tensor& output, const Repeats& repeats) {
  const std::span<const std::byte> bytes = output.bytes();
  Shape shape = output.shape();
  const int64_t row = std::ssize(bytes) / shape[repeats.axis];
  const int64_t spare_rows = (repeats.count - 1) * repeats.rows;
  const std::byte* const first = bytes.data() + repeats.first_row * row;
  const std::byte* const last = first + spare_rows * row;
  if (!std::equal(first, last, first + repeats.rows * row)) return std::nullopt;
  std::vector<std::byte> kept(bytes.data(), first);
  kept.insert(kept.end(), last, bytes.data() + bytes.size());
  shape[repeats.axis] -= spare_rows;
  return Tensor(output.dtype(), shape, std::move(kept));
}

// Exact, since `repeats` is a power of two.
Tensor ShareOfSum(const Tensor& sum, int64_t repeats) {
  const double share = sum.FloatAt(0) / static_cast<double>(repeats);
  return Tensor::OfFloats(sum.dtype(), {}, {share});
}

}  // namespace

Judgement CheckOutputs(const Workload& workload, const Profile& profile, const Tensors& outputs) {
  Tensors periods;
  for (const auto& [name, output] : outputs) {
    std::optional<Tensor> period = output.rank() == 0 ? ShareOfSum(output, workload.repeats.count)
                                                      : WithoutRepeats(output, workload.repeats);
    if (!period) return {CaseVerdict::kFailed, name + " differs between equal rows of data"};
    periods.emplace(name, *std::move(period));
  }
  const auto expected = reference::Expect(Case(workload.checked()), profile);
  if (const auto* unsupported = std::get_if<reference::Unsupported>(&expected)) {
    return {CaseVerdict::kSkipped, unsupported->why};
  }
  return Judge(std::get<Expectation>(expected), periods);
}

}  // namespace qverify::bench::internal
