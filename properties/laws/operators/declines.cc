#include <algorithm>

#include "properties/laws/laws.h"

namespace qverify::laws {
namespace {

bool MayDeclineWeighted(const WeightedOp& op, const WeightedArithmetic& arithmetic) {
  if (SaturatesPairs(op, arithmetic) || op.x.size() == 0 || op.w.size() == 0) return true;
  const RequantizeArithmetic& requantize = arithmetic.requantize;
  const bool has_long_factor = requantize.ratio == RequantizeArithmetic::Ratio::kExact ||
                               requantize.multiplier == RequantizeArithmetic::Multiplier::kQ8 ||
                               requantize.input_limit == RequantizeArithmetic::InputLimit::kNone;
  return op.rescaling &&
         (arithmetic.pipeline == ConvArithmetic::Pipeline::kFloat ||
          (arithmetic.precision == WeightedArithmetic::Precision::kFloat64 && has_long_factor));
}

}  // namespace

bool MayDecline(const Case& input, const Profile& profile) {
  const Choice choice = profile.Choose(input)->Corrected();
  if (choice.body && !input.is_elementwise()) return true;
  const Arithmetic& arithmetic = choice.arithmetic;
  if (const auto* quantize = std::get_if<QuantizeArithmetic>(&arithmetic)) {
    const auto is_odd = [](const QuantizeArithmetic& own) {
      return own.overflow == QuantizeArithmetic::Overflow::kX86Wrap ||
             own.range == QuantizeArithmetic::Range::kInt8;
    };
    return is_odd(*quantize) ||
           (choice.body && is_odd(std::get<QuantizeArithmetic>(choice.body->arithmetic)));
  }
  const Tensor* zero_point = input.Find("zero_point");
  const bool has_zero_point =
      zero_point != nullptr &&
      std::ranges::any_of(zero_point->Floats(), [](double z) { return z != 0; });
  if (const auto* to = std::get_if<FloatQuantizeArithmetic>(&arithmetic)) {
    return to->overflow != FloatQuantizeArithmetic::Overflow::kByType ||
           (to->precision == FloatQuantizeArithmetic::Precision::kExact && has_zero_point);
  }
  if (const auto* from = std::get_if<FloatDequantizeArithmetic>(&arithmetic))
    return from->precision == FloatDequantizeArithmetic::Precision::kExact && has_zero_point;
  const Operation& operation = input.operation();
  if (const auto* weighted = PartOf<WeightedOp>(operation))
    return MayDeclineWeighted(*weighted, WeightedArithmeticOf(arithmetic));
  if (PartOf<CodesOp>(operation) == nullptr && PartOf<BinaryOp>(operation) == nullptr)
    return choice.body && input.outputs().size() > 1;
  const auto* sum = std::get_if<AddArithmetic>(&arithmetic);
  return std::ranges::count(kProfilesWithAllKernels, profile.name) == 0 ||
         (sum != nullptr && sum->loops != AddArithmetic::Loops::kPlain);
}

}  // namespace qverify::laws
