// What a CodesLayer runs, and the checks of its parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>

#include "optimized/kernels/codes_layer.h"
#include "optimized/kernels/internal/share.h"

namespace qverify::kernels {
namespace internal {

// The units from `begin` up to `end`, of whole tensors x and y.
struct LayerPart {
  const std::byte* x = nullptr;
  std::byte* y = nullptr;
  std::byte* scratch = nullptr;  // On a cache line.
  size_t begin = 0;
  size_t end = 0;
};

}  // namespace internal

struct CodesLayer::Plan {
  DType input{};
  DType output{};
  size_t inputs = 0;  // In elements, as is the next.
  size_t outputs = 0;
  size_t units = 0;  // The parts of the output that can be computed by themselves.
  size_t scratch_bytes = 0;
  std::function<void(const internal::LayerPart&)> run;
};

namespace internal {

inline CodesLayer LayerOf(CodesLayer::Plan plan) {
  return CodesLayer(std::make_shared<CodesLayer::Plan>(std::move(plan)));
}

Status CheckQuantization(const Quantization& codes);
Status CheckParams(const CodesParams& params);

// The product of the extents, unless one is negative or that is above 2^40.
std::optional<size_t> ElementsOf(std::span<const int64_t> shape);
inline std::optional<size_t> ElementsOf(std::initializer_list<int64_t> shape) {
  return ElementsOf(std::span(shape));
}
inline constexpr Status kBadShape = Status::Invalid("a tensor must have from 0 to 2^40 elements");
inline constexpr Status kFormNotOffered =
    Status::Unsupported("the kernels do not offer this form of the arithmetic");
inline constexpr Status kMustKeepQuantization =
    Status::Unsupported("the output must have the type, scale and zero point of the input");

// XORing a code with this makes it unsigned, and greater by as much.
constexpr uint8_t FlipOf(DType dtype) { return IsSigned(dtype) ? 0x80 : 0; }

inline int32_t CodeOf(std::byte stored, uint8_t flip) {
  return (std::to_integer<uint8_t>(stored) ^ flip) - flip;
}

// Calls action(worker, begin, end) for parts of the units. A thread is worth waking only for some
// tens of thousands of elements.
template <class Action>
void ShareUnits(size_t units, size_t elements, Threads* threads, const Action& action) {
  constexpr size_t kElementsOfAJob = size_t{1} << 14;
  const size_t wanted =
      CountOf(threads) == 1 ? 1 : std::min(elements / kElementsOfAJob, 4 * CountOf(threads));
  const size_t count = std::min(std::max<size_t>(wanted, 1), units);
  Share(threads, count, JobOrder::kByShares, [&](size_t worker, Jobs& jobs) {
    while (const std::optional<size_t> job = jobs.Take())
      action(worker, *job * units / count, (*job + 1) * units / count);
  });
}

}  // namespace internal
}  // namespace qverify::kernels
