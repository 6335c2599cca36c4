#include "optimized/kernels/internal/fake_quant_stages.h"

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/fake_quant_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using Q = QuantizeArithmetic;
using Mask = hn::Mask<Float32Tag>;

// The two rules of most frameworks get versions without branches.
enum class Form : uint8_t { kAny, kProduct, kFused };

Form FormOf(const Q& level) {
  const bool is_common = level.scaling == Q::Scaling::kReciprocal &&
                         level.rounding == Rounding::kEven &&
                         level.subnormals == Q::Subnormals::kKeep && IsPlain(level);
  if (!is_common) return Form::kAny;
  return level.zero_point == Q::ZeroPoint::kFused ? Form::kFused : Form::kProduct;
}

HWY_INLINE Float32s LevelByAnyRule(const Q& rule, Float32s x, Float32s factor, Float32s z) {
  if (rule.subnormals == Q::Subnormals::kFlush) x = FlushSubnormals(x);
  Float32s after = hn::Zero(kFloats);
  Float32s t;
  if (rule.zero_point == Q::ZeroPoint::kFused) {
    t = FusedMulAdd(x, factor, z);
  } else {
    t = rule.scaling == Q::Scaling::kDivide ? hn::Div(x, factor) : hn::Mul(x, factor);
    if (rule.zero_point == Q::ZeroPoint::kBefore) {
      t = hn::Add(t, z);
    } else {
      after = z;
    }
  }
  return hn::Add(RoundBy(rule.rounding, ReplaceNan(t, hn::Set(kFloats, NanStandIn(rule.nan)))),
                 after);
}

// It holds copies, since a store to y might change what a reference names.
template <Spacing kSpacing, Form kForm>
class Levels {
 public:
  Levels(const FakeQuantRule& rule, const FakeQuantLanes& lanes, const Tile& tile)
      : rule_(rule), factor_(lanes.factor, tile), zero_point_(lanes.zero_point, tile) {}

  // The level before the clamp. It is never -0, and a NaN counts as -infinity.
  HWY_INLINE Float32s Of(Float32s x, size_t i) const {
    const Float32s factor = factor_.At(i);
    const Float32s z = zero_point_.At(i);
    if constexpr (kForm == Form::kProduct) return hn::Add(hn::Round(hn::Mul(x, factor)), z);
    if constexpr (kForm == Form::kFused)
      return hn::Add(hn::Round(FusedMulAdd(x, factor, z)), hn::Zero(kFloats));
    return LevelByAnyRule(rule_.level, x, factor, z);
  }

  // f(clamp(level) - z).
  HWY_INLINE Float32s Steps(Float32s level, size_t i) const {
    const Float32s raised = AtLeast(level, hn::Set(kFloats, rule_.lowest));
    return hn::Sub(hn::Min(raised, hn::Set(kFloats, rule_.highest)), zero_point_.At(i));
  }

  HWY_INLINE Mask AreInside(Float32s level) const {
    return hn::And(hn::Ge(level, hn::Set(kFloats, rule_.lowest_inside)),
                   hn::Le(level, hn::Set(kFloats, rule_.highest_inside)));
  }

 private:
  FakeQuantRule rule_;
  LaneParameter<float, kSpacing> factor_;
  LaneParameter<float, kSpacing> zero_point_;
};

// f(d(d(clamp(level) - z) * s)).
template <class V>
HWY_INLINE V OutputInDoubles(IntRange levels, V level, V z, V s) {
  const hn::Rebind<double, hn::DFromV<V>> dd;
  const auto raised =
      AtLeast(hn::PromoteTo(dd, level), hn::Set(dd, static_cast<double>(levels.min)));
  const auto clamped = hn::Min(raised, hn::Set(dd, static_cast<double>(levels.max)));
  return ToFloat32s(hn::Mul(hn::Sub(clamped, hn::PromoteTo(dd, z)), hn::PromoteTo(dd, s)));
}

template <Spacing kSpacing>
void ForwardInDoubles(const FakeQuantRule& rule, const FakeQuantLanes& lanes, Tile tile) {
  const Levels<kSpacing, Form::kAny> levels(rule, lanes, tile);
  const LaneParameter<float, kSpacing> zero_point(lanes.zero_point, tile);
  const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
  const auto output = [&](auto... halves)
                          HWY_ATTR { return OutputInDoubles(rule.levels, halves...); };
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    const Float32s level = levels.Of(LoadElements(kFloats, tile.x, i), i);
    return ByHalves(level, zero_point.At(i), scale.At(i), output);
  });
}

template <Spacing kSpacing, Form kForm>
struct Passes {
  static void Forward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, Tile tile) {
    const Levels<kSpacing, kForm> levels(rule, lanes, tile);
    const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
    StoreReals(tile, [&](size_t i) HWY_ATTR {
      return hn::Mul(levels.Steps(levels.Of(LoadElements(kFloats, tile.x, i), i), i), scale.At(i));
    });
  }

  static void Backward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, Tile tile) {
    const Levels<kSpacing, kForm> levels(rule, lanes, tile);
    StoreReals(tile, [&](size_t i) HWY_ATTR {
      const Float32s level = levels.Of(LoadElements(kFloats, tile.x, i), i);
      return TimesMask(LoadElements(kFloats, tile.gradients, i), levels.AreInside(level));
    });
  }

  // Inside, dscale is g * (y - x) / s. Outside it is g * steps, and dzero_point is -g * s.
  static void Learn(const FakeQuantRule& rule, const FakeQuantLanes& lanes, float grad_factor,
                    LaneSums sums, Tile tile) {
    const Levels<kSpacing, kForm> levels(rule, lanes, tile);
    const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
    const LaneParameter<float, kSpacing> reciprocal(lanes.reciprocal, tile);
    const Float32s k = hn::Set(kFloats, grad_factor);
    StoreAndSum(tile, sums, [&](size_t i, Float32s& dscale, Float32s& dzero_point) HWY_ATTR {
      const Float32s x = LoadElements(kFloats, tile.x, i);
      const Float32s g = LoadElements(kFloats, tile.gradients, i);
      const Float32s level = levels.Of(x, i);
      const Mask inside = levels.AreInside(level);
      const Float32s steps = levels.Steps(level, i);
      const Float32s error = FusedMulAdd(steps, scale.At(i), hn::Neg(x));
      dscale = hn::Mul(
          hn::IfThenElse(inside, hn::Mul(hn::Mul(g, error), reciprocal.At(i)), hn::Mul(g, steps)),
          k);
      dzero_point = hn::IfThenZeroElse(inside, hn::Mul(hn::Mul(g, hn::Neg(scale.At(i))), k));
      return TimesMask(g, inside);
    });
  }
};

// Calls action(Passes<...>()) with the version for the rule and the tile.
template <Spacing kSpacing, class Action>
void WithForm(Form form, const Action& action) {
  if (form == Form::kProduct) return action(Passes<kSpacing, Form::kProduct>());
  if (form == Form::kFused) return action(Passes<kSpacing, Form::kFused>());
  action(Passes<kSpacing, Form::kAny>());
}

template <class Action>
void WithPasses(const FakeQuantRule& rule, const Tile& tile, const Action& action) {
  if (tile.uniform()) return WithForm<Spacing::kUniform>(FormOf(rule.level), action);
  WithForm<Spacing::kLanes>(FormOf(rule.level), action);
}

void Forward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, const Tile& tile) {
  if (rule.needs_doubles) {
    if (tile.uniform()) return ForwardInDoubles<Spacing::kUniform>(rule, lanes, tile);
    return ForwardInDoubles<Spacing::kLanes>(rule, lanes, tile);
  }
  WithPasses(rule, tile, [&](auto passes) { passes.Forward(rule, lanes, tile); });
}

void Backward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, float grad_factor,
              LaneSums sums, const Tile& tile) {
  WithPasses(rule, tile, [&](auto passes) {
    if (sums.first == nullptr) return passes.Backward(rule, lanes, tile);
    passes.Learn(rule, lanes, grad_factor, sums, tile);
  });
}

FakeQuantStages GetFakeQuantStages() { return {Forward, Backward}; }

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFakeQuantStages);

FakeQuantStages FakeQuantStagesFor(Target target) {
  return QVERIFY_FOR_TARGET(GetFakeQuantStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
