// The stages that sum up a group of codes. stages.h says what each does.
#if defined(QVERIFY_OPTIMIZED_KERNELS_LAYERS_GROUPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_LAYERS_GROUPS_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_LAYERS_GROUPS_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_LAYERS_GROUPS_INL_H_
#endif

#include <algorithm>

#include "optimized/kernels/internal/vector_math-inl.h"
#include "optimized/kernels/layers/plan.h"
#include "optimized/kernels/layers/stages.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

// The codes less their zero point.
template <class D = Int32Tag>
HWY_INLINE hn::Vec<D> LoadCentered(const std::byte* codes, uint8_t flip, int32_t zero_point,
                                   D d = D()) {
  const hn::Rebind<uint8_t, D> bytes;
  return hn::Sub(hn::PromoteTo(d, hn::Xor(LoadElements(bytes, codes, 0), hn::Set(bytes, flip))),
                 hn::Set(d, zero_point + flip));
}

// Calls action(tag, i) for vectors that cover `count` lanes, and none beyond. So the last one may
// overlap the one before, and fewer than a vector's lanes go one by one.
template <class D, class Action>
HWY_INLINE void CoverExactly(D d, size_t count, const Action& action) {
  const size_t lanes = hn::Lanes(d);
  if (count >= lanes) {
    for (size_t i = 0; i < count; i += lanes) action(d, std::min(i, count - lanes));
  } else {
    for (size_t i = 0; i < count; ++i) action(hn::CappedTag<hn::TFromD<D>, 1>(), i);
  }
}

template <class Action>
HWY_INLINE void ForEachMember(const CodeGroup& group, size_t i, const Action& action) {
  for (const size_t row : group.rows) {
    HWY_UNROLL(1)
    for (size_t column = 0; column < group.columns; ++column)
      action(group.first + row + column * group.column_pitch + i);
  }
}

inline void AddUpCodes(const CodeGroup& group, int32_t* totals) {
  if (group.count == 1 && group.column_pitch == 1) {
    // The members lie side by side, and the compiler makes vectors of those.
    int32_t total = 0;
    for (const size_t row : group.rows) {
      for (const std::byte code : std::span(group.first + row, group.columns))
        total += CodeOf(code, group.flip);
    }
    *totals = total;
    return;
  }
  CoverExactly(Int32Tag(), group.count, [&](auto d, size_t i) HWY_ATTR {
    auto total = hn::Zero(d);
    ForEachMember(group, i, [&](const std::byte* codes) HWY_ATTR {
      total = hn::Add(total, LoadCentered(codes, group.flip, 0, d));
    });
    hn::StoreU(total, d, totals + i);
  });
}

inline void AddUpReals(const CodeGroup& group, int32_t zero_point, float scale, float* totals) {
  CoverExactly(Int32Tag(), group.count, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToFloat<decltype(d)> floats;
    auto total = hn::Zero(floats);
    ForEachMember(group, i, [&](const std::byte* codes) HWY_ATTR {
      const auto steps = hn::ConvertTo(floats, LoadCentered(codes, group.flip, zero_point, d));
      total = hn::Add(total, hn::Mul(steps, hn::Set(floats, scale)));
    });
    hn::StoreU(total, floats, totals + i);
  });
}

inline void FindGreatest(const CodeGroup& group, IntRange range, std::byte* y) {
  const auto find = [&](auto d, size_t i) HWY_ATTR {
    const auto flip = hn::Set(d, group.flip);
    auto greatest = hn::Set(d, static_cast<uint8_t>(range.min + group.flip));
    ForEachMember(group, i, [&](const std::byte* codes) HWY_ATTR {
      greatest = hn::Max(greatest, hn::Xor(LoadElements(d, codes, 0), flip));
    });
    StoreElements(
        hn::Xor(hn::Min(greatest, hn::Set(d, static_cast<uint8_t>(range.max + group.flip))), flip),
        d, y, i);
  };
  const hn::CappedTag<uint8_t, kGranule> widest;
  if (group.count >= hn::Lanes(widest)) return CoverExactly(widest, group.count, find);
  CoverExactly(hn::CappedTag<uint8_t, 8>(), group.count, find);
}

inline void LocateGreatest(const std::byte* x, const std::byte* end, uint8_t flip, size_t rows,
                           size_t length, int64_t* places) {
  const hn::CappedTag<uint8_t, 32> d;
  const size_t lanes = hn::Lanes(d);
  const size_t last = (length - 1) / lanes * lanes;  // Where the last vector of a row starts.
  const auto in_row = hn::FirstN(d, length - last);
  for (size_t row = 0; row < rows; ++row, x += length) {
    const auto load = [&](size_t i)
                          HWY_ATTR { return hn::Xor(LoadElements(d, x, i), hn::Set(d, flip)); };
    if (static_cast<size_t>(end - x) < last + lanes) {
      places[row] = std::ranges::max_element(x, x + length, {},
                                             [&](std::byte code) { return CodeOf(code, flip); }) -
                    x;
      continue;
    }
    auto greatest = hn::IfThenElseZero(in_row, load(last));
    for (size_t i = 0; i < last; i += lanes) greatest = hn::Max(greatest, load(i));
    greatest = hn::MaxOfLanes(d, greatest);
    size_t i = 0;
    while (i < last && hn::AllFalse(d, hn::Eq(load(i), greatest))) i += lanes;
    places[row] = static_cast<int64_t>(i + hn::FindKnownFirstTrue(d, hn::Eq(load(i), greatest)));
  }
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
