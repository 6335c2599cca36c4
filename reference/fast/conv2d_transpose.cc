// The transposed convolution's sums, a band of outputs at a time and in machine integers.

#include "reference/operators/conv2d_transpose.h"

#include <algorithm>

#include "reference/fast/conv_float_grid.h"
#include "reference/fast/conv_scatter.h"
#include "reference/fast/evaluators.h"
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

// For a band whose scales are too small or too large for the grid, and so need the definition.
template <class Define>
auto EachOf(const Band& band, const Define& define) {
  std::vector<decltype(define(0))> values;
  values.reserve(band.size);
  for (size_t i = 0; i < band.size; ++i) values.push_back(define(band.first + i));
  return values;
}

class BandedConvolution final : public TransposedConvolution {
 public:
  explicit BandedConvolution(const TransposedConvOp& op)
      : TransposedConvolution(op), op_(op), sums_(op), leaves_(op), unordered_(op), ordered_(op) {}

  size_t ChannelOf(size_t index) const override { return OutputChannelOf(op_, index); }

  Real Sum(size_t index) override {
    return sums_.At(index, [&](const Band& band) { return Accumulators(op_, band); });
  }

  bool FitsInt16(size_t index) override {
    return leaves_.At(index, [&](const Band& band) { return LeavesInt16(op_, band); }) == 0;
  }

  FloatSum UnorderedSum(size_t index, const ScaleRatio& scales) override {
    return unordered_.At(index, [&](const Band& band) {
      if (LiesOnGrid(scales, band)) return UnorderedSumsOnGrid(op_, scales, band);
      return EachOf(band, [&](size_t at) { return Contraction::UnorderedSum(at, scales); });
    });
  }

  Real OrderedSum(size_t index, const ScaleRatio& scales) override {
    return ordered_.At(index, [&](const Band& band) {
      if (LiesOnGrid(scales, band)) return OrderedSumsOnGrid(op_, scales, band);
      return EachOf(band, [&](size_t at) { return Contraction::OrderedSum(at, scales); });
    });
  }

 private:
  const TransposedConvOp& op_;
  Banded<int64_t> sums_;
  Banded<uint8_t> leaves_;
  Banded<FloatSum> unordered_;
  Banded<Real> ordered_;
};

}  // namespace

std::unique_ptr<Evaluator> MakeFastEvaluator(const TransposedConvOp& op,
                                             const ConvArithmetic& arithmetic) {
  return MakeWeightedEvaluator(op, {arithmetic}, std::make_unique<BandedConvolution>(op));
}

}  // namespace qverify::reference
