// The reference's output for every input of a ScalarFunction, as the runs in which it is constant.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "core/numbers/scalar_function.h"
#include "reference/breakpoints/reading.h"
#include "reference/reference.h"

namespace qverify::reference {

class IntegerOracle;

// Immutable, so threads may share one.
class Staircase {
 public:
  // Unsupported if the arithmetic refuses the parameters, or the inputs are too many.
  static std::variant<Staircase, Unsupported> Of(const ScalarFunction& function,
                                                 const Arithmetic& arithmetic);

  // They cover the domain in order. None holds two kinds of float, or inputs on both sides of zero.
  std::span<const Stair> stairs() const { return stairs_; }
  std::span<const Stair> StairsIn(Stretch stretch) const;
  bool has_dense_stairs() const { return oracle_ != nullptr; }

  // The bits of the output for each input of `stretch`, into consecutive elements of `bits`.
  void Compute(Stretch stretch, std::span<uint64_t> bits) const;
  uint64_t BitsAt(int64_t position) const;

 private:
  Staircase(ScalarFunction function, const Arithmetic& arithmetic)
      : function_(std::move(function)), arithmetic_(arithmetic) {}

  void ComputeDense(Stretch stretch, std::span<uint64_t> bits) const;

  ScalarFunction function_;
  Arithmetic arithmetic_;
  std::vector<Stair> stairs_;
  std::shared_ptr<const IntegerOracle> oracle_;
};

// The inputs that both define, and for which they give different outputs.
std::vector<Stretch> Differences(const Staircase& a, const Staircase& b, Stretch within);

// Calls action(stretch, stair of a, stair of b) for each part of `within` in which neither changes.
template <class Action>
void ForEachOverlap(const Staircase& a, const Staircase& b, Stretch within, const Action& action) {
  for (const Stair& first : a.StairsIn(within)) {
    const Stretch part = first.Within(within);
    for (const Stair& second : b.StairsIn(part)) action(second.Within(part), first, second);
  }
}

}  // namespace qverify::reference
