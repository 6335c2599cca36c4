// The stages that work out a level for each element by itself. stages.h says what each does.
#if defined(QVERIFY_OPTIMIZED_KERNELS_LAYERS_LEVELS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_LAYERS_LEVELS_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_LAYERS_LEVELS_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_LAYERS_LEVELS_INL_H_
#endif

#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/layers/groups-inl.h"
#include "optimized/kernels/layers/stages.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

// Each stage copies its constants first, since a store of levels might change what a reference
// names.
template <class Level>
HWY_INLINE void ForEachVector(size_t count, int32_t* levels, const Level& level) {
  HWY_UNROLL(1)
  for (size_t i = 0; i < count; i += hn::Lanes(Int32Tag()))
    hn::StoreU(level(i), Int32Tag(), levels + i);
}

HWY_INLINE Int32s IntsOf(int32_t value) { return hn::Set(Int32Tag(), value); }
HWY_INLINE Float32s FloatsOf(float value) { return hn::Set(Float32Tag(), value); }

HWY_INLINE Int32s ScaledBy(Int32s v, const FastFixedPoint& by) {
  return ScaleFixedPoint(v, IntsOf(by.left), IntsOf(by.mantissa), IntsOf(by.bias),
                         IntsOf(by.negative_bias), IntsOf(by.right));
}

// v / 2^shift to the nearest, for a shift of at least 1. No half is added, which could overflow.
HWY_INLINE Int32s ShiftedToNearest(Int32s v, int shift, bool ties_away) {
  if (ties_away) v = hn::Add(v, hn::BroadcastSignBit(v));
  const Int32s halves = hn::ShiftRightSame(v, shift - 1);
  return hn::Sub(halves, hn::ShiftRight<1>(halves));
}

// Saturates at 2^24, far beyond any code.
HWY_INLINE Int32s LevelsOf(Float32s t, Rounding rounding) {
  const Float32s clamped = hn::Min(AtLeast(t, FloatsOf(-0x1p24F)), FloatsOf(0x1p24F));
  return rounding == Rounding::kEven ? NearestInRange(clamped)
                                     : hn::ConvertInRangeTo(Int32Tag(), RoundBy(rounding, clamped));
}

HWY_INLINE Int32s Quantized(Float32s v, const LevelQuantizer& by) {
  const Float32s factor = FloatsOf(by.factor);
  Float32s t = by.divides ? hn::Div(v, factor) : hn::Mul(v, factor);
  if (by.step == ZeroPointStep::kBefore) t = hn::Add(t, FloatsOf(by.zero_point));
  if (by.step == ZeroPointStep::kFused) t = FusedMulAdd(v, factor, FloatsOf(by.zero_point));
  return LevelsOf(t, by.rounding);
}

inline void CombineOperands(const Combination& given, const std::byte* a, const std::byte* b,
                            size_t count, int32_t* levels) {
  using enum Combination::Form;
  const Combination how = given;
  const Combination::Operand& first = how.operands[0];
  const Combination::Operand& second = how.operands[1];
  const auto each = [&](const auto& level) HWY_ATTR {
    ForEachVector(count, levels, [&](size_t i) HWY_ATTR {
      return level(LoadCentered(a + i, first.flip, first.zero_point),
                   LoadCentered(b + i, second.flip, second.zero_point));
    });
  };
  if (how.form == kCommonScale) {
    each([&](Int32s va, Int32s vb) HWY_ATTR {
      const Int32s ta = ScaledBy(hn::ShiftLeft<20>(va), first.of_operand);
      const Int32s tb = ScaledBy(hn::ShiftLeft<20>(vb), second.of_operand);
      return ScaledBy(second.multiplier < 0 ? hn::Sub(ta, tb) : hn::Add(ta, tb), how.of_result);
    });
  } else if (how.form == kCommonShift) {
    each([&](Int32s va, Int32s vb) HWY_ATTR {
      return ShiftedToNearest(
          hn::MulAdd(va, IntsOf(first.multiplier), hn::Mul(vb, IntsOf(second.multiplier))),
          how.shift, how.ties_away);
    });
  } else if (how.form == kFixedProduct) {
    each([&](Int32s va, Int32s vb) HWY_ATTR {
      return ScaledBy(ClampForFixedPoint(hn::Mul(va, vb), IntsOf(how.of_result.limit)),
                      how.of_result);
    });
  } else {
    each([&](Int32s va, Int32s vb) HWY_ATTR {
      const Float32s ub = FusedMulAdd(hn::ConvertTo(Float32Tag(), vb), FloatsOf(second.factor),
                                      FloatsOf(second.addend));
      Float32s v = FusedMulAdd(hn::ConvertTo(Float32Tag(), va), FloatsOf(first.factor),
                               how.form == kFusedSum ? ub : FloatsOf(first.addend));
      if (how.form != kFusedSum) v = how.form == kRealSum ? hn::Add(v, ub) : hn::Mul(v, ub);
      return Quantized(v, how.quantizer);
    });
  }
}

inline void ShareInFixedPoint(int32_t inverse, int shift, size_t count, int32_t* weights) {
  const hn::RebindToUnsigned<Int32Tag> d;
  const auto by = hn::Set(d, static_cast<uint32_t>(inverse));
  ForEachVector(count, weights, [&](size_t i) HWY_ATTR {
    // The top two bits of the product's low half round its bits from 31 on.
    const auto weight = hn::BitCast(d, hn::LoadU(Int32Tag(), weights + i));
    const auto carry =
        hn::ShiftRight<1>(hn::Add(hn::ShiftRight<30>(hn::Mul(weight, by)), hn::Set(d, 1)));
    const auto high = hn::Add(hn::ShiftLeft<1>(hn::MulHigh(weight, by)), carry);
    return ShiftedToNearest(hn::BitCast(Int32Tag(), high), shift, /*ties_away=*/false);
  });
}

inline void ShareInFloats(const FloatShare& given, size_t count, int32_t* weights) {
  const FloatShare share = given;
  ForEachVector(count, weights, [&](size_t i) HWY_ATTR {
    const Float32s weight = hn::BitCast(Float32Tag(), hn::LoadU(Int32Tag(), weights + i));
    const Float32s t = hn::Div(hn::Mul(weight, FloatsOf(share.factor)), FloatsOf(share.divisor));
    return LevelsOf(hn::Add(t, FloatsOf(share.addend)), share.rounding);
  });
}

inline void BlendSums(const Blend& given, size_t first, size_t count, int32_t* levels) {
  const Blend blend = given;
  ForEachVector(count, levels, [&](size_t i) HWY_ATTR {
    const auto term = [&](size_t row) HWY_ATTR {
      return hn::Mul(hn::LoadU(Int32Tag(), blend.sums[row] + first + i),
                     IntsOf(blend.weights[row]));
    };
    return ShiftedToNearest(hn::Add(term(0), term(1)), blend.shift, blend.ties_away);
  });
}

inline void BlendFloats(const Blend& given, size_t first, size_t count, int32_t* levels) {
  const Blend blend = given;
  ForEachVector(count, levels, [&](size_t i) HWY_ATTR {
    const auto term = [&](size_t row, size_t column) HWY_ATTR {
      const Float32s code = hn::LoadU(Float32Tag(), blend.codes[row][column] + first + i);
      const Float32s across = hn::LoadU(Float32Tag(), blend.column_weights[column] + first + i);
      const Float32s down = FloatsOf(blend.row_weights[row]);
      return blend.has_one_weight ? hn::Mul(code, hn::Mul(down, across))
                                  : hn::Mul(hn::Mul(code, down), across);
    };
    const Float32s three = blend.has_one_weight
                               ? hn::Add(hn::Add(term(0, 0), term(0, 1)), term(1, 0))
                               : hn::Add(hn::Add(term(0, 0), term(1, 0)), term(0, 1));
    return hn::ConvertInRangeTo(Int32Tag(),
                                hn::Floor(hn::Add(hn::Add(three, term(1, 1)), FloatsOf(0.5F))));
  });
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
