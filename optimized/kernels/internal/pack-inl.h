// Saturates vectors of int32 to codes of 8 or 16 bits, a whole vector of codes at a time.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_PACK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_PACK_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_PACK_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_PACK_INL_H_
#endif

#include <array>
#include <limits>

#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
// x86 packs each 128-bit block by itself. One shuffle at the end is cheaper than one for each step.
template <class D, class V>
HWY_INLINE hn::Vec<D> PackInAnyOrder(D d, V a, V b) {
  return hn::ReorderDemote2To(d, a, b);
}

// Likewise. The lower and the upper result together have all lanes of both vectors.
template <bool kUpper, class D, class V>
HWY_INLINE V InterleaveInAnyOrder(D d, V a, V b) {
  return kUpper ? hn::InterleaveUpper(d, a, b) : hn::InterleaveLower(d, a, b);
}

// Block b holds four bytes from each of four vectors k, which belong at word k * blocks + b.
template <class V>
HWY_INLINE V RestoreOrder(V bytes) {
  static constexpr auto kSources = [] {
    constexpr int kBlocks = HWY_MAX_BYTES / 16;
    std::array<int32_t, 4 * kBlocks> sources{};
    for (int word = 0; word < 4 * kBlocks; ++word)
      sources[word] = word % kBlocks * 4 + word / kBlocks;
    return sources;
  }();
  const Int32Tag d;
  const auto words =
      hn::TableLookupLanes(hn::BitCast(d, bytes), hn::SetTableIndices(d, kSources.data()));
  return hn::BitCast(hn::DFromV<V>(), words);
}
#elif HWY_TARGET != HWY_SCALAR
template <class D, class V>
HWY_INLINE hn::Vec<D> PackInAnyOrder(D d, V a, V b) {
  return hn::OrderedDemote2To(d, a, b);
}

template <bool kUpper, class D, class V>
HWY_INLINE V InterleaveInAnyOrder(D d, V a, V b) {
  return kUpper ? hn::InterleaveWholeUpper(d, a, b) : hn::InterleaveWholeLower(d, a, b);
}

template <class V>
HWY_INLINE V RestoreOrder(V bytes) {
  return bytes;
}
#endif

#if HWY_TARGET != HWY_SCALAR
// Bytes for RestoreOrder. With kShifts, `shift` is added first.
template <bool kShifts>
HWY_INLINE auto PackedInAnyOrder(Int32s a, Int32s b, Int32s c, Int32s d, int32_t shift) {
  const hn::Repartition<int16_t, Int32Tag> d16;
  auto low = PackInAnyOrder(d16, a, b);
  auto high = PackInAnyOrder(d16, c, d);
  if constexpr (kShifts) {
    // What has saturated at 16 bits is still beyond 8 afterwards.
    low = hn::SaturatedAdd(low, hn::Set(d16, static_cast<int16_t>(shift)));
    high = hn::SaturatedAdd(high, hn::Set(d16, static_cast<int16_t>(shift)));
  }
  return PackInAnyOrder(hn::Repartition<int8_t, Int32Tag>(), low, high);
}
#endif

// One vector of T, from as many of source(i) as that takes. With kShifts, `shift` is added first;
// it must be a T, and the source within +-2^30.
template <class T, bool kShifts, class Source>
HWY_INLINE auto Packed(const Source& source, size_t i, int32_t shift) {
  const Int32Tag d32;
  [[maybe_unused]] const size_t lanes = hn::Lanes(d32);
  [[maybe_unused]] const auto shifted = [&](size_t at) HWY_ATTR {
    return kShifts ? hn::Add(source(at), hn::Set(d32, shift)) : source(at);
  };
#if HWY_TARGET == HWY_SCALAR
  return hn::DemoteTo(hn::Rebind<T, Int32Tag>(), shifted(i));
#else
  if constexpr (sizeof(T) == 2) {
    return hn::OrderedDemote2To(hn::Repartition<T, Int32Tag>(), shifted(i), shifted(i + lanes));
  } else {
    return RestoreOrder(PackedInAnyOrder<kShifts>(
        source(i), source(i + lanes), source(i + 2 * lanes), source(i + 3 * lanes), shift));
  }
#endif
}

// Writes the codes of `count` elements, rounded up to a whole vector of T. source(i) + shift is the
// vector of codes from element i on, unclamped and less their SignedOffset.
template <class T, bool kShifts, class Source>
HWY_INLINE void StorePacked(const Source& source, int32_t shift, const PackedCodes& output,
                            size_t count, std::byte* y, bool streams = false) {
  using Limits = std::numeric_limits<T>;
  // Not DFromV, which on SVE and RVV forgets that the lanes are capped.
  const hn::CappedTag<T, kGranule / sizeof(T)> d;
  const int32_t offset = SignedOffset(output.dtype);
  const auto lowest = static_cast<T>(output.range.min - offset);
  const auto highest = static_cast<T>(output.range.max - offset);
  const bool is_plain = offset == 0 && lowest == Limits::min() && highest == Limits::max();
  HWY_UNROLL(1)
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto codes = Packed<T, kShifts>(source, i, shift);
    if (HWY_UNLIKELY(!is_plain)) {
      codes = hn::Clamp(codes, hn::Set(d, lowest), hn::Set(d, highest));
      codes = hn::Xor(codes, hn::Set(d, static_cast<T>(-offset)));
    }
    WriteElements(codes, d, y, i, streams);
  }
}

template <class Source>
HWY_INLINE void StoreTileCodes(const Source& source, const PackedCodes& output, const Tile& tile) {
  if (Bytes(output.dtype) == 1) {
    StorePacked<int8_t, false>(source, 0, output, tile.count, tile.y, tile.streams);
  } else {
    StorePacked<int16_t, false>(source, 0, output, tile.count, tile.y, tile.streams);
  }
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
