#include "reference/fast/layer_sums.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "reference/fast/code_reader.h"
#include "reference/operators/runs.h"

namespace qverify::reference {
namespace {

// The largest |code - zero point| of a type.
int64_t LargestDifference(const Tensor& codes, const Tensor& zero_points) {
  const IntRange range = RangeOf(codes.dtype());
  const auto [least, most] = std::ranges::minmax(zero_points.Ints());
  return std::max(range.max - least, most - range.min);
}

// The sum of of(x) * of(w). Compilers vectorize the part that fits int32.
template <class Of>
int64_t Dot(const PackedTerms& terms, size_t safe_terms, const Of& of) {
  int64_t sum = 0;
  for (size_t first = 0; first < terms.x.size(); first += safe_terms) {
    const size_t end = std::min(first + safe_terms, terms.x.size());
    int32_t part = 0;
    for (size_t i = first; i < end; ++i) part += of(terms.x[i]) * of(terms.w[i]);
    sum += part;
  }
  return sum;
}

int64_t LossOf(const PackedTerms& terms, int16_t x_zero, int16_t w_zero) {
  constexpr size_t kPairedTerms = size_t{1} << 15;  // Their loss fits int32.
  const auto product = [&](size_t i) {
    return static_cast<int16_t>(terms.x[i] + x_zero) * static_cast<int16_t>(terms.w[i] + w_zero);
  };
  int64_t loss = 0;
  for (size_t first = 0; first < terms.x.size(); first += kPairedTerms) {
    const size_t pairs = std::min(kPairedTerms, terms.x.size() - first) / 2;
    int32_t part = 0;
    for (size_t i = 0; i < pairs; ++i) {
      const int32_t pair = product(first + 2 * i) + product(first + 2 * i + 1);
      part += pair - std::clamp<int32_t>(pair, INT16_MIN, INT16_MAX);
    }
    loss += part;
  }
  return loss;
}

}  // namespace

std::shared_ptr<LayerSums> LayerSums::Of(const Case& input) {
  thread_local std::shared_ptr<LayerSums> last;
  if (last && last->input_.data() == input.data()) return last;
  last.reset();
  const WeightedOp& op = *PartOf<WeightedOp>(input.operation());
  const int64_t of_x = LargestDifference(op.x, op.input_zero_point);
  const int64_t of_w = LargestDifference(op.w, op.kernel_zero_point);
  if (of_w > INT16_MAX) return nullptr;
  // Data of 16 bits seldom has its one lowest code, whose magnitude does not fit.
  if (of_x > INT16_MAX) {
    const CodeReader x(op.x);
    const int32_t zero_point = ZeroPointAt(op.input_zero_point, 0);
    for (size_t i = 0; i < op.x.size(); ++i) {
      if (std::abs(x[i] - zero_point) > INT16_MAX) return nullptr;
    }
  }
  last = std::make_shared<LayerSums>(input, std::min<int64_t>(of_x, INT16_MAX) * of_w);
  return last;
}

LayerSums::LayerSums(Case input, int64_t largest_term)
    : input_(std::move(input)),
      safe_terms_(INT32_MAX / largest_term),
      layer_(Packed(input_.operation())) {}

template <class Compute>
int64_t LayerSums::Kept(std::vector<int32_t>& known, size_t index, const Compute& compute) {
  constexpr int32_t kUnknown = INT32_MIN;
  if (known.empty()) known.assign(ElementCount(input_.outputs().front().shape), kUnknown);
  if (known[index] != kUnknown) return known[index];
  const int64_t result = compute(layer_->At(index));
  if (std::in_range<int32_t>(result)) known[index] = static_cast<int32_t>(result);
  return result;
}

int64_t LayerSums::Sum(size_t index) {
  return Kept(sums_, index, [&](const PackedTerms& terms) {
    return Dot(terms, safe_terms_, [](int16_t factor) { return factor; });
  });
}

int64_t LayerSums::Magnitude(size_t index) {
  return Kept(magnitudes_, index, [&](const PackedTerms& terms) {
    return Dot(terms, safe_terms_,
               [](int16_t factor) { return std::max(factor, static_cast<int16_t>(-factor)); });
  });
}

int64_t LayerSums::LossOfPairs(size_t index) {
  return Kept(losses_, index, [&](const PackedTerms& terms) {
    const WeightedOp& op = *PartOf<WeightedOp>(input_.operation());
    return LossOf(terms, static_cast<int16_t>(ZeroPointAt(op.input_zero_point, 0)),
                  static_cast<int16_t>(ZeroPointAt(op.kernel_zero_point, Channel(index))));
  });
}

}  // namespace qverify::reference
