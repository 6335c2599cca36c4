// A search for a simpler failing case, and the moves that several operators share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/case.h"

namespace qverify::generators {

class Shrinking {
 public:
  using Predicate = std::function<bool(const Case&)>;

  Shrinking(Case failing, Predicate still_fails, size_t max_calls);

  // The simplest failing case so far. A successful TryEdit() invalidates references into it.
  const Case& best() const { return best_; }
  const CaseData& data() const { return best_.data(); }
  size_t successes() const { return successes_; }
  bool exhausted() const { return calls_left_ == 0; }

  // Edits a copy of the best case, and adopts it if it is valid, is new, and still fails. An edit
  // may give up by throwing InputError.
  bool TryEdit(const std::function<void(CaseData&)>& edit);

 private:
  Case best_;
  Predicate still_fails_;
  size_t calls_left_;
  size_t successes_ = 0;
  std::unordered_set<uint64_t> tried_;
};

// Edits a case so that only some positions of one of its dimensions remain.
using KeepPositions = std::function<void(CaseData&, const std::vector<int64_t>&)>;

// Removes what it can of a dimension that has `extent` positions.
void ShrinkDimension(Shrinking& shrinking, int64_t extent, const KeepPositions& keep);

// Makes scalars of those parameters that are present: all at once, or else one by one.
void ShrinkToScalars(Shrinking& shrinking, std::initializer_list<std::string_view> parameters);

// Shrinks the shapes of an operator whose data and gradients have parameters along an axis.
void ShrinkElementwise(Shrinking& shrinking, std::initializer_list<std::string_view> parameters);

// Keeps the quotient of two inputs, and makes the scalar `divisor` 1.
void ShrinkByDividing(Shrinking& shrinking, std::string_view dividend, std::string_view divisor);

// Keeps the product of integer codes and a scalar scale as nearly as it can, and makes the scale a
// larger power of two, so that the codes become smaller.
void ShrinkByMultiplying(Shrinking& shrinking, std::string_view codes, std::string_view scale);

// Keeps the difference of two integer inputs, and makes the scalar `zero_point` 0.
void ShrinkBySubtracting(Shrinking& shrinking, std::string_view codes, std::string_view zero_point);

}  // namespace qverify::generators
