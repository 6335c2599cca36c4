#include "reference/operators/weighted.h"

#include <utility>

#include "reference/error_terms.h"
#include "reference/operators/gathering.h"
#include "reference/operators/output_stage.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = WeightedArithmetic;

// Each output has one term, which comes to its misread sum.
class MisreadSums : public Contraction {
 public:
  MisreadSums(const WeightedOp& op, std::unique_ptr<Contraction> right)
      : Contraction(op), op_(op), right_(std::move(right)) {}

  size_t ChannelOf(size_t index) const override { return right_->ChannelOf(index); }

  std::vector<Tap> TapsOf(size_t index) const override {
    const Term term = {op_.misread_sums[index] + ValueAt(op_.input_zero_point, 0),
                       1 + Parameter(op_.kernel_zero_point, ChannelOf(index))};
    return {Tap{term}};
  }

  Real LossOfPairs(size_t /*index*/) override { return 0; }

 private:
  const WeightedOp& op_;
  std::unique_ptr<Contraction> right_;
};

Real NoteSum(const WeightedOp& op, Contraction& contraction, const A& arithmetic, size_t index,
             Steps& steps) {
  if (arithmetic.difference == A::Difference::kInt16)
    steps.Require(contraction.FitsInt16(index), "x - zx and w - zw fit int16");
  if (SaturatesPairs(op, arithmetic)) {
    const Real lost = steps.Note("lost", contraction.LossOfPairs(index),
                                 "what saturation to int16 takes from each x * w + x' * w'");
    return steps.Note("A", contraction.Sum(index) - lost,
                      "the exact sum of (x - zx) * (w - zw), less lost");
  }
  return steps.Note("A", contraction.Sum(index), "the exact sum of (x - zx) * (w - zw)");
}

class RawSums : public Evaluator {
 public:
  RawSums(const WeightedOp& op, const A& arithmetic, std::unique_ptr<Contraction> contraction)
      : op_(op), arithmetic_(arithmetic), contraction_(std::move(contraction)) {}

  std::string_view Refusal() const override {
    return HasRealBias(op_) ? "raw accumulators cannot take a float32 bias" : "";
  }

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real bias = steps.Note("bias", Bias(op_, contraction_->ChannelOf(index)));
    const Real level = steps.Note(
        "level", NoteSum(op_, *contraction_, arithmetic_, index, steps) + bias, "A + bias");
    steps.Require(IsIn(level, RangeOf(op_.output.dtype)), "the accumulator fits its type");
    return steps.NoteClamp("y", level, op_.output.range);
  }

 private:
  const WeightedOp& op_;
  A arithmetic_;
  std::unique_ptr<Contraction> contraction_;
};

class RescaledSums : public Evaluator {
 public:
  RescaledSums(const WeightedOp& op, const A& arithmetic, std::unique_ptr<Contraction> contraction)
      : op_(op),
        arithmetic_(arithmetic),
        contraction_(std::move(contraction)),
        stage_(op, arithmetic) {}

  std::string_view Refusal() const override { return stage_.Refusal(); }

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t channel = contraction_->ChannelOf(index);
    if (arithmetic_.pipeline == A::Pipeline::kFloat) return FloatElement(index, channel, steps);
    return stage_.Code(NoteSum(op_, *contraction_, arithmetic_, index, steps), channel, steps);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    return Abs(y - stage_.RealResult(contraction_->Sum(index), contraction_->ChannelOf(index)));
  }

  // For any weights of their type.
  std::optional<Real> ErrorBound() override {
    if (SaturatesPairs(op_, arithmetic_)) return std::nullopt;
    return WorstOverEntries(op_.output_channels, [&](size_t channel) {
      const Real largest_sum =
          op_.terms * Reach(RangeOf(op_.x.dtype()), ValueAt(op_.input_zero_point, 0)) *
          Reach(RangeOf(op_.w.dtype()), Parameter(op_.kernel_zero_point, channel));
      const std::optional<ErrorSources> error = stage_.ErrorBound(channel, largest_sum);
      return error ? std::optional(error->Total()) : std::nullopt;
    });
  }

  bool IsTypical() const override {
    return Bits(op_.x.dtype()) <= 8 && Bits(op_.w.dtype()) <= 8 && Bits(op_.output.dtype) <= 8 &&
           std::holds_alternative<ScaleRatio>(op_.rescaling->ratio);
  }

  Tensors DerivedInputs() const override {
    if (arithmetic_.pipeline != A::Pipeline::kInteger) return {};
    return FixedPointOf(arithmetic_.requantize, arithmetic_.product, *op_.rescaling);
  }

 private:
  ElementValue NoteFloatSum(size_t index, const ScaleRatio& scales, Steps& steps) {
    constexpr std::string_view kTerms = "f32((x - zx) * si) * f32((w - zw) * sk)";
    if (arithmetic_.order == A::Order::kAny)
      return contraction_->UnorderedSum(index, scales).Result(kTerms, steps);
    return steps.Note("sum", contraction_->OrderedSum(index, scales),
                      "the float32 sum of {}: fused over runs of 128 channels, then tap by tap",
                      kTerms);
  }

  // Everything after the sum is monotone, so the ends of its enclosure give those of the output.
  ElementValue FloatElement(size_t index, size_t channel, Steps& steps) {
    const auto& scales = std::get<ScaleRatio>(op_.rescaling->ratio);
    stage_.NoteScales(channel, steps);
    const Real b = stage_.RealBias(channel, steps);
    const ElementValue sum = NoteFloatSum(index, scales, steps);
    Real y = stage_.QuantizedSum(sum.value, b, steps);
    if (!sum.enclosure) return y;
    Steps ends;
    Interval codes = {stage_.QuantizedSum(sum.enclosure->low, b, ends),
                      stage_.QuantizedSum(sum.enclosure->high, b, ends)};
    steps.Require(ends.broken_condition().empty() && !ValueAt(scales.output, 0).is_zero(),
                  "that holds in every order of the sum");
    if (codes.low > codes.high) std::swap(codes.low, codes.high);
    return codes.low == codes.high ? ElementValue(y) : ElementValue(y, codes);
  }

  const WeightedOp& op_;
  A arithmetic_;
  std::unique_ptr<Contraction> contraction_;
  OutputStage stage_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeWeightedEvaluator(const WeightedOp& op, const A& arithmetic,
                                                 std::unique_ptr<Contraction> contraction) {
  if (!op.misread_sums.empty())
    contraction = std::make_unique<MisreadSums>(op, std::move(contraction));
  if (!op.rescaling) return std::make_unique<RawSums>(op, arithmetic, std::move(contraction));
  return std::make_unique<RescaledSums>(op, arithmetic, std::move(contraction));
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const PlainConvOp& op, const A& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<Gathering<ConvOp>>(op));
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const DepthwiseConvOp& op, const A& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<Gathering<ConvOp>>(op));
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const FullyConnectedOp& op, const A& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<Gathering<DenseOp>>(op));
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MatMulOp& op, const A& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<Gathering<DenseOp>>(op));
}

}  // namespace qverify::reference
