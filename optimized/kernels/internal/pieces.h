// Cuts the groups of a layout into pieces, and shares those out among threads. The cuts depend on
// the layout alone, so sums are taken in the same order by any number of threads.
#pragma once

#include <hwy/cache_control.h>

#include <cstddef>
#include <optional>

#include "optimized/kernels/internal/share.h"
#include "optimized/kernels/internal/walk.h"

namespace qverify::kernels::internal {

// A job is the pieces that start within one stretch of this many elements of the walk. It takes
// some tens of microseconds.
inline constexpr size_t kJobElements = size_t{1} << 17;

// Some rows of a group, or a part of its only row.
struct Piece : Group {
  size_t job = 0;
  bool is_first = true;  // Of its group.
  bool is_last = true;
  // How many pieces before it are of groups that have several.
  size_t turn = 0;
};

class Pieces {
 public:
  Pieces(const Layout& layout, Broadcasts broadcasts) : groups_(layout, broadcasts) {}

  std::optional<Piece> Next();

 private:
  Groups groups_;
  std::optional<Group> rest_;
  size_t elements_ = 0;
  size_t turns_ = 0;
};

// Calls action(piece) for every piece. Each thread takes its own in order.
template <class Action>
void ForEachPiece(const Layout& layout, Broadcasts broadcasts, Threads* threads,
                  const Action& action) {
  const size_t job_count = (layout.elements() + kJobElements - 1) / kJobElements;
  Share(threads, job_count, JobOrder::kAscending, [&](size_t /*worker*/, Jobs& jobs) {
    Pieces pieces(layout, broadcasts);
    std::optional<Piece> piece = pieces.Next();
    while (const std::optional<size_t> job = jobs.Take()) {
      for (; piece && piece->job <= *job; piece = pieces.Next()) {
        if (piece->job == *job) action(*piece);
      }
    }
    if (job_count > 1) hwy::FlushStream();
  });
}

}  // namespace qverify::kernels::internal
