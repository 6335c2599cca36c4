#include "optimized/kernels/internal/fused_stages.h"

#include <bit>
#include <cmath>
#include <limits>

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/fused_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

constexpr Float32Tag kFloats;
constexpr Int32Tag kInts;

// Unsigned codes are handled as signed ones that are less by this, which flips their top bit.
int32_t SignedOffset(DType dtype) { return IsSigned(dtype) ? 0 : 1 << (8 * Bytes(dtype) - 1); }

// One whole vector of T, saturated, from as many vectors of `source` as that takes.
template <class T, class Source>
HWY_INLINE auto Packed(const Source& source, size_t i) {
#if HWY_TARGET == HWY_SCALAR
  return hn::DemoteTo(hn::Rebind<T, Int32Tag>(), source.At(i));
#else
  const hn::Repartition<T, Int32Tag> d;
  if constexpr (sizeof(T) == 2) {
    return hn::OrderedDemote2To(d, source.At(i), source.At(i + hn::Lanes(kInts)));
  } else {
    return hn::OrderedDemote2To(d, Packed<int16_t>(source, i),
                                Packed<int16_t>(source, i + 2 * hn::Lanes(kInts)));
  }
#endif
}

// source.At(i) gives the codes from element i on, unclamped and less their SignedOffset.
template <class T, class Source>
HWY_INLINE void StorePackedAs(const Source& source, const PackedCodes& output, const Tile& tile) {
  const hn::DFromV<decltype(Packed<T>(source, 0))> d;
  const int32_t offset = SignedOffset(output.dtype);
  const auto lowest = hn::Set(d, static_cast<T>(output.range.min - offset));
  const auto highest = hn::Set(d, static_cast<T>(output.range.max - offset));
  const auto top_bit = hn::Set(d, static_cast<T>(-offset));
  std::byte* const y = tile.y;
  const size_t count = tile.count;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    StoreElements(hn::Xor(hn::Clamp(Packed<T>(source, i), lowest, highest), top_bit), d, y, i);
  }
}

template <class Source>
HWY_INLINE void StorePacked(const Source& source, const PackedCodes& output, const Tile& tile) {
  if (Bytes(output.dtype) == 1) return StorePackedAs<int8_t>(source, output, tile);
  StorePackedAs<int16_t>(source, output, tile);
}

template <bool kUniform, bool kDivide, bool kEven>
class QuantizeSource {
 public:
  QuantizeSource(const QuantizeArithmetic& arithmetic, const QuantizeLanes& lanes, DType output,
                 const Tile& tile)
      : x_(tile.x),
        factor_(lanes.factor, tile.first_lane),
        before_(lanes.before, tile.first_lane),
        after_(lanes.after, tile.first_lane),
        nan_(std::copysign(kLimit, NanStandIn(arithmetic.nan))),
        nudge_(arithmetic.rounding == Rounding::kAway ? kJustUnderHalf<float> : 0),
        offset_(SignedOffset(output) + (kEven ? std::bit_cast<int32_t>(kCarrier) : 0)) {}

  HWY_INLINE Int32s At(size_t i) const {
    const Float32s x = LoadElements(kFloats, x_, i);
    const Float32s factor = factor_.At(kFloats, i);
    const Float32s t =
        hn::Add(kDivide ? hn::Div(x, factor) : hn::Mul(x, factor), before_.At(kFloats, i));
    const Float32s clamped = hn::Clamp(t, hn::Set(kFloats, -kLimit), hn::Set(kFloats, kLimit));
    const Float32s bounded = hn::IfThenElse(hn::IsNaN(t), hn::Set(kFloats, nan_), clamped);
    return hn::Add(Rounded(bounded), hn::Sub(after_.At(kInts, i), hn::Set(kInts, offset_)));
  }

 private:
  // Beyond this, every 16-bit zero point leaves the code saturated.
  static constexpr float kLimit = 0x1p17F;
  // The float32 values around this one are the whole numbers, so adding it rounds ties to even.
  static constexpr float kCarrier = 0x1.8p23F;

  // If kEven, the result is too great by the bits of kCarrier.
  HWY_INLINE Int32s Rounded(Float32s t) const {
    if constexpr (kEven) return hn::BitCast(kInts, hn::Add(t, hn::Set(kFloats, kCarrier)));
    return hn::ConvertInRangeTo(kInts, hn::Add(t, hn::CopySignToAbs(hn::Set(kFloats, nudge_), t)));
  }

  const std::byte* x_;
  LaneParameter<float, kUniform> factor_;
  LaneParameter<float, kUniform> before_;
  LaneParameter<int32_t, kUniform> after_;
  float nan_;
  float nudge_;
  int32_t offset_;
};

template <bool kUniform, bool kDivide, bool kEven>
void QuantizeAs(const QuantizeArithmetic& arithmetic, const QuantizeLanes& lanes,
                const PackedCodes& output, const Tile& tile) {
  const QuantizeSource<kUniform, kDivide, kEven> source(arithmetic, lanes, output.dtype, tile);
  StorePacked(source, output, tile);
}

void Quantize(const QuantizeArithmetic& arithmetic, const QuantizeLanes& lanes,
              const PackedCodes& output, const Tile& tile) {
  static constexpr decltype(&Quantize) kVersions[2][2][2] = {
      {{QuantizeAs<false, false, false>, QuantizeAs<false, false, true>},
       {QuantizeAs<false, true, false>, QuantizeAs<false, true, true>}},
      {{QuantizeAs<true, false, false>, QuantizeAs<true, false, true>},
       {QuantizeAs<true, true, false>, QuantizeAs<true, true, true>}}};
  const bool divide = arithmetic.scaling == QuantizeArithmetic::Scaling::kDivide;
  const bool even = arithmetic.rounding == Rounding::kEven;
  kVersions[tile.uniform][divide][even](arithmetic, lanes, output, tile);
}

// x - zero_point, for x of the size of the signed type T.
template <class T, bool kUniform>
class DifferenceSource {
 public:
  DifferenceSource(DType input, const int32_t* zero_point, const Tile& tile)
      : x_(tile.x), zero_point_(zero_point, tile.first_lane), offset_(SignedOffset(input)) {}

  HWY_INLINE Int32s At(size_t i) const {
    if constexpr (sizeof(T) == sizeof(int32_t)) {
      return hn::Sub(LoadElements(kInts, x_, i), zero_point_.At(kInts, i));
    } else {
      // The mask is all ones for a signed type. For an unsigned one, it undoes the sign extension.
      const Int32s x = hn::PromoteTo(kInts, LoadElements(hn::Rebind<T, Int32Tag>(), x_, i));
      return hn::Sub(hn::And(x, hn::Set(kInts, 2 * offset_ - 1)), zero_point_.At(kInts, i));
    }
  }

 private:
  const std::byte* x_;
  LaneParameter<int32_t, kUniform> zero_point_;
  int32_t offset_;
};

template <class T, bool kUniform>
void DequantizeAs(DType input, const DequantizeLanes& lanes, const Tile& tile) {
  const DifferenceSource<T, kUniform> difference(input, lanes.zero_point, tile);
  const LaneParameter<float, kUniform> scale(lanes.scale, tile.first_lane);
  std::byte* const y = tile.y;
  const size_t count = tile.count;
  HWY_UNROLL(2)
  for (size_t i = 0; i < count; i += hn::Lanes(kFloats)) {
    const Float32s real = hn::Mul(hn::ConvertTo(kFloats, difference.At(i)), scale.At(kFloats, i));
    StoreElements(real, kFloats, y, i);
  }
}

void Dequantize(DType input, const DequantizeLanes& lanes, const Tile& tile) {
  static constexpr decltype(&Dequantize) kVersions[2][2] = {
      {DequantizeAs<int8_t, false>, DequantizeAs<int16_t, false>},
      {DequantizeAs<int8_t, true>, DequantizeAs<int16_t, true>}};
  kVersions[tile.uniform][Bytes(input) - 1](input, lanes, tile);
}

template <bool kUniform>
class FixedPointScaler {
 public:
  FixedPointScaler(const FastRequantizeLanes& lanes, size_t first_lane)
      : limit_(lanes.limit, first_lane),
        left_(lanes.left, first_lane),
        mantissa_(lanes.mantissa, first_lane),
        bias_(lanes.bias, first_lane),
        negative_bias_(lanes.negative_bias, first_lane),
        right_(lanes.right, first_lane) {}

  HWY_INLINE Int32s Scale(Int32s v, size_t i) const {
    return ScaleFixedPoint(ClampForFixedPoint(v, limit_.At(kInts, i)), left_.At(kInts, i),
                           mantissa_.At(kInts, i), bias_.At(kInts, i), negative_bias_.At(kInts, i),
                           right_.At(kInts, i));
  }

 private:
  LaneParameter<int32_t, kUniform> limit_;
  LaneParameter<int32_t, kUniform> left_;
  LaneParameter<int32_t, kUniform> mantissa_;
  LaneParameter<int32_t, kUniform> bias_;
  LaneParameter<int32_t, kUniform> negative_bias_;
  LaneParameter<int32_t, kUniform> right_;
};

template <bool kUniform>
class Float32Scaler {
 public:
  Float32Scaler(const FastRequantizeLanes& lanes, size_t first_lane)
      : factor_(lanes.factor, first_lane) {}

  HWY_INLINE Int32s Scale(Int32s v, size_t i) const {
    return ScaleFloat32(v, factor_.At(kFloats, i), hn::Zero(kInts));
  }

 private:
  LaneParameter<float, kUniform> factor_;
};

template <class T, bool kUniform, class Scaler>
struct RequantizeSource {
  DifferenceSource<T, kUniform> difference;
  Scaler scaler;
  LaneParameter<int32_t, kUniform> zero_point;
  int32_t offset;

  HWY_INLINE Int32s At(size_t i) const {
    const Int32s z = hn::Sub(zero_point.At(kInts, i), hn::Set(kInts, offset));
    return hn::Add(scaler.Scale(difference.At(i), i), z);
  }
};

template <class T, bool kUniform, template <bool> class Scaler>
void RequantizeAs(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                  const Tile& tile) {
  const RequantizeSource<T, kUniform, Scaler<kUniform>> source = {
      {input, lanes.input_zero_point, tile},
      {lanes, tile.first_lane},
      {lanes.output_zero_point, tile.first_lane},
      SignedOffset(output.dtype)};
  StorePacked(source, output, tile);
}

template <class T>
void RequantizeFrom(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                    const Tile& tile) {
  static constexpr decltype(&RequantizeFrom<T>) kVersions[2][2] = {
      {RequantizeAs<T, false, FixedPointScaler>, RequantizeAs<T, false, Float32Scaler>},
      {RequantizeAs<T, true, FixedPointScaler>, RequantizeAs<T, true, Float32Scaler>}};
  kVersions[tile.uniform][lanes.factor != nullptr](input, lanes, output, tile);
}

void Requantize(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                const Tile& tile) {
  if (Bytes(input) == 1) return RequantizeFrom<int8_t>(input, lanes, output, tile);
  if (Bytes(input) == 2) return RequantizeFrom<int16_t>(input, lanes, output, tile);
  RequantizeFrom<int32_t>(input, lanes, output, tile);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
// One instruction looks up 128 entries here, and the top bit of x chooses between two of those.
void LookUp(const ByteTable& table, const Tile& tile) {
  const hn::FixedTag<uint8_t, 64> d;
  const auto first = hn::LoadU(d, table.data());
  const auto second = hn::LoadU(d, table.data() + 64);
  const auto third = hn::LoadU(d, table.data() + 128);
  const auto fourth = hn::LoadU(d, table.data() + 192);
  const Tile local = tile;
  for (size_t i = 0; i < local.count; i += hn::Lanes(d)) {
    const auto x = LoadElements(d, local.x, i);
    const auto index = hn::IndicesFromVec(d, hn::And(x, hn::Set(d, 127)));
    const auto y = hn::IfThenElse(hn::TestBit(x, hn::Set(d, 128)),
                                  hn::TwoTablesLookupLanes(d, third, fourth, index),
                                  hn::TwoTablesLookupLanes(d, first, second, index));
    StoreElements(y, d, local.y, i);
  }
}
constexpr auto kLookUp = LookUp;
#else
constexpr std::nullptr_t kLookUp = nullptr;
#endif

const FusedStages* GetFusedStages() {
  static constexpr FusedStages kStages = {Quantize, Dequantize, Requantize, kLookUp};
  return &kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFusedStages);

const FusedStages& FusedStagesFor(Target target) {
  return *QVERIFY_FOR_TARGET(GetFusedStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
