#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/fused_stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/dequantize_stage.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// It takes the tile by value, since a store to y might change what a reference names.
template <class T, Spacing kSpacing>
void DequantizeAs(const DequantizeLanes& lanes, Tile tile) {
  const LaneParameter<int32_t, kSpacing> zero_point(lanes.zero_point, tile);
  const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    const Int32s difference = hn::Sub(LoadCodes<T>(tile.x, i), zero_point.At(i));
    return hn::Mul(hn::ConvertTo(kFloats, difference), scale.At(i));
  });
}

template <class T>
void DequantizeFrom(const DequantizeLanes& lanes, const Tile& tile) {
  using enum Spacing;
  if (tile.spacing == kUniform) return DequantizeAs<T, kUniform>(lanes, tile);
  if (tile.spacing == kLanes) return DequantizeAs<T, kLanes>(lanes, tile);
  DequantizeAs<T, kBlocks>(lanes, tile);
}

void Dequantize(DType input, const DequantizeLanes& lanes, const Tile& tile) {
  if (input == DType::kInt16) return DequantizeFrom<int16_t>(lanes, tile);
  if (input == DType::kUInt16) return DequantizeFrom<uint16_t>(lanes, tile);
  if (IsSigned(input)) return DequantizeFrom<int8_t>(lanes, tile);
  DequantizeFrom<uint8_t>(lanes, tile);
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(Dequantize);

DequantizeStage DequantizeStageFor(Target target) { return QVERIFY_FOR_TARGET(Dequantize, target); }

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
