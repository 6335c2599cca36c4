#include "reference/operators/on_codes.h"
#include "reference/operators/rescaler.h"

namespace qverify::reference {
namespace {

class Mul : public Evaluator {
 public:
  Mul(const MulOp& op, const MulArithmetic& arithmetic)
      : op_(op),
        arithmetic_(arithmetic),
        rescaling_{ScaleRatio{op.operands[0].scale, op.operands[1].scale, op.output_scale},
                   op.output_zero_point},
        ratio_check_(arithmetic.requantize, arithmetic.product, rescaling_, 1) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    if (arithmetic_.operands == MulArithmetic::Operands::kDequantized)
      return steps.NoteClamp("y", DequantizedLevel(index, steps), op_.output.range);
    ratio_check_.Require(steps);
    const Rescaler& rescaler = RescalerOf(steps);
    const Real v =
        steps.Note("v", Product(index), "(a - za) * (b - zb), whose scales are si and sk");
    rescaler.RequireInput(v, steps);
    const Real level = arithmetic_.zero_point == ZeroPointStep::kAfter
                           ? rescaler.Level(v, steps)
                           : NoteFloatLevel(F32(v), rescaler.multiplier(), "f32(v) * multiplier",
                                            rescaler.zero_point(), arithmetic_.zero_point,
                                            arithmetic_.requantize.rounding, steps);
    if (arithmetic_.level_limit == MulArithmetic::LevelLimit::kInt16)
      steps.Require(IsIn(level, RangeOf(DType::kInt16)) &&
                        IsIn(level - rescaler.zero_point(), RangeOf(DType::kInt16)),
                    "q and the level fit int16");
    return steps.NoteClamp("y", level, op_.output.range);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    return Abs(y -
               Clamp(Product(index) * ExactRatio(rescaling_, 0) + ValueAt(op_.output_zero_point, 0),
                     op_.output.range));
  }

  std::optional<Real> ErrorBound() override {
    Real largest = 1;
    for (const BinaryOp::Operand& operand : op_.operands) {
      if (!IsOrdinaryScale(ValueAt(operand.scale, 0))) return std::nullopt;
      largest = largest * Reach(RangeOf(operand.codes.dtype()), ValueAt(operand.zero_point, 0));
    }
    if (!IsOrdinaryScale(ValueAt(op_.output_scale, 0))) return std::nullopt;
    if (arithmetic_.operands == MulArithmetic::Operands::kDequantized) {
      return RoundingError(arithmetic_.requantize.rounding) +
             Gamma(7) * (Reach(op_.output.range, 0) + Abs(ValueAt(op_.output_zero_point, 0)) + 1);
    }
    Steps steps;
    const std::optional<ErrorSources> error =
        RescalerOf(steps).ErrorBound(op_.output.range, largest);
    if (!error) return std::nullopt;
    // The sum with the zero point is rounded too.
    return error->Total() + (arithmetic_.zero_point == ZeroPointStep::kAfter
                                 ? 0
                                 : Gamma(1) * (Reach(op_.output.range, 0) + 1));
  }

  bool IsTypical() const override {
    return Bits(op_.operands[0].codes.dtype()) <= 8 && Bits(op_.output.dtype) <= 8;
  }

  Tensors DerivedInputs() const override {
    if (arithmetic_.operands == MulArithmetic::Operands::kDequantized) return {};
    return FixedPointOf(arithmetic_.requantize, arithmetic_.product, rescaling_);
  }

 private:
  Real Product(size_t index) const {
    Real product = 1;
    for (const BinaryOp::Operand& operand : op_.operands)
      product = product * (ValueAt(operand.codes, op_.IndexIn(operand, index)) -
                           ValueAt(operand.zero_point, 0));
    return product.is_zero() ? 0 : product;
  }

  Real DequantizedLevel(size_t index, Steps& steps) const {
    const auto real = [&](const BinaryOp::Operand& operand, std::string_view name) {
      const Real zero_point = ValueAt(operand.zero_point, 0);
      return NoteDequantized(name, ValueAt(operand.codes, op_.IndexIn(operand, index)) - zero_point,
                             zero_point, ValueAt(operand.scale, 0), Dequantizing::kDifference,
                             steps);
    };
    const Real ua = real(op_.operands[0], "ua");
    const Real v = steps.Note("v", F32(ua * real(op_.operands[1], "ub")), "f32(ua * ub)");
    return NoteQuantizedLevel(v, steps.Note("so", ValueAt(op_.output_scale, 0)),
                              arithmetic_.scaling,
                              steps.Note("z", ValueAt(op_.output_zero_point, 0)),
                              arithmetic_.zero_point, arithmetic_.requantize.rounding, steps);
  }

  const Rescaler& RescalerOf(Steps& steps) {
    return rescaler_.Get(0, steps, [&](Steps& own) {
      return Rescaler(arithmetic_.requantize, arithmetic_.product, rescaling_, 0, own);
    });
  }

  const MulOp& op_;
  MulArithmetic arithmetic_;
  Rescaling rescaling_;
  RatioCheck ratio_check_;
  PerEntry<Rescaler> rescaler_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MulOp& op, const MulArithmetic& arithmetic) {
  return std::make_unique<Mul>(op, arithmetic);
}

}  // namespace qverify::reference
