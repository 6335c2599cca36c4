#include "optimized/kernels/layers/stages.h"

#include <algorithm>
#include <cstring>

#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/layers/plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/layers/stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/pack-inl.h"
#include "optimized/kernels/layers/groups-inl.h"
#include "optimized/kernels/layers/levels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

void StoreCodes(const int32_t* levels, int32_t zero_point, const PackedCodes& output, size_t count,
                std::byte* y) {
  const auto store = [&](const int32_t* from, size_t elements, std::byte* to) HWY_ATTR {
    StorePacked<int8_t, true>([from](size_t i) HWY_ATTR { return hn::LoadU(Int32Tag(), from + i); },
                              zero_point - SignedOffset(output.dtype), output, elements, to);
  };
  const size_t whole = count / kGranule * kGranule;
  store(levels, whole, y);
  if (whole == count) return;
  std::array<std::byte, kGranule> tail;
  store(levels + whole, count - whole, tail.data());
  std::memcpy(y + whole, tail.data(), count - whole);
}

const LayerStages* GetLayerStages() {
  static constexpr LayerStages kStages = {
      StoreCodes,     CombineOperands,   AddUpCodes,    AddUpReals, FindGreatest,
      LocateGreatest, ShareInFixedPoint, ShareInFloats, BlendSums,  BlendFloats};
  return &kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetLayerStages);

const LayerStages& LayerStagesFor(Target target) {
  return *QVERIFY_FOR_TARGET(GetLayerStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
