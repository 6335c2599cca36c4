#pragma once

#include "reference/fast/code_reader.h"
#include "reference/fast/float_grid.h"
#include "reference/operators/contraction.h"
#include "reference/operators/runs.h"

namespace qverify::reference {

// The contraction `Plain` of an `Op`, with the float32 sums of float_grid.h.
template <class Plain, class Op>
class GridSums : public Plain {
 public:
  template <class Own>
  explicit GridSums(const Own& op) : Plain(op), op_(op) {}

  FloatSum UnorderedSum(size_t index, const ScaleRatio& scales) override {
    std::optional<FloatSum> sum = UnorderedSumOnGrid(TermsAt(index), scales);
    return sum ? *std::move(sum) : Plain::UnorderedSum(index, scales);
  }

  Real OrderedSum(size_t index, const ScaleRatio& scales) override {
    std::optional<Real> sum = OrderedSumOnGrid(TermsAt(index), scales);
    return sum ? *std::move(sum) : Plain::OrderedSum(index, scales);
  }

 private:
  const IntegerTerms& TermsAt(size_t index) {
    const Runs runs = RunsOf(op_, index);
    const CodeReader x(op_.x);
    const CodeReader w(op_.w);
    const int32_t x_zero = ZeroPointAt(op_.input_zero_point, 0);
    const int32_t w_zero = ZeroPointAt(op_.kernel_zero_point, runs.channel);
    terms_.channel = runs.channel;
    terms_.tap_length = runs.length;
    const size_t count =
        runs.length * std::ranges::count(runs.all, Run::Meets::kInput, &Run::meets);
    terms_.x.resize(count);
    terms_.w.resize(count);
    size_t done = 0;
    for (const Run& run : runs.all) {
      for (int64_t i = 0; run.meets == Run::Meets::kInput && i < runs.length; ++i, ++done) {
        terms_.x[done] = x[run.x + i * runs.x_step] - x_zero;
        terms_.w[done] = w[run.w + i * runs.w_step] - w_zero;
      }
    }
    return terms_;
  }

  const Op& op_;
  IntegerTerms terms_;
};

}  // namespace qverify::reference
