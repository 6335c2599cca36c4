#include "optimized/kernels/internal/pieces.h"

#include <algorithm>

namespace qverify::kernels::internal {
namespace {

// Cuts about kJobElements off the start of `rest` into `piece`, which is a copy of it. Says whether
// any are left.
bool CutOff(Group& rest, Group& piece) {
  if (rest.rows > 1) {
    piece.rows = std::clamp<size_t>(kJobElements / rest.length, 1, rest.rows);
    rest.rows -= piece.rows;
    rest.offset += piece.rows * rest.stride;
    return rest.rows > 0;
  }
  // The next piece must start at lane 0, or at the start of a block.
  if (rest.length < 2 * kJobElements) return false;
  piece.length = kJobElements - kJobElements % rest.lanes;
  rest.length -= piece.length;
  rest.offset += piece.length;
  if (rest.spacing == Spacing::kBlocks) rest.first_parameter += piece.length / rest.run;
  return true;
}

}  // namespace

std::optional<Piece> Pieces::Next() {
  const bool is_first = !rest_;
  if (is_first) rest_ = groups_.Next();
  if (!rest_) return std::nullopt;
  Piece piece = {*rest_, elements_ / kJobElements, is_first, true, turns_};
  piece.is_last = !CutOff(*rest_, piece);
  if (piece.is_last) rest_.reset();
  elements_ += piece.rows * piece.length;
  if (!piece.is_first || !piece.is_last) ++turns_;
  return piece;
}

}  // namespace qverify::kernels::internal
