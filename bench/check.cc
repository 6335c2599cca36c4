#include "bench/check.h"

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "reference/reference.h"

namespace qverify::bench::internal {
namespace {

// Empty unless `output` is one matrix over and over.
std::optional<Tensor> OnePeriod(const Tensor& output, int64_t repeats) {
  const std::span<const std::byte> bytes = output.bytes();
  const size_t period = bytes.size() / static_cast<size_t>(repeats);
  if (std::memcmp(bytes.data(), bytes.data() + period, bytes.size() - period) != 0) {
    return std::nullopt;
  }
  Shape shape = output.shape();
  shape[0] /= repeats;
  return Tensor(output.dtype(), shape, {bytes.data(), bytes.data() + period});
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
    std::optional<Tensor> period = output.rank() == 0 ? ShareOfSum(output, workload.repeats)
                                                      : OnePeriod(output, workload.repeats);
    if (!period) return {CaseVerdict::kFailed, name + " differs between equal rows of data"};
    periods.emplace(name, *std::move(period));
  }
  const auto expected = reference::Expect(Case(workload.period()), profile);
  if (const auto* unsupported = std::get_if<reference::Unsupported>(&expected)) {
    return {CaseVerdict::kSkipped, unsupported->why};
  }
  return Judge(std::get<Expectation>(expected), periods);
}

}  // namespace qverify::bench::internal
