#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/operators/rescaler.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

class Requantize : public Evaluator {
 public:
  Requantize(const RequantizeOp& op, const RequantizeArithmetic& arithmetic)
      : op_(op),
        arithmetic_(arithmetic),
        map_(op.x.shape(), op.placement),
        ratio_check_(arithmetic, std::nullopt, op.rescaling, map_.entries()) {}

  std::string_view Refusal() const override { return RescalingRefusal(arithmetic_, op_.rescaling); }

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const size_t entry = map_.EntryOf(index);
    ratio_check_.Require(steps);
    const Real x = steps.Note("x", ValueAt(op_.x, index));
    const Real zx = steps.Note("zx", Parameter(op_.input_zero_point, entry));
    const Rescaler& rescaler = RescalerOf(entry, steps);
    const Real v = steps.Note("v", x - zx, "x - zx");
    rescaler.RequireInput(v, steps);
    return steps.NoteClamp("y", rescaler.Level(v, steps), op_.output.range);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    const size_t entry = map_.EntryOf(index);
    const Real v = ValueAt(op_.x, index) - Parameter(op_.input_zero_point, entry);
    const Real level =
        v * ExactRatio(op_.rescaling, entry) + Parameter(op_.rescaling.output_zero_point, entry);
    return Abs(y - Clamp(level, op_.output.range));
  }

  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(map_.entries(), [&](size_t entry) {
      Steps steps;
      const Real largest = Reach(RangeOf(op_.x.dtype()), Parameter(op_.input_zero_point, entry));
      const auto error = RescalerOf(entry, steps).ErrorBound(op_.output.range, largest);
      return error ? std::optional(error->Total()) : std::nullopt;
    });
  }

  bool IsTypical() const override {
    const auto* scales = std::get_if<ScaleRatio>(&op_.rescaling.ratio);
    return Bits(op_.output.dtype) <= 8 && Bits(op_.x.dtype()) <= 32 && scales != nullptr;
  }

  Tensors DerivedInputs() const override {
    return FixedPointOf(arithmetic_, std::nullopt, op_.rescaling);
  }

 private:
  const Rescaler& RescalerOf(size_t entry, Steps& steps) {
    return rescalers_.Get(entry, steps, [&](Steps& own) {
      return Rescaler(arithmetic_, std::nullopt, op_.rescaling, entry, own);
    });
  }

  const RequantizeOp& op_;
  RequantizeArithmetic arithmetic_;
  ParameterMap map_;
  RatioCheck ratio_check_;
  PerEntry<Rescaler> rescalers_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const RequantizeOp& op,
                                         const RequantizeArithmetic& arithmetic) {
  return std::make_unique<Requantize>(op, arithmetic);
}

}  // namespace qverify::reference
