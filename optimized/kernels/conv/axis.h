// The index mapping of one spatial axis, turned from a scatter into a gather.
//
// Output index o = position * stride + phase. Tap k sends input i to i * stride + t, where
// t = k * dilation - pad_begin. So it serves the one phase t mod stride, whose every position reads
// the input at position - floor(t / stride). No inserted zero is ever multiplied.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "optimized/kernels/conv2d_transpose.h"

namespace qverify::kernels::internal::conv {

// Needs numerator >= 0 and denominator > 0.
constexpr int64_t DivideUp(int64_t numerator, int64_t denominator) {
  return (numerator + denominator - 1) / denominator;
}

constexpr int64_t RoundUp(int64_t value, int64_t step) { return DivideUp(value, step) * step; }

struct Tap {
  int64_t phase = 0;
  int64_t index = 0;   // In the kernel.
  int64_t offset = 0;  // From a position to the input that it reads.
};

class PhasedAxis {
 public:
  explicit PhasedAxis(const ConvAxis& axis);

  int64_t input() const { return input_; }
  int64_t output() const { return output_; }
  int64_t stride() const { return stride_; }

  // min(stride, output): an output shorter than the stride has fewer phases.
  int64_t phases() const;
  int64_t Positions(int64_t phase = 0) const { return DivideUp(output_ - phase, stride_); }

  // The taps that carry some input to some output, in order of phase.
  std::span<const Tap> taps() const { return taps_; }
  std::span<const Tap> TapsOf(int64_t phase) const;
  double TapsPerPhase() const {
    return static_cast<double>(taps_.size()) / static_cast<double>(phases());
  }

 private:
  int64_t input_;
  int64_t output_;
  int64_t stride_;
  std::vector<Tap> taps_;
};

// Says which inputs to stage for a run of consecutive positions, and where each lands in the copy.
// Where a large dilation leaves gaps between them the gaps are cut out, so the length is at most
// taps * positions.
class Window {
 public:
  struct Segment {
    int64_t offset = 0;  // Of its first input, from the first position.
    int64_t start = 0;   // In the window.
    int64_t halo = 0;    // Its length less the number of positions.
  };

  Window() = default;
  Window(const PhasedAxis& axis, int64_t positions);

  int64_t length() const { return length_; }
  std::span<const Segment> segments() const { return segments_; }

  // Where in the window the first position finds the input of this tap.
  int64_t Locate(const Tap& tap) const;

 private:
  int64_t length_ = 0;
  std::vector<Segment> segments_;
};

}  // namespace qverify::kernels::internal::conv
