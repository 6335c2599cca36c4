#include "optimized/kernels/conv/routines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/routines.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "optimized/kernels/conv/finish-inl.h"
#include "optimized/kernels/conv/move-inl.h"
#include "optimized/kernels/conv/multiply-inl.h"
#include "optimized/kernels/internal/dispatch.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::conv::HWY_NAMESPACE {
namespace {

Routines MakeRoutines() {
  return {.machine = {static_cast<int64_t>(hn::Lanes(SumTag())),
                      {QuadCycles(1), QuadCycles(2), QuadCycles(3), QuadCycles(4)}},
          .has_dot_product = kHasDotProduct,
          .copy_bytes = CopyBytes,
          .split_bytes = SplitBytes,
          .transpose_bytes = TransposeBytes,
          .expand_to_quads = ExpandToQuads,
          .multiply = {Multiply<1>, Multiply<2>, Multiply<3>, Multiply<4>},
          .multiply_lanewise = Multiply<1, /*kLanewise=*/true>,
          .add_shifted = AddShifted,
          .finish = FinishStrip};
}

}  // namespace
}  // namespace qverify::kernels::internal::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal::conv {

HWY_EXPORT(MakeRoutines);

Routines RoutinesFor(Target target) { return QVERIFY_FOR_TARGET(MakeRoutines, target)(); }

}  // namespace qverify::kernels::internal::conv
#endif  // HWY_ONCE
