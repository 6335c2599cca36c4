#include "optimized/api/observer.h"

#include <utility>

#include "optimized/api/internal/elementwise.h"
#include "optimized/api/internal/histogram.h"
#include "optimized/api/internal/min_max.h"
#include "optimized/api/internal/range_search.h"
#include "optimized/api/internal/slices.h"

namespace qverify::api {
namespace {

using internal::Histogram;

constexpr size_t kMaxHistograms = size_t{1} << 15;  // 1 GiB of them.

Histogram::Spacing SpacingFor(ObserverKind kind) {
  const bool linear = kind == ObserverKind::kKLDivergence || kind == ObserverKind::kEntropy;
  return linear ? Histogram::Spacing::kLinear : Histogram::Spacing::kLogarithmic;
}

// In double, since the difference of two floats may overflow.
float Averaged(double old_value, double new_value, double weight) {
  return static_cast<float>(old_value + weight * (new_value - old_value));
}

void Count(const internal::Stretch& stretch, std::vector<Histogram>& histograms) {
  if (stretch.stride == 0) return histograms[stretch.slice].Add(stretch.values);
  for (size_t i = 0; i < stretch.values.size(); ++i) {
    histograms[stretch.slice + i].Add(stretch.values.subspan(i, 1));
  }
}

}  // namespace

Status ObserverOptions::Validate() const {
  if (!(averaging_constant > 0 && averaging_constant < 1)) {
    return Status::Invalid("averaging_constant must be above 0 and below 1");
  }
  if (!(percentile > 50 && percentile <= 100)) {
    return Status::Invalid("percentile must be above 50 and at most 100");
  }
  return {};
}

Observer::Observer(const Scheme& scheme, const ObserverOptions& options, Device device)
    : scheme_(scheme), options_(options), device_(std::move(device)) {}
Observer::Observer(const Observer&) = default;
Observer::Observer(Observer&&) noexcept = default;
Observer& Observer::operator=(const Observer&) = default;
Observer& Observer::operator=(Observer&&) noexcept = default;
Observer::~Observer() = default;

Result<Observer> Observer::Create(const Scheme& scheme, const ObserverOptions& options,
                                  const Device& device) {
  if (const Status status = scheme.Validate(); !status.ok()) return status;
  if (const Status status = options.Validate(); !status.ok()) return status;
  return Observer(scheme, options, device);
}

bool Observer::has_histograms() const {
  return options_.kind != ObserverKind::kMinMax && options_.kind != ObserverKind::kMovingAverage;
}

Status Observer::Observe(const Tensor& batch) {
  if (!IsReal(batch.dtype())) return Status::Invalid("observed values need a float type");
  const Result<Shape> param_shape = scheme_.ParamShape(batch.shape());
  if (!param_shape.ok()) return param_shape.status();
  if (has_observed() && *param_shape != param_shape_) {
    return Status::Invalid("the batch has other channels, groups or blocks than the first");
  }
  if (has_histograms() && ElementCount(*param_shape) > kMaxHistograms) {
    return Status::Unsupported("an observer keeps at most 32768 histograms");
  }
  if (batch.size() == 0) return {};

  const internal::Float32s floats(batch);
  const Result<std::vector<Range>> ranges =
      internal::SliceRanges(floats.values(), batch.shape(), scheme_, device_.target());
  if (!ranges.ok()) return ranges.status();
  param_shape_ = *param_shape;
  Merge(*ranges);
  if (!has_histograms()) return {};

  histograms_.resize(ranges_.size(), Histogram(SpacingFor(options_.kind)));
  for (size_t i = 0; i < ranges_.size(); ++i) histograms_[i].Cover(ranges_[i]);
  internal::ForEachStretch(floats.values(), batch.shape(), scheme_,
                           [&](const internal::Stretch& stretch) { Count(stretch, histograms_); });
  return {};
}

void Observer::Merge(const std::vector<Range>& batch_ranges) {
  if (!has_observed()) ranges_ = batch_ranges;
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const Range old = ranges_[i];
    const Range batch = batch_ranges[i];
    if (options_.kind == ObserverKind::kMovingAverage) {
      ranges_[i] = {Averaged(old.min, batch.min, options_.averaging_constant),
                    Averaged(old.max, batch.max, options_.averaging_constant)};
    } else {
      ranges_[i] = {std::min(old.min, batch.min), std::max(old.max, batch.max)};
    }
  }
}

Range Observer::RangeOfSlice(size_t slice) const {
  switch (options_.kind) {
    case ObserverKind::kHistogram:
      return internal::LeastErrorRange(histograms_[slice], scheme_);
    case ObserverKind::kPercentile:
      return internal::PercentileRange(histograms_[slice], options_.percentile);
    case ObserverKind::kKLDivergence:
      return internal::LeastDivergenceRange(histograms_[slice], scheme_);
    case ObserverKind::kEntropy:
      return internal::MostEntropyRange(histograms_[slice], scheme_);
    default:
      return ranges_[slice];
  }
}

Result<std::vector<Range>> Observer::Ranges() const {
  if (!has_observed()) return Status::Invalid("no values have been observed");
  std::vector<Range> ranges(ranges_.size());
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = RangeOfSlice(i);
  return ranges;
}

Result<QParams> Observer::Params() const {
  if (scheme_.keeps_only_signs()) {
    return Status::Invalid("a binary or ternary scale needs the tensor; use ChooseParams()");
  }
  const Result<std::vector<Range>> ranges = Ranges();
  if (!ranges.ok()) return ranges.status();
  return internal::ParamsOfRanges(*ranges, scheme_, device_);
}

Result<QParams> ChooseParams(const Tensor& x, const Scheme& scheme, const Device& device) {
  Result<Observer> observer = Observer::Create(scheme, {}, device);
  if (!observer.ok()) return observer.status();
  if (const Status status = observer->Observe(x); !status.ok()) return status;
  if (!scheme.keeps_only_signs()) return observer->Params();
  const Result<std::vector<Range>> ranges = observer->Ranges();
  if (!ranges.ok()) return ranges.status();
  return internal::SignParams(x, scheme.mode, ranges->front().peak());
}

}  // namespace qverify::api
