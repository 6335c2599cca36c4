#include "reference/operators/conv_float.h"

#include <algorithm>
#include <unordered_map>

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

// Each run of 128 channels is a chain of fused multiply-adds from 0; the runs are added in order.
Real SumOfFusedRuns(const Contribution& terms, Dequantizer& data, Dequantizer& weights) {
  constexpr size_t kRun = 128;
  Real total;
  for (size_t first = 0; first < terms.data.size(); first += kRun) {
    Real run;
    for (size_t i = first; i < std::min(first + kRun, terms.data.size()); ++i) {
      run = F32(data(terms.data[i]) * weights(terms.weights[i]) + run);
    }
    total = F32(total + run);
  }
  return total;
}

}  // namespace

FloatConvolution::FloatConvolution(const ConvOp& op, const ScaleRatio& scales,
                                   ConvArithmetic::Order order) {
  Dequantizer data(ValueAt(scales.input, 0));
  std::vector<Dequantizer> kernels;
  kernels.reserve(scales.kernel.size());
  for (size_t i = 0; i < scales.kernel.size(); ++i) kernels.emplace_back(ValueAt(scales.kernel, i));
  const auto weights_of = [&](const Contribution& terms) -> Dequantizer& {
    return kernels[scales.kernel.rank() == 0 ? 0 : terms.channel];
  };

  if (order == ConvArithmetic::Order::kTapsOfFusedRuns) {
    ordered_.resize(OutputElements(op));
    Scatter(op, [&](const Contribution& terms) {
      Real& sum = ordered_[terms.output];
      sum = F32(sum + SumOfFusedRuns(terms, data, weights_of(terms)));
    });
    return;
  }
  unordered_.assign(OutputElements(op), FloatSum(FloatSum::Terms::kProducts));
  Scatter(op, [&](const Contribution& terms) {
    for (size_t i = 0; i < terms.data.size(); ++i) {
      unordered_[terms.output].Add(data(terms.data[i]) * weights_of(terms)(terms.weights[i]));
    }
  });
}

Outcome FloatConvolution::Sum(size_t index, Steps& steps) const {
  constexpr std::string_view kTerms = "f32((x - zx) * si) * f32((w - zw) * sk)";
  if (ordered_.empty()) return unordered_[index].Result(kTerms, steps);
  return steps.Note("sum", ordered_[index],
                    "the float32 sum of {}: fused over runs of 128 channels, then tap by tap",
                    kTerms);
}

}  // namespace qverify::reference
