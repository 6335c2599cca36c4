#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/fused_stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/requantize_stage.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/pack-inl.h"
#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// x - zero_point, for x of the size of the signed type T.
template <class T, Spacing kSpacing>
class Differences {
 public:
  Differences(DType input, const int32_t* zero_point, const Tile& tile)
      : x_(tile.x), zero_point_(zero_point, tile), mask_(2 * SignedOffset(input) - 1) {}

  HWY_INLINE Int32s At(size_t i) const {
    Int32s x = LoadCodes<T>(x_, i);
    if constexpr (sizeof(T) < sizeof(int32_t)) x = hn::And(x, hn::Set(kInts, mask_));
    return hn::Sub(x, zero_point_.At(i));
  }

 private:
  const std::byte* x_;
  LaneParameter<int32_t, kSpacing> zero_point_;
  int32_t mask_;  // All ones for a signed type. For an unsigned one, it undoes the sign extension.
};

// The loops take the tile by value, since a store to y might change what a reference names.
template <class T, Spacing kSpacing>
void RequantizeInFixedPoint(DType input, const FastRequantizeLanes& lanes,
                            const PackedCodes& output, Tile tile) {
  using Parameter = LaneParameter<int32_t, kSpacing>;
  const Differences<T, kSpacing> differences(input, lanes.input_zero_point, tile);
  const Parameter limit(lanes.limit, tile);
  const Parameter left(lanes.left, tile);
  const Parameter mantissa(lanes.mantissa, tile);
  const Parameter bias(lanes.bias, tile);
  const Parameter negative_bias(lanes.negative_bias, tile);
  const Parameter right(lanes.right, tile);
  const Parameter after(lanes.after, tile);
  const auto codes = [&](size_t i) HWY_ATTR {
    const Int32s v = ClampForFixedPoint(differences.At(i), limit.At(i));
    return hn::Add(ScaleFixedPoint(v, left.At(i), mantissa.At(i), bias.At(i), negative_bias.At(i),
                                   right.At(i)),
                   after.At(i));
  };
  StoreTileCodes(codes, output, tile);
}

template <class T, Spacing kSpacing>
void RequantizeInFloat32(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                         Tile tile) {
  const Differences<T, kSpacing> differences(input, lanes.input_zero_point, tile);
  const LaneParameter<float, kSpacing> factor(lanes.factor, tile);
  const LaneParameter<int32_t, kSpacing> after(lanes.after, tile);
  const auto codes = [&](size_t i) HWY_ATTR {
    return ScaleFloat32(differences.At(i), factor.At(i), after.At(i));
  };
  StoreTileCodes(codes, output, tile);
}

template <class T>
void RequantizeFrom(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                    const Tile& tile) {
  using enum Spacing;
  static constexpr decltype(&RequantizeInFloat32<T, kLanes>) kVersions[2][2] = {
      {RequantizeInFixedPoint<T, kLanes>, RequantizeInFloat32<T, kLanes>},
      {RequantizeInFixedPoint<T, kUniform>, RequantizeInFloat32<T, kUniform>}};
  kVersions[tile.uniform()][lanes.factor != nullptr](input, lanes, output, tile);
}

void Requantize(DType input, const FastRequantizeLanes& lanes, const PackedCodes& output,
                const Tile& tile) {
  if (Bytes(input) == 1) return RequantizeFrom<int8_t>(input, lanes, output, tile);
  if (Bytes(input) == 2) return RequantizeFrom<int16_t>(input, lanes, output, tile);
  RequantizeFrom<int32_t>(input, lanes, output, tile);
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(Requantize);

RequantizeStage RequantizeStageFor(Target target) { return QVERIFY_FOR_TARGET(Requantize, target); }

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
