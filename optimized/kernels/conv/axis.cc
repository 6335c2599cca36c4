#include "optimized/kernels/conv/axis.h"

#include <algorithm>
#include <iterator>

namespace qverify::kernels::internal::conv {

PhasedAxis::PhasedAxis(const ConvAxis& axis, Direction direction)
    : output_(OutputOf(axis, direction)),
      stride_(direction == Direction::kForward ? 1 : axis.stride),
      step_(axis.stride / stride_) {
  for (int64_t index = 0; index < axis.kernel; ++index) {
    const int64_t reach = index * axis.dilation - axis.pad_begin;
    const int64_t phase = (reach % stride_ + stride_) % stride_;
    const int64_t offset = direction == Direction::kForward ? reach : (phase - reach) / stride_;
    const bool connects =
        phase < output_ && offset < axis.input && offset + (Positions(phase) - 1) * step_ >= 0;
    if (connects) taps_.push_back({phase, index, offset});
  }
  std::ranges::sort(taps_, [](const Tap& a, const Tap& b) {
    return a.phase != b.phase ? a.phase < b.phase : a.offset < b.offset;
  });
}

int64_t PhasedAxis::phases() const { return std::min(stride_, output_); }

std::span<const Tap> PhasedAxis::TapsOf(int64_t phase) const {
  const auto found = std::ranges::equal_range(taps_, phase, {}, &Tap::phase);
  return {found.begin(), found.end()};
}

Window::Window(const PhasedAxis& axis, int64_t positions) : step_(axis.step()) {
  std::vector<int64_t> offsets;
  offsets.reserve(axis.taps().size());
  for (const Tap& tap : axis.taps()) offsets.push_back(tap.offset);
  std::ranges::sort(offsets);

  for (const int64_t offset : offsets) {
    const bool after_gap = segments_.empty() ||
                           offset > segments_.back().offset + LengthOf(segments_.back(), positions);
    if (after_gap) segments_.push_back({.offset = offset, .start = length_});
    Segment& segment = segments_.back();
    segment.halo = offset - segment.offset;
    length_ = segment.start + LengthOf(segment, positions);
  }
}

int64_t Window::Locate(const Tap& tap) const {
  const Segment& segment =
      *std::prev(std::ranges::upper_bound(segments_, tap.offset, {}, &Segment::offset));
  return segment.start + tap.offset - segment.offset;
}

}  // namespace qverify::kernels::internal::conv
