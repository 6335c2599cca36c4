// The ordinary convolutions and the products of matrices: each output gathers its own runs.

#pragma once

#include "reference/operators/contraction.h"
#include "reference/operators/runs.h"
#include "reference/rounding.h"

namespace qverify::reference {

// `Op` is ConvOp or DenseOp.
template <class Op>
class Gathering : public Contraction {
 public:
  explicit Gathering(const Op& op) : Contraction(op), op_(op) {}

  size_t ChannelOf(size_t index) const override { return reference::ChannelOf(op_, index); }

  // The padding holds the zero point.
  std::vector<Tap> TapsOf(size_t index) const override {
    const Runs runs = RunsOf(op_, index);
    std::vector<Tap> taps;
    for (const Run& run : runs.all) {
      Tap& tap = taps.emplace_back();
      for (int64_t i = 0; i < runs.length; ++i) {
        tap.push_back({run.meets == Run::Meets::kInput ? ValueAt(op_.x, run.x + i * runs.x_step)
                                                       : ValueAt(op_.input_zero_point, 0),
                       ValueAt(op_.w, run.w + i * runs.w_step)});
      }
    }
    return taps;
  }

 private:
  const Op& op_;
};

}  // namespace qverify::reference
