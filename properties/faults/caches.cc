#include "properties/faults/caches.h"

#include <vector>

namespace qverify::faults {
namespace {

// The attributes, types and shapes, and with `has_scales` the scales. Zero points may be left out.
uint64_t KeyOf(CaseData data, bool has_scales) {
  std::erase_if(data.inputs, [](const auto& entry) { return entry.first.ends_with("zero_point"); });
  for (auto& [name, tensor] : data.inputs) {
    if (!has_scales || !name.ends_with("scale"))
      tensor =
          Tensor(tensor.dtype(), tensor.shape(), std::vector<std::byte>(tensor.bytes().size()));
  }
  return Digest(data);
}

}  // namespace

Operation Caches::AsSeen(const Case& input, Bug bug) {
  if (bug != Bug::kKeepsWeights && bug != Bug::kCacheKeyLacksZeroPoints) return input.operation();
  const std::scoped_lock lock(mutex_);
  TransposedConvOp op = std::get<TransposedConvOp>(input.operation());
  const uint64_t key = KeyOf(input.data(), /*has_scales=*/bug == Bug::kCacheKeyLacksZeroPoints);
  // The packed weights have room for one layer.
  if (bug == Bug::kKeepsWeights && !by_key_.contains(key)) by_key_.clear();
  const TransposedConvOp& kept = by_key_.try_emplace(key, op).first->second;
  if (bug == Bug::kKeepsWeights) {
    op.w = kept.w;
    return op;
  }
  op.input_zero_point = kept.input_zero_point;
  op.kernel_zero_point = kept.kernel_zero_point;
  if (op.rescaling) op.rescaling->output_zero_point = kept.rescaling->output_zero_point;
  return op;
}

void Caches::Clear() {
  const std::scoped_lock lock(mutex_);
  by_key_.clear();
}

}  // namespace qverify::faults
