// The index mapping of one spatial axis, as a gather: output index = position * stride + phase, and
// each tap of that phase reads the input at position * step + offset.
//
// An ordinary convolution has one phase, and its stride is the step. A transposed one has a step
// of 1. Its tap k sends input i to i * stride + t, where t = k * dilation - pad_begin. So that tap
// serves the one phase t mod stride, with the offset -floor(t / stride). No inserted zero is ever
// multiplied.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels::internal::conv {

// Needs numerator >= 0 and denominator > 0.
constexpr int64_t DivideUp(int64_t numerator, int64_t denominator) {
  return (numerator + denominator - 1) / denominator;
}

constexpr int64_t RoundUp(int64_t value, int64_t step) { return DivideUp(value, step) * step; }

enum class Direction : uint8_t { kForward, kTransposed };

constexpr int64_t OutputOf(const ConvAxis& axis, Direction direction) {
  return direction == Direction::kForward ? axis.forward_output() : axis.output();
}

struct Tap {
  int64_t phase = 0;
  int64_t index = 0;   // In the kernel.
  int64_t offset = 0;  // The input that position 0 reads.
};

class PhasedAxis {
 public:
  PhasedAxis(const ConvAxis& axis, Direction direction);

  int64_t output() const { return output_; }
  int64_t stride() const { return stride_; }
  int64_t step() const { return step_; }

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
  int64_t output_;
  int64_t stride_;
  int64_t step_;
  std::vector<Tap> taps_;
};

// Says which inputs to stage for a run of consecutive positions, and where each lands in the copy.
// Where a large dilation leaves gaps between them the gaps are cut out, so the length is at most
// taps * positions * step.
class Window {
 public:
  struct Segment {
    int64_t offset = 0;  // Of its first input, from the first position.
    int64_t start = 0;   // In the window.
    int64_t halo = 0;    // From the first input of a position to its last.
  };

  Window(const PhasedAxis& axis, int64_t positions);

  int64_t length() const { return length_; }
  int64_t step() const { return step_; }
  // The part of a segment that so many positions read.
  int64_t LengthOf(const Segment& segment, int64_t positions) const {
    return (positions - 1) * step_ + 1 + segment.halo;
  }
  std::span<const Segment> segments() const { return segments_; }

  // Where in the window the first position finds the input of this tap.
  int64_t Locate(const Tap& tap) const;

 private:
  int64_t length_ = 0;
  int64_t step_;
  std::vector<Segment> segments_;
};

}  // namespace qverify::kernels::internal::conv
