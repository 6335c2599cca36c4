// Calibration: from data to ranges, and from ranges to parameters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "optimized/api/basics.h"
#include "optimized/api/device.h"
#include "optimized/api/scheme.h"

namespace qverify::api {

namespace internal {

class Histogram;
}

struct Range {
  float min = 0;
  float max = 0;

  float peak() const { return std::max(-min, max); }
  bool operator==(const Range&) const = default;
};

enum class ObserverKind : uint8_t {
  kMinMax,
  kMovingAverage,  // Of each batch's minimum and maximum.
  kHistogram,      // The range with the least squared error.
  kPercentile,
  kKLDivergence,  // The range whose codes best keep the shape of the distribution.
  kEntropy,       // The range whose codes have the most entropy.
};

struct ObserverOptions {
  ObserverKind kind = ObserverKind::kMinMax;
  float averaging_constant = 0.01F;  // The weight of a new batch. Above 0 and below 1.
  double percentile = 99.99;         // Of the upper end. Above 50 and at most 100.

  Status Validate() const;
  bool operator==(const ObserverOptions&) const = default;
};

// Finds a range for each slice of a scheme. Its memory does not grow with the data: 8 bytes a slice
// for the first two kinds, and 32 KiB for the others.
class Observer {
 public:
  static Result<Observer> Create(const Scheme& scheme, const ObserverOptions& options = {},
                                 const Device& device = {});

  Observer(const Observer&);
  Observer(Observer&&) noexcept;
  Observer& operator=(const Observer&);
  Observer& operator=(Observer&&) noexcept;
  ~Observer();

  // Batches may differ in shape, but not in their slices. A refused or empty one changes nothing.
  Status Observe(const Tensor& batch);

  bool has_observed() const { return !ranges_.empty(); }

  // One for each slice.
  Result<std::vector<Range>> Ranges() const;

  // From Ranges(), widened to hold 0, by the device's arithmetic. Not for binary and ternary
  // schemes, whose scale comes from the tensor itself.
  Result<QParams> Params() const;

 private:
  Observer(const Scheme& scheme, const ObserverOptions& options, Device device);

  bool has_histograms() const;
  void Merge(const std::vector<Range>& batch_ranges);
  Range RangeOfSlice(size_t slice) const;

  Scheme scheme_;
  ObserverOptions options_;
  Device device_;
  Shape param_shape_;
  std::vector<Range> ranges_;
  std::vector<internal::Histogram> histograms_;
};

// Parameters from the least and the greatest element of each slice of `x`, for any scheme.
Result<QParams> ChooseParams(const Tensor& x, const Scheme& scheme, const Device& device = {});

}  // namespace qverify::api
