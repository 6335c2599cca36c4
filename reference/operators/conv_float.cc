#include "reference/operators/conv_float.h"

#include <algorithm>
#include <unordered_map>

#include "reference/operators/conv_float_grid.h"
#include "reference/operators/conv_scatter.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

// f32(difference * scale), worked out once for each difference.
class Dequantizer {
 public:
  explicit Dequantizer(Real scale) : scale_(std::move(scale)) {}

  const Real& operator()(int32_t difference) {
    const auto [entry, is_new] = values_.try_emplace(difference);
    if (is_new) entry->second = F32(difference * scale_);
    return entry->second;
  }

 private:
  Real scale_;
  std::unordered_map<int32_t, Real> values_;
};

// One for each channel of a band.
std::vector<Dequantizer> KernelDequantizers(const ScaleRatio& scales, const Band& band) {
  std::vector<Dequantizer> kernels;
  kernels.reserve(band.channels.size());
  for (int64_t channel = band.channels.begin; channel < band.channels.end; ++channel)
    kernels.emplace_back(Parameter(scales.kernel, channel));
  return kernels;
}

// Each run of 128 channels is a chain of fused multiply-adds from 0; the runs are added in order.
Real SumOfFusedRuns(const Contribution& terms, Dequantizer& data, Dequantizer& weights) {
  Real total;
  for (size_t first = 0; first < terms.data.size(); first += kFusedRun) {
    Real run;
    for (size_t i = first; i < std::min(first + kFusedRun, terms.data.size()); ++i) {
      run = F32(data(terms.data[i]) * weights(terms.weights[i]) + run);
    }
    total = F32(total + run);
  }
  return total;
}

}  // namespace

FloatConvolution::FloatConvolution(const ConvOp& op, const ScaleRatio& scales,
                                   ConvArithmetic::Order order)
    : op_(op), scales_(scales), order_(order), ordered_(op), unordered_(op) {}

std::vector<Real> FloatConvolution::OrderedSums(const Band& band) const {
  if (LiesOnGrid(scales_, band)) return OrderedSumsOnGrid(op_, scales_, band);
  Dequantizer data(ValueAt(scales_.input, 0));
  std::vector<Dequantizer> kernels = KernelDequantizers(scales_, band);
  std::vector<Real> sums(band.size);
  Operands(op_, band).Scatter([&](const Contribution& terms) {
    Dequantizer& weights = kernels[terms.channel - band.channels.begin];
    sums[terms.output] = F32(sums[terms.output] + SumOfFusedRuns(terms, data, weights));
  });
  return sums;
}

std::vector<FloatSum> FloatConvolution::UnorderedSums(const Band& band) const {
  if (LiesOnGrid(scales_, band)) return UnorderedSumsOnGrid(op_, scales_, band);
  Dequantizer data(ValueAt(scales_.input, 0));
  std::vector<Dequantizer> kernels = KernelDequantizers(scales_, band);
  std::vector<FloatSum> sums(band.size, FloatSum(FloatSum::Terms::kProducts));
  Operands(op_, band).Scatter([&](const Contribution& terms) {
    Dequantizer& weights = kernels[terms.channel - band.channels.begin];
    for (size_t i = 0; i < terms.data.size(); ++i)
      sums[terms.output].Add(data(terms.data[i]) * weights(terms.weights[i]));
  });
  return sums;
}

Outcome FloatConvolution::Sum(size_t index, Steps& steps) {
  constexpr std::string_view kTerms = "f32((x - zx) * si) * f32((w - zw) * sk)";
  if (order_ == ConvArithmetic::Order::kAny) {
    return unordered_.At(index, [&](const Band& band) { return UnorderedSums(band); })
        .Result(kTerms, steps);
  }
  const Real& sum = ordered_.At(index, [&](const Band& band) { return OrderedSums(band); });
  return steps.Note("sum", sum,
                    "the float32 sum of {}: fused over runs of 128 channels, then tap by tap",
                    kTerms);
}

}  // namespace qverify::reference
