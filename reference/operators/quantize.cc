#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/operators/level.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = QuantizeArithmetic;

class Quantize : public Evaluator {
 public:
  Quantize(const QuantizeOp& op, const A& arithmetic)
      : op_(op), arithmetic_(arithmetic), map_(op.x.shape(), op.placement) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real x = steps.Note("x", ValueAt(op_.x, index));
    Real level = Rule(map_.EntryOf(index), steps).Level(x, steps);
    if (arithmetic_.overflow == A::Overflow::kUndefinedAbove) {
      steps.Require(Bits(op_.output.dtype) < 32 || level < Real::PowerOfTwo(31),
                    "an int32 result is below 2^31");
    }
    if (arithmetic_.range == A::Range::kInt8) {
      level = steps.Note("level", Clamp(level, -128, 127), "clamp(level, -128, 127)");
    }
    return steps.NoteClamp("y", level, op_.output.range);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    Steps steps;
    const LevelRule& rule = Rule(map_.EntryOf(index), steps);
    const Real level = ValueAt(op_.x, index) / rule.scale() + rule.zero_point();
    return Abs(y - Clamp(level, op_.output.range));
  }

  std::optional<Real> ErrorBound() override {
    if (arithmetic_.range != A::Range::kType) return std::nullopt;
    return WorstOverEntries(map_.entries(), [&](size_t entry) {
      Steps steps;
      return Rule(entry, steps).ErrorBound(op_.output.range);
    });
  }

  bool IsTypical() const override {
    return op_.x.dtype() == DType::kFloat32 && Bits(op_.output.dtype) <= 8;
  }

 private:
  const LevelRule& Rule(size_t entry, Steps& steps) {
    return rules_.Get(entry, steps, [&](Steps& own) {
      const Real z = own.Note("z", Parameter(op_.zero_point, entry));
      return LevelRule(arithmetic_, op_.x.dtype(), Parameter(op_.scale, entry), z, own);
    });
  }

  const QuantizeOp& op_;
  A arithmetic_;
  ParameterMap map_;
  PerEntry<LevelRule> rules_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const QuantizeOp& op, const A& arithmetic) {
  return std::make_unique<Quantize>(op, arithmetic);
}

}  // namespace qverify::reference
