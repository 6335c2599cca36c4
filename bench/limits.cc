#include "bench/limits.h"

#include <algorithm>
#include <array>
#include <utility>

#include "optimized/kernels/conv2d_transpose.h"
#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/walk.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/limits.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::bench::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<int32_t> kSums;
using Sums = hn::Vec<decltype(kSums)>;

// Each sum is its own operand, so no product can be moved out of the loop.
template <bool kQuads>
HWY_INLINE Sums Step(Sums sums, Sums weights) {
#if HWY_TARGET == HWY_SCALAR
  return hn::MulAdd(sums, weights, sums);
#else
  if constexpr (kQuads) {
    return hn::SumOfMulQuadAccumulate(kSums, hn::BitCast(hn::ScalableTag<uint8_t>(), sums),
                                      hn::BitCast(hn::ScalableTag<int8_t>(), weights), sums);
  } else {
    const hn::ScalableTag<int16_t> d;
    return hn::Add(sums,
                   hn::WidenMulPairwiseAdd(kSums, hn::BitCast(d, sums), hn::BitCast(d, weights)));
  }
#endif
}

template <bool kQuads, class... Chain>
HWY_INLINE int32_t RunChains(int64_t products, Sums weights, Chain... sums) {
  const size_t lane_products = HWY_TARGET == HWY_SCALAR ? 1 : (kQuads ? 4 : 2);
  const auto step = static_cast<int64_t>(sizeof...(sums) * hn::Lanes(kSums) * lane_products);
  for (int64_t done = 0; done < products; done += step) ((sums = Step<kQuads>(sums, weights)), ...);
  return (hn::ReduceMax(kSums, sums) ^ ...);
}

// Twelve chains keep two multipliers busy at a latency of up to six cycles.
int32_t Multiply(int64_t products, bool quads, int32_t seed) {
  return [&]<int... kChain>(std::integer_sequence<int, kChain...>) HWY_ATTR {
    const Sums weights = hn::Set(kSums, seed);
    return quads ? RunChains<true>(products, weights, hn::Iota(kSums, seed + kChain)...)
                 : RunChains<false>(products, weights, hn::Iota(kSums, seed + kChain)...);
  }(std::make_integer_sequence<int, 12>());
}

// Each step reads kIn vectors from each input, and writes kOut.
template <size_t kInputs, size_t kIn, size_t kOut>
void MoveAs(const optimized::Buffers& buffers, bool streams) {
  const hn::CappedTag<uint8_t, 64> d;
  const size_t lanes = hn::Lanes(d);
  std::array<const uint8_t*, kInputs> inputs{};
  for (size_t k = 0; k < kInputs; ++k) {
    inputs[k] = reinterpret_cast<const uint8_t*>(buffers.inputs[k].bytes.data());
  }
  std::byte* const out = buffers.outputs[0].bytes.data();
  const size_t elements = buffers.inputs[0].size();
  for (size_t i = 0; i < elements; i += lanes) {
    auto mixed = hn::Set(d, 1);
    HWY_UNROLL(8)
    for (size_t k = 0; k < kInputs * kIn; ++k) {
      mixed = hn::Xor(mixed, hn::LoadU(d, inputs[k / kIn] + i * kIn + k % kIn * lanes));
    }
    HWY_UNROLL(4)
    for (size_t k = 0; k < kOut; ++k)
      kernels::internal::HWY_NAMESPACE::WriteElements(mixed, d, out, i * kOut + k * lanes, streams);
  }
}

template <size_t kIn>
void MoveFrom(const optimized::Buffers& buffers, bool streams) {
  const size_t out = Bytes(buffers.outputs[0].dtype);
  if (out == 1) return MoveAs<1, kIn, 1>(buffers, streams);
  if (out == 2) return MoveAs<1, kIn, 2>(buffers, streams);
  MoveAs<1, kIn, 4>(buffers, streams);
}

void Move(const optimized::Buffers& buffers, bool streams) {
  const size_t in = Bytes(buffers.inputs[0].dtype);
  if (buffers.inputs.size() == 2) return MoveAs<2, 4, 4>(buffers, streams);
  if (in == 1) return MoveFrom<1>(buffers, streams);
  if (in == 2) return MoveFrom<2>(buffers, streams);
  MoveFrom<4>(buffers, streams);
}

}  // namespace
}  // namespace qverify::bench::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::bench::internal {

HWY_EXPORT(Multiply);
HWY_EXPORT(Move);

Contender DotProductPeak(int64_t products, kernels::Target target) {
  const bool quads = kernels::Conv2dTranspose::HasDotProduct(target);
  return Local([multiply = QVERIFY_FOR_TARGET(Multiply, target), products, quads] {
    static volatile int32_t result = 1;  // Keeps the compiler from dropping the work.
    result = multiply(products, quads, result);
  });
}

Contender MemoryBound(const optimized::Buffers& buffers, kernels::Target target) {
  kernels::internal::Operands operands = {buffers.inputs.back(), buffers.outputs.front()};
  if (buffers.inputs.size() == 2) operands.gradients = buffers.inputs.front();
  return Local([move = QVERIFY_FOR_TARGET(Move, target), buffers, streams = operands.AreLarge()] {
    move(buffers, streams);
  });
}

}  // namespace qverify::bench::internal
#endif  // HWY_ONCE
