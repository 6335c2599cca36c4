// A layer's sums are worked out a band of outputs at a time, so that memory does not grow with the
// layer, and one element costs little.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/operations.h"

namespace qverify::reference {

// The positions from `begin` up to, but not including, `end`.
struct Positions {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool Contains(int64_t position) const { return begin <= position && position < end; }
};

// The outputs from index `first` on that are worked out together. They fill a range of each axis.
struct Band {
  size_t first = 0;
  size_t size = 0;
  Positions images;
  Positions channels;
  Positions rows;
  Positions columns;
};

// The band of at most `most` elements that holds an element.
Band BandAround(const TransposedConvOp& op, size_t index, size_t most);

size_t OutputElements(const TransposedConvOp& op);
size_t OutputChannelOf(const TransposedConvOp& op, size_t output);

// The number of weights of one output channel.
inline int64_t TermsOf(const TransposedConvOp& op) {
  return op.height.kernel * op.width.kernel * op.input_channels / op.groups;
}

// Keeps a T for each element of the band that was last asked about.
template <class T>
class Banded {
 public:
  explicit Banded(const TransposedConvOp& op) : op_(op) {
    const bool is_small = OutputElements(op) * TermsOf(op) <= kLargestBand;
    next_size_ = is_small ? kLargestBand : 1;
  }

  // `compute` takes a Band, and returns a std::vector<T> for it.
  template <class Compute>
  const T& At(size_t index, const Compute& compute) {
    if (index < band_.first || index >= band_.first + band_.size) {
      band_ = BandAround(op_, index, next_size_);
      values_ = compute(band_);
      next_size_ = std::min(8 * next_size_, kLargestBand);
    }
    return values_[index - band_.first];
  }

 private:
  static constexpr size_t kLargestBand = size_t{1} << 15;

  const TransposedConvOp& op_;
  size_t next_size_;  // Starts at 1 and grows, so a single element is cheap.
  Band band_;
  std::vector<T> values_;
};

}  // namespace qverify::reference
