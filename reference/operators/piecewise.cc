// The activations that are made of straight lines or parabolas: relu, leaky_relu and hard_swish.

#include "reference/operators/activation.h"
#include "reference/operators/integer_functions.h"

namespace qverify::reference {
namespace {

using Slope = LeakyArithmetic::Slope;

// relu is the one without an alpha.
class Rectifier : public Activation {
 public:
  Rectifier(const CodesOp& op, const LeakyArithmetic& arithmetic,
            const std::optional<Tensor>& alpha)
      : Activation(op),
        arithmetic_(arithmetic),
        alpha_(alpha ? std::optional(ValueAt(*alpha, 0)) : std::nullopt) {}

  Tensors DerivedInputs() const override {
    if (!arithmetic_.requantize.HasQ31Form() || !has_positive_scales() ||
        arithmetic_.slope == Slope::kDequantized || arithmetic_.slope == Slope::kAfterRounding)
      return {};
    Steps unused;
    std::vector<FixedPoint> ratios;
    for (const bool is_negative : {false, true}) {
      const Rescaler rescaler = RescalerOf(is_negative && alpha_, unused);
      if (alpha_ || !is_negative) ratios.push_back({rescaler.m(), rescaler.e()});
    }
    return FixedPointInputs(ratios);
  }

 private:
  static Tensor AsTensor(const Real& value) {
    return Tensor::OfBits(DType::kFloat32, {}, {BitsOf(DType::kFloat32, value)});
  }

  Rescaler RescalerOf(bool is_negative, Steps& steps) const {
    ScaleRatio scales = {codes().input_scale, Tensor::Scalar(1.0F), codes().output_scale};
    std::optional<ConvArithmetic::Product> product;
    if (is_negative && arithmetic_.slope == Slope::kAfterRatio) {
      scales.input = AsTensor(steps.Note("slope", F32(F32(si() / so()) * Abs(*alpha_)),
                                         "f32(f32(si / so) * |alpha|), as si, with so = 1"));
      scales.output = scales.kernel;
    } else if (is_negative) {
      scales.kernel = AsTensor(steps.Note("slope", Abs(*alpha_), "|alpha|, as sk"));
      product = arithmetic_.slope == Slope::kExact ? ConvArithmetic::Product::kExact
                                                   : ConvArithmetic::Product::kFloat32;
    }
    const Rescaling rescaling = {scales, codes().output_zero_point};
    RatioCheck(arithmetic_.requantize, product, rescaling, 1).Require(steps);
    Rescaler rescaler(arithmetic_.requantize, product, rescaling, 0, steps);
    if (is_negative && *alpha_ < 0 &&
        arithmetic_.requantize.multiplier == RequantizeArithmetic::Multiplier::kQ8)
      steps.Require(rescaler.multiplier() < 128, "256 times the slope fits int16, negated");
    return rescaler;
  }

  Real SlopedAfterRounding(const Real& a, Steps& steps) {
    const Rescaler& rescaler =
        rescalers_.Get(0, steps, [&](Steps& own) { return RescalerOf(false, own); });
    rescaler.RequireInput(steps.Note("v", a, "a"), steps);
    const Real r = rescaler.Level(a, steps);
    // TVM cannot compile a fixed-point product by 1.
    const auto is_one = [](const Real& factor) {
      return FixedPoint::Nearest(F64(factor)).value() == 1;
    };
    steps.Require(!is_one(*alpha_) && !is_one(1 - *alpha_),
                  "neither alpha nor 1 - alpha rounds to 1");
    const Real level = RoundedProduct(r, *alpha_, Rounding::kUp, steps) +
                       RoundedProduct(z(), 1 - *alpha_, Rounding::kUp, steps);
    steps.Require(IsInt32(level), "the sum fits int32");
    if (a >= 0) return Clamped(r, steps);
    return Clamped(
        steps.Note("level", level,
                   "up(level * alpha) + up(z * (1 - alpha)), with 31 bits of each factor"),
        steps);
  }

  ElementValue CodeOf(const Real& a, Steps& steps) override {
    if (arithmetic_.slope == Slope::kDequantized) {
      const Real u = NoteDequantized("u", a, zi(), si(), arithmetic_.input, steps);
      const Real v = steps.Note("v", u > 0 ? u : F32(u * *alpha_),
                                "u if that is positive, or else f32(u * alpha)");
      return QuantizedCode(v, arithmetic_.scaling, ZeroPointStep::kAfter,
                           arithmetic_.requantize.rounding, steps);
    }
    if (arithmetic_.slope == Slope::kAfterRounding) return SlopedAfterRounding(a, steps);
    const bool is_negative = alpha_ && a < 0;
    const auto rescaler_of = [&](bool of_negatives, Steps& into) -> const Rescaler& {
      return rescalers_.Get(of_negatives ? 1 : 0, into,
                            [&](Steps& own) { return RescalerOf(of_negatives, own); });
    };
    const Rescaler& rescaler = rescaler_of(is_negative, steps);
    if (alpha_) {
      Steps of_other(steps.recording());
      rescaler_of(!is_negative, of_other);
      steps.Require(of_other.broken_condition().empty(), "the same holds for the other sign");
    }
    const bool flips = is_negative && *alpha_ < 0;
    const bool flips_first = flips && !arithmetic_.takes_sign_last();
    const Real v = alpha_ ? steps.Note("v", flips_first ? -a : a, flips_first ? "-a" : "a")
                          : steps.Note("v", AtLeast(a, 0), "max(a, 0)");
    // A kernel scales a negative code too, and only then clamps it.
    rescaler.RequireInput(alpha_ ? v : a, steps);
    Real level = rescaler.Level(v, steps);
    if (flips && !flips_first)
      level = steps.Note("level", 2 * z() - level, "z - q, since alpha is negative");
    return Clamped(level, steps);
  }

  Real RealStepsOf(const Real& a) override {
    return a * si() * (a < 0 ? alpha_.value_or(0) : 1) / so();
  }

  LeakyArithmetic arithmetic_;
  std::optional<Real> alpha_;
  PerEntry<Rescaler> rescalers_;
};

class HardSwish : public Activation {
 public:
  HardSwish(const HardSwishOp& op, const HardSwishArithmetic& arithmetic)
      : Activation(op), arithmetic_(arithmetic) {}

  std::string_view Refusal() const override {
    const bool fits = arithmetic_.form != HardSwishArithmetic::Form::kInt16 || IsTypical();
    return fits ? "" : "this arithmetic needs codes of at most 8 bits";
  }

 private:
  // The number m * 2^(e - 15).
  struct Short {
    Real m;
    int e = 0;
  };

  static Short NoteShort(std::string_view m_name, std::string_view e_name, const Real& ratio,
                         std::string_view formula, Steps& steps) {
    steps.Require(ratio.is_finite(), "both ratios are finite");
    const FixedPoint fixed = FixedPoint::Nearest(ratio).Flushed();
    steps.Note(e_name, fixed.e, "the exponent of {}", formula);
    return {steps.Note(m_name, AtMost(Round(fixed.m.Scaled(-16), Mode::kUp), 32767),
                       "its multiplier, cut to 15 bits"),
            fixed.e};
  }

  static Real HighHalf16(const Real& a, const Real& b) {
    return Round((a * b).Scaled(-15), Mode::kUp);
  }

  Real RealStepsOf(const Real& a) override {
    const Real u = a * si();
    return u * Clamp(u + 3, 0, 6) / (6 * so());
  }

  ElementValue CodeOf(const Real& a, Steps& steps) override {
    constexpr IntRange kInt16 = RangeOf(DType::kInt16);
    const Rounding rounding = arithmetic_.rounding;
    if (arithmetic_.form == HardSwishArithmetic::Form::kExact)
      return RoundedCode(
          steps.Note("t", RealStepsOf(a), "u * clamp(u + 3, 0, 6) / (6 * so), with u = a * si"),
          rounding, steps);
    if (arithmetic_.form != HardSwishArithmetic::Form::kInt16) {
      const Real u = NoteDequantized("u", a, zi(), si(), arithmetic_.input, steps);
      const Real v =
          arithmetic_.form == HardSwishArithmetic::Form::kFloat32
              ? steps.Note("v", F32(F32(u * Clamp(F32(u + 3), 0, 6)) / 6),
                           "f32(f32(u * clamp(f32(u + 3), 0, 6)) / 6)")
              : steps.Note(
                    "v",
                    F32(u * Clamp(F32(F32(u * F32(Real(1) / 6)) + Real::PowerOfTwo(-1)), 0, 1)),
                    "f32(u * clamp(f32(f32(u * f32(1 / 6)) + 1/2), 0, 1))");
      return QuantizedCode(v, arithmetic_.scaling, arithmetic_.zero_point, rounding, steps);
    }
    const auto& [of_output, of_gate] = multipliers_.Get(0, steps, [&](Steps& own) {
      const Real fine = F32(si().Scaled(-7));
      const Short first = NoteShort("mo", "eo", F32(fine / so()), "f32(si / 128 / so)", own);
      const Short second =
          NoteShort("mg", "eg", F32(fine.Scaled(15) / 3), "f32(si / 128 / (3 / 32768))", own);
      own.Require(first.e <= 0, "eo <= 0");
      own.Require(first.e >= -15 && second.e >= -15 && second.e <= 16, "no shift passes 15 bits");
      return std::pair(first, second);
    });
    const Real wide = steps.Note("A", a.Scaled(7), "128 * a");
    const Real gate =
        of_gate.e > 0
            ? steps.Note("G",
                         Clamp(2 * HighHalf16(Clamp(wide.Scaled(of_gate.e - 1), kInt16), of_gate.m),
                               kInt16),
                         "sat16(2 * up(sat16(A * 2^(eg - 1)) * mg / 2^15))")
            : steps.Note("G", Round(HighHalf16(wide, of_gate.m).Scaled(of_gate.e), rounding),
                         "{}(up(A * mg / 2^15) * 2^eg)", Name(rounding));
    const bool floors = arithmetic_.product == HardSwishArithmetic::Product::kFloor;
    const Real product = Floor((gate + 32768).Scaled(-1)) * HighHalf16(wide, of_output.m);
    const Real p = steps.Note(
        "p", Round(product.Scaled(-15), floors ? Mode::kFloor : Mode::kTruncate),
        "{}(floor((G + 32768) / 2) * up(A * mo / 2^15) / 2^15)", floors ? "floor" : "truncate");
    const Real t = steps.Note("t", p.Scaled(of_output.e), "p * 2^eo");
    steps.Require(IsIn(Round(t, rounding) + z(), kInt16), "the level fits int16");
    return RoundedCode(t, rounding, steps);
  }

  HardSwishArithmetic arithmetic_;
  PerEntry<std::pair<Short, Short>> multipliers_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const ReluOp& op, const RequantizeArithmetic& arithmetic) {
  return std::make_unique<Rectifier>(op, LeakyArithmetic{arithmetic}, std::nullopt);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const LeakyReluOp& op, const LeakyArithmetic& arithmetic) {
  return std::make_unique<Rectifier>(op, arithmetic, Tensor::Scalar(op.alpha));
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const HardSwishOp& op,
                                         const HardSwishArithmetic& arithmetic) {
  return std::make_unique<HardSwish>(op, arithmetic);
}

}  // namespace qverify::reference
