#include "optimized/kernels/layers/plan.h"

#include <cmath>

#include "optimized/kernels/internal/arguments.h"

namespace qverify::kernels {
namespace {

constexpr size_t kLineBytes = 64;

}  // namespace

size_t CodesLayer::scratch_bytes() const {
  return plan_->scratch_bytes == 0 ? 0 : plan_->scratch_bytes + kLineBytes;
}

Status CodesLayer::Run(ConstView x, MutableView y, std::span<std::byte> scratch,
                       Threads* threads) const {
  const Plan& plan = *plan_;
  if (!x.Holds(plan.input, plan.inputs))
    return Status::Invalid("x does not have the prepared type and size");
  if (!y.Holds(plan.output, plan.outputs))
    return Status::Invalid("y does not have the prepared type and size");
  if (scratch.size() / internal::CountOf(threads) < scratch_bytes())
    return Status::Invalid("the scratch is too small");
  if (plan.outputs == 0) return {};
  internal::ShareUnits(plan.units, std::max(plan.inputs, plan.outputs), threads,
                       [&](size_t worker, size_t begin, size_t end) {
                         size_t room = scratch_bytes();
                         void* own = scratch.data() + worker * room;
                         auto* const aligned =
                             static_cast<std::byte*>(std::align(kLineBytes, 1, own, room));
                         plan.run({x.bytes.data(), y.bytes.data(), aligned, begin, end});
                       });
  return {};
}

namespace internal {

Status CheckQuantization(const Quantization& codes) {
  if (IsFloat(codes.dtype)) return Status::Invalid("codes must have an integer type");
  if (!RangeOf(codes.dtype).Contains(codes.zero_point))
    return Status::Invalid("a zero point is outside its type");
  if (!std::isfinite(codes.scale)) return Status::Invalid("scales must be finite");
  if (codes.scale <= 0) return Status::Unsupported("a scale must be positive");
  return Bytes(codes.dtype) == 1 ? Status()
                                 : Status::Unsupported("this kernel takes codes of at most 8 bits");
}

Status CheckParams(const CodesParams& params) {
  return FirstFailure({CheckCodes(params.output.dtype, params.output_range),
                       CheckQuantization(params.input), CheckQuantization(params.output)});
}

std::optional<size_t> ElementsOf(std::span<const int64_t> shape) {
  constexpr int64_t kMost = int64_t{1} << 40;
  int64_t elements = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || extent > kMost / std::max<int64_t>(elements, 1)) return std::nullopt;
    elements *= extent;
  }
  return elements;
}

}  // namespace internal
}  // namespace qverify::kernels
