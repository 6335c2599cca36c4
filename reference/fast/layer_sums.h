// The integer sums of a layer with weights. They are the same under every arithmetic, and a dump is
// held to many, so each is worked out once.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/case.h"
#include "reference/fast/packed_layer.h"

namespace qverify::reference {

class LayerSums {
 public:
  // Each thread keeps those of the last case that it was asked about. Null unless every
  // code - zero point fits int16.
  static std::shared_ptr<LayerSums> Of(const Case& input);

  // `largest_term` bounds every |(x - zx) * (w - zw)|.
  LayerSums(Case input, int64_t largest_term);

  size_t Channel(size_t index) const { return layer_->Channel(index); }
  // Of (x - zx) * (w - zw).
  int64_t Sum(size_t index);
  // Of the magnitudes of those terms.
  int64_t Magnitude(size_t index);
  // What is lost if each two neighbouring x * w are added with saturation to int16.
  int64_t LossOfPairs(size_t index);

 private:
  // A result that does not fit int32 is not kept.
  template <class Compute>
  int64_t Kept(std::vector<int32_t>& known, size_t index, const Compute& compute);

  Case input_;
  size_t safe_terms_;  // So many always fit int32.
  std::unique_ptr<PackedLayer> layer_;
  std::vector<int32_t> sums_;
  std::vector<int32_t> magnitudes_;
  std::vector<int32_t> losses_;
};

}  // namespace qverify::reference
