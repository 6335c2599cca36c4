// The transposed convolution's sums, a band of outputs at a time and in machine integers.

#include "reference/operators/conv2d_transpose.h"

#include <algorithm>

#include "reference/fast/conv_scatter.h"
#include "reference/fast/evaluators.h"
#include "reference/fast/grid_sums.h"
#include "reference/operators/weighted.h"

namespace qverify::reference {
namespace {

// For each output of the band, whether a difference of one of its terms is outside int16.
std::vector<uint8_t> LeavesInt16(const TransposedConvOp& op, const Band& band) {
  std::vector<uint8_t> leaves(band.size);
  if (Bits(op.x.dtype()) < 16 && Bits(op.w.dtype()) < 16) return leaves;
  const auto is_outside = [](int32_t value) { return !RangeOf(DType::kInt16).Contains(value); };
  Operands(op, band).Scatter([&](const Contribution& terms) {
    if (std::ranges::any_of(terms.data, is_outside) ||
        std::ranges::any_of(terms.weights, is_outside))
      leaves[terms.output] = 1;
  });
  return leaves;
}

class BandedConvolution final : public GridSums<TransposedConvolution, ConvOp> {
 public:
  explicit BandedConvolution(const TransposedConvOp& op)
      : GridSums(op), op_(op), sums_(op), leaves_(op) {}

  size_t ChannelOf(size_t index) const override { return OutputChannelOf(op_, index); }

  Real Sum(size_t index) override {
    return sums_.At(index, [&](const Band& band) { return Accumulators(op_, band); });
  }

  bool FitsInt16(size_t index) override {
    return leaves_.At(index, [&](const Band& band) { return LeavesInt16(op_, band); }) == 0;
  }

 private:
  const TransposedConvOp& op_;
  Banded<int64_t> sums_;
  Banded<uint8_t> leaves_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeFastEvaluator(const TransposedConvOp& op,
                                             const ConvArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, {arithmetic}, std::make_unique<BandedConvolution>(op));
}

}  // namespace qverify::reference
