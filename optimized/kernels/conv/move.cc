// Moves data into a staged band, and between layouts.
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/move.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/conv/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using namespace conv;

// Converts the values from `done` on: in vectors of kLanes while those fit, and then in shorter
// ones. So nothing is read twice, or beyond the end.
template <class From, class To, size_t kLanes = kCacheLine / sizeof(To)>
HWY_INLINE void ConvertFrom(size_t done, const std::byte* from, size_t count, uint8_t flip,
                            std::byte* to) {
  const hn::CappedTag<To, kLanes> d;
  const hn::Rebind<From, decltype(d)> narrow;
  const auto flips = hn::Set(d, static_cast<To>(flip << (8 * (sizeof(From) - 1))));
  const size_t lanes = hn::Lanes(d);
#if HWY_COMPILER_CLANG  // GCC 12 takes no template parameter here.
  HWY_UNROLL(kLanes > 8 ? 2 : 1)
#endif
  for (; done + lanes <= count; done += lanes) {
    if constexpr (sizeof(From) == sizeof(To)) {
      StoreElements(hn::Xor(LoadElements(d, from, done), flips), d, to, done);
    } else {
      StoreElements(hn::Xor(hn::PromoteTo(d, LoadElements(narrow, from, done)), flips), d, to,
                    done);
    }
  }
  if constexpr (kLanes > 1)
    ConvertFrom<From, To, (kLanes > 8 ? 8 : 1)>(done, from, count, flip, to);
}

template <class From, class To>
void Convert(const std::byte* from, size_t count, uint8_t flip, std::byte* to) {
  ConvertFrom<From, To>(0, from, count, flip, to);
}

Movers GetMovers() {
  return {.bytes_to_bytes = Convert<uint8_t, uint8_t>,
          .bytes_to_pairs = Convert<uint8_t, uint16_t>,
          .pairs_to_pairs = Convert<uint16_t, uint16_t>,
          .transpose = Transpose};
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetMovers);

conv::Movers conv::MoversFor(Target target) { return QVERIFY_FOR_TARGET(GetMovers, target)(); }

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
