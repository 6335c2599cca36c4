#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "reference/evaluator.h"
#include "reference/real.h"
#include "reference/steps.h"

namespace qverify::reference {

// A float32 sum that starts at +0 and whose order is not specified: every result that some order,
// or some tree of partial sums, can give.
class FloatSum {
 public:
  enum class Terms : uint8_t {
    kFloats,
    kFlushedFloats,  // Subnormal partial sums become zero.
    kProducts,       // Exact products of two floats, which may be fused or rounded first.
  };

  explicit FloatSum(Terms terms) : terms_(terms) {}

  void Add(const Real& term);
  // Adds `count` finite terms other than 0 at once. All are multiples of 2^lowest_bit. The positive
  // ones add up to `positive`, and the others to -`negative`.
  void AddMany(int64_t count, int lowest_bit, const Real& positive, const Real& negative);

  // One value if every order agrees, otherwise an enclosure. `formula` describes the terms.
  ElementValue Result(std::string_view formula, Steps& steps) const;

 private:
  bool IsExactInEveryOrder() const;
  int64_t Roundings() const;
  Real WorstError() const;

  Terms terms_;
  int64_t count_ = 0;                           // Of the finite terms other than 0.
  int grid_ = std::numeric_limits<int>::max();  // They are all multiples of 2^grid_.
  Real positive_;
  Real negative_;    // As a magnitude.
  Real non_finite_;  // The sum of the NaNs and infinities.
};

}  // namespace qverify::reference
