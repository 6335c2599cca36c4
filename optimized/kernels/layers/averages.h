// Turns groups of codes into their means. It collects their totals, so that many are finished at
// once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/kernels/codes_layer.h"
#include "optimized/kernels/internal/walk.h"
#include "optimized/kernels/internal/wide_stages.h"
#include "optimized/kernels/layers/stages.h"

namespace qverify::kernels::internal {

struct MeanRule {
  // Needs valid parameters. `most` is the size of the largest group.
  Status Check(double most) const;

  CodesParams params;
  MeanArithmetic arithmetic;
  const LayerStages* stages = nullptr;
  const WideStages* wide_stages = nullptr;
};

// Writes consecutive outputs, the last of them in Flush.
class Averages {
 public:
  Averages(const MeanRule& rule, std::byte* y) : rule_(rule), y_(y) {}

  // Of the `size` codes that count, those which the group lacks are the zero point.
  void Add(CodeGroup group, int64_t size);
  void Flush();

 private:
  // Fills `values_` with the numbers that the last step rounds, and gives what is added after that.
  int64_t Scale();
  template <class Formula>
  void FromTotals(const Formula& formula);

  const MeanRule& rule_;
  std::byte* y_;
  size_t waiting_ = 0;
  int64_t size_ = 0;  // Of each group that waits.
  Lanes<int32_t> totals_;
  Lanes<float> real_totals_;
  Lanes<double> values_;
  Lanes<int64_t> codes_;
};

}  // namespace qverify::kernels::internal
