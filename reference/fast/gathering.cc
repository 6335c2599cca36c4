// The integer sums of a Gathering, in machine integers. Differences are below 2^16 and an output
// has at most 2^28 terms, so int64 is exact.

#include "reference/operators/gathering.h"

#include <algorithm>

#include "reference/fast/accumulators.h"
#include "reference/fast/evaluators.h"
#include "reference/fast/grid_sums.h"
#include "reference/operators/weighted.h"

namespace qverify::reference {
namespace {

template <class Op>
class FastGathering final : public GridSums<Gathering<Op>, Op> {
 public:
  explicit FastGathering(const Op& op)
      : GridSums<Gathering<Op>, Op>(op),
        op_(op),
        x_(op.x),
        w_(op.w),
        x_zero_(op.input_zero_point.IntAt(0)) {}

  int64_t IntegerSum(size_t index) const {
    int64_t sum = 0;
    ForEachTerm(index,
                [&](int64_t x, int64_t w, int64_t w_zero) { sum += (x - x_zero_) * (w - w_zero); });
    return sum;
  }

  Real Sum(size_t index) override { return IntegerSum(index); }

  Real LossOfPairs(size_t index) override {
    int64_t loss = 0;
    int64_t pair = 0;
    bool is_second = false;
    ForEachTerm(index, [&](int64_t x, int64_t w, int64_t /*w_zero*/) {
      pair = x * w + (is_second ? pair : 0);
      if (is_second) loss += pair - std::clamp<int64_t>(pair, INT16_MIN, INT16_MAX);
      is_second = !is_second;
    });
    return loss;
  }

  bool FitsInt16(size_t index) override {
    constexpr IntRange kInt16 = RangeOf(DType::kInt16);
    bool fits = true;
    ForEachTerm(index, [&](int64_t x, int64_t w, int64_t w_zero) {
      fits = fits && kInt16.Contains(x - x_zero_) && kInt16.Contains(w - w_zero);
    });
    return fits;
  }

 private:
  template <class Action>
  void ForEachTerm(size_t index, const Action& action) const {
    const Runs runs = RunsOf(op_, index);
    const int64_t w_zero = ZeroPointAt(op_.kernel_zero_point, runs.channel);
    for (const Run& run : runs.all) {
      const bool is_padding = run.meets != Run::Meets::kInput;
      for (int64_t i = 0; i < runs.length; ++i)
        action(is_padding ? x_zero_ : x_[run.x + i * runs.x_step], w_[run.w + i * runs.w_step],
               w_zero);
    }
  }

  const Op& op_;
  CodeReader x_;
  CodeReader w_;
  int64_t x_zero_;
};

template <class Op>
std::vector<int64_t> AllSums(const Op& op, size_t outputs) {
  const FastGathering<Op> gathering(op);
  std::vector<int64_t> sums(outputs);
  for (size_t i = 0; i < outputs; ++i) sums[i] = gathering.IntegerSum(i);
  return sums;
}

}  // namespace

std::vector<int64_t> Accumulators(const Operation& weighted) {
  if (const auto* transposed = std::get_if<TransposedConvOp>(&weighted))
    return Accumulators(*transposed);
  if (const auto* conv = PartOf<ConvOp>(weighted))
    return AllSums(*conv, ElementCount(conv->OutputShape(conv->output_channels)));
  const DenseOp& dense = *PartOf<DenseOp>(weighted);
  return AllSums(dense, ElementCount(dense.batch) * dense.rows * dense.output_channels);
}

std::unique_ptr<Evaluator> MakeFastEvaluator(const PlainConvOp& op,
                                             const WeightedArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<FastGathering<ConvOp>>(op));
}

std::unique_ptr<Evaluator> MakeFastEvaluator(const DepthwiseConvOp& op,
                                             const WeightedArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<FastGathering<ConvOp>>(op));
}

std::unique_ptr<Evaluator> MakeFastEvaluator(const FullyConnectedOp& op,
                                             const WeightedArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<FastGathering<DenseOp>>(op));
}

std::unique_ptr<Evaluator> MakeFastEvaluator(const MatMulOp& op,
                                             const WeightedArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, arithmetic, std::make_unique<FastGathering<DenseOp>>(op));
}

}  // namespace qverify::reference
