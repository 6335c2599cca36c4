#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "optimized/api/observer.h"

namespace qverify::api::internal {

// So many values lie between `low` and `high`.
struct Bin {
  double low = 0;
  double high = 0;
  double count = 0;

  double middle() const { return (low + high) / 2; }
};

// A fixed number of bins that follow a growing range. Each old bin lies wholly inside a new one, so
// the counts are exact, and do not depend on how the values were cut into batches.
class Histogram {
 public:
  static constexpr size_t kBins = 4096;

  enum class Spacing : uint8_t {
    kLinear,       // Of one width, a power of two.
    kLogarithmic,  // 64 for each factor of two, over the 32 factors below the peak.
  };

  explicit Histogram(Spacing spacing) : grid_{.spacing = spacing} {}

  // Makes room for `range`, which must hold every earlier one.
  void Cover(Range range);
  // Needs values within that range.
  void Add(std::span<const float> values);

  Range range() const { return range_; }
  double linear_width() const { return 1 / grid_.bins_per_unit; }

  // Those that are not empty, in order, cut to range(). Zeros are in none of them.
  std::vector<Bin> Bins() const;
  uint64_t zeros() const { return zeros_; }

 private:
  // Numbers the bins by keys: bin k reaches from Edge(k) to Edge(k + 1).
  struct Grid {
    int64_t Key(float value) const;
    double Edge(int64_t key) const;
    // A value that has this key.
    float Member(int64_t key) const;
    bool operator==(const Grid&) const = default;

    Spacing spacing;
    int64_t first_key = 0;
    double bins_per_unit = 1;  // If linear.
    int64_t lowest_step = 0;   // If logarithmic: the leading bits of the magnitudes of key 0.
  };

  Grid grid_;
  Range range_;
  std::vector<uint64_t> counts_ = std::vector<uint64_t>(kBins);
  uint64_t zeros_ = 0;
};

}  // namespace qverify::api::internal
