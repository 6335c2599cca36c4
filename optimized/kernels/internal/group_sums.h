// The sums of the two parameter gradients of a backward pass.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>

#include "optimized/kernels/internal/fake_quant_stages.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels::internal {

// One gradient over one group, lane by lane as LaneSums describes.
class GroupSums {
 public:
  void Clear(const Group& group) { std::fill_n(sums_.data(), Width(group), 0.0); }
  double* data() { return sums_.data(); }

  void Add(const Group& group, const GroupSums& other) {
    for (size_t lane = 0; lane < Width(group); ++lane) sums_[lane] += other.sums_[lane];
  }

  // Writes finish(parameter, sum) as the float32 of each parameter of the group.
  template <class Finish>
  void Write(const Group& group, MutableView totals, const Finish& finish) {
    const size_t lanes = group.uniform() ? kUniformSums : group.lanes;
    const size_t run = group.uniform() ? kUniformSums : group.run;
    const size_t period = std::min(group.parameters * run, lanes);
    for (size_t row = period; row < lanes; row += period) {
      for (size_t lane = 0; lane < period; ++lane) sums_[lane] += sums_[row + lane];
    }
    size_t parameter = group.first_parameter;
    for (size_t first = 0; first < period; first += run, ++parameter) {
      double sum = 0;
      for (size_t lane = first; lane < std::min(first + run, period); ++lane) sum += sums_[lane];
      const float total = finish(parameter, sum);
      std::memcpy(totals.bytes.data() + parameter * sizeof(total), &total, sizeof(total));
    }
  }

 private:
  static size_t Width(const Group& group) {
    return group.uniform() ? kUniformSums : WholeGranules(group.lanes);
  }

  Lanes<double> sums_;
};

// Runs stage(piece, LaneSums) on every piece, and writes finish(parameter, sum) to the totals.
//
// The pieces of a group are added in their order, so a thread may wait for the piece before its
// own. That one was taken earlier, by a thread that is running, so the wait ends.
template <class Stage, class Finish>
void SumPieces(const Layout& layout, Threads* threads, std::array<MutableView, 2> totals,
               const Stage& stage, const Finish& finish) {
  std::array<GroupSums, 2> running;
  std::atomic<size_t> turn = 0;
  ForEachPiece(layout, Broadcasts::kNo, threads, [&](const Piece& piece) {
    std::array<GroupSums, 2> own;
    for (GroupSums& sums : own) sums.Clear(piece);
    stage(piece, LaneSums{own[0].data(), own[1].data()});
    if (piece.is_first && piece.is_last) {
      for (size_t k = 0; k < 2; ++k) own[k].Write(piece, totals[k], finish);
      return;
    }
    for (size_t seen = turn; seen != piece.turn; seen = turn) turn.wait(seen);
    for (size_t k = 0; k < 2; ++k) {
      if (piece.is_first) running[k].Clear(piece);
      running[k].Add(piece, own[k]);
      if (piece.is_last) running[k].Write(piece, totals[k], finish);
    }
    ++turn;
    turn.notify_all();
  });
}

// Checks the two outputs of a backward pass, and gives them the sum of no terms.
inline Status ClearTotals(MutableView first, MutableView second, const Layout& layout) {
  for (const MutableView& totals : {first, second}) {
    if (totals.Holds(DType::kFloat32, layout.parameters())) continue;
    return Status::Invalid("the gradient of a parameter needs one float32 for each of its values");
  }
  std::fill(first.bytes.begin(), first.bytes.end(), std::byte{0});
  std::fill(second.bytes.begin(), second.bytes.end(), std::byte{0});
  return {};
}

}  // namespace qverify::kernels::internal
