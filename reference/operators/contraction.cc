#include "reference/operators/contraction.h"

#include <algorithm>

#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {

std::vector<Tap> Contraction::Differences(size_t index) const {
  const Real zx = Parameter(op_.input_zero_point, 0);
  const Real zw = Parameter(op_.kernel_zero_point, ChannelOf(index));
  std::vector<Tap> taps = TapsOf(index);
  for (Tap& tap : taps) {
    for (Term& term : tap) term = {term.x - zx, term.w - zw};
  }
  return taps;
}

std::vector<Tap> Contraction::Dequantized(size_t index, const ScaleRatio& scales) const {
  const Real si = Parameter(scales.input, 0);
  const Real sk = Parameter(scales.kernel, ChannelOf(index));
  std::vector<Tap> taps = Differences(index);
  for (Tap& tap : taps) {
    for (Term& term : tap) term = {F32(term.x * si), F32(term.w * sk)};
  }
  return taps;
}

Real Contraction::Sum(size_t index) {
  Real sum;
  for (const Tap& tap : Differences(index)) {
    for (const Term& term : tap) sum = sum + term.x * term.w;
  }
  return sum;
}

Real Contraction::LossOfPairs(size_t index) {
  std::vector<Real> products;
  for (const Tap& tap : TapsOf(index)) {
    for (const Term& term : tap) products.push_back(term.x * term.w);
  }
  Real loss;
  for (size_t i = 1; i < products.size(); i += 2) {
    const Real pair = products[i - 1] + products[i];
    loss = loss + pair - Clamp(pair, RangeOf(DType::kInt16));
  }
  return loss;
}

bool Contraction::FitsInt16(size_t index) {
  const auto fits = [](const Term& term) {
    return IsIn(term.x, RangeOf(DType::kInt16)) && IsIn(term.w, RangeOf(DType::kInt16));
  };
  return std::ranges::all_of(Differences(index),
                             [&](const Tap& tap) { return std::ranges::all_of(tap, fits); });
}

FloatSum Contraction::UnorderedSum(size_t index, const ScaleRatio& scales) {
  FloatSum sum(FloatSum::Terms::kProducts);
  for (const Tap& tap : Dequantized(index, scales)) {
    for (const Term& term : tap) sum.Add(term.x * term.w);
  }
  return sum;
}

Real Contraction::OrderedSum(size_t index, const ScaleRatio& scales) {
  Real sum;
  for (const Tap& tap : Dequantized(index, scales)) {
    Real of_tap;
    for (size_t first = 0; first < tap.size(); first += kFusedRun) {
      Real run;
      for (size_t i = first; i < std::min(first + kFusedRun, tap.size()); ++i)
        run = F32(tap[i].x * tap[i].w + run);
      of_tap = F32(of_tap + run);
    }
    sum = F32(sum + of_tap);
  }
  return sum;
}

}  // namespace qverify::reference
