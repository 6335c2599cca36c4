#include "reference/inspect.h"

#include <bit>

#include "reference/evaluation.h"
#include "reference/operators/rescaler.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

std::optional<double> Nearest(const std::optional<Real>& x) {
  if (!x) return std::nullopt;
  return std::bit_cast<double>(Encode(kFloat64, F64(*x)));
}

Tensors FixedPointOf(RequantizeArithmetic arithmetic,
                     std::optional<ConvArithmetic::Product> product, const Rescaling& rescaling) {
  using Multiplier = RequantizeArithmetic::Multiplier;
  if (!arithmetic.HasQ31Form()) return {};
  if (const auto* given = std::get_if<FixedPointRatio>(&rescaling.ratio)) {
    return {{"multiplier", given->multiplier}, {"shift", given->shift}};
  }
  // A kernel with a short multiplier is given the long one, and shortens it itself.
  if (arithmetic.multiplier == Multiplier::kQ15) arithmetic.multiplier = Multiplier::kQ31;
  const auto& scales = std::get<ScaleRatio>(rescaling.ratio);
  Shape shape;
  for (const Tensor* scale : {&scales.input, &scales.kernel, &scales.output}) {
    if (scale->rank() > 0) shape = scale->shape();
  }
  std::vector<uint64_t> multipliers;
  std::vector<int64_t> shifts;
  for (size_t entry = 0; entry < ElementCount(shape); ++entry) {
    Steps unused;
    const Rescaler rescaler(arithmetic, product, rescaling, entry, unused);
    multipliers.push_back(BitsOf(DType::kInt32, rescaler.m()));
    shifts.push_back(rescaler.e());
  }
  return {{"multiplier", Tensor::OfBits(DType::kInt32, shape, multipliers)},
          {"shift", Tensor::OfInts(DType::kInt32, shape, shifts)}};
}

}  // namespace

std::vector<ElementView> Inspect(const Case& input, const Profile& profile, const Tensor& y) {
  const Choice& choice = *profile.Choose(input);
  const std::optional<Defect>& defect = choice.defect;
  Evaluation evaluation(input, defect ? defect->arithmetic : choice.arithmetic,
                        defect ? defect->body : choice.body);
  std::vector<ElementView> views;
  views.reserve(y.size());
  for (size_t index = 0; index < y.size(); ++index) {
    Evaluator& evaluator = evaluation.At(index);
    Steps steps;
    steps.KeepPlace();
    evaluator.Element(0, index, steps);
    views.push_back({Nearest(steps.unclamped()), steps.clamped().value_or(false), steps.on_end(),
                     Nearest(evaluator.ErrorOf(index, ValueAt(y, index))),
                     Nearest(evaluator.StepOf(index))});
  }
  return views;
}

Tensors DerivedInputs(const Case& input, const Profile& profile) {
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) return {};
  if (const auto* op = std::get_if<RequantizeOp>(&input.operation())) {
    return FixedPointOf(std::get<RequantizeArithmetic>(choice->arithmetic), {}, op->rescaling);
  }
  const auto* op = std::get_if<TransposedConvOp>(&input.operation());
  if (op == nullptr || !op->rescaling) return {};
  const auto& arithmetic = std::get<ConvArithmetic>(choice->arithmetic);
  if (arithmetic.pipeline != ConvArithmetic::Pipeline::kInteger) return {};
  return FixedPointOf(arithmetic.requantize, arithmetic.product, *op->rescaling);
}

}  // namespace qverify::reference
