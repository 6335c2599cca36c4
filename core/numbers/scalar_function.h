// An elementwise operator with one entry of its parameters held fixed: a function of x alone.
// Blocks that work out their own scale are two such functions.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/numbers/domain.h"

namespace qverify {

class ScalarFunction {
 public:
  enum class Varied : uint8_t {
    kElement,
    kPeak,       // From the one element of a block that is not 0, to the block's scale.
    kUnderPeak,  // From an element beside a fixed peak, to its code. A larger one is undefined.
  };

  // Longer blocks would make the sweep of their peaks take days.
  static constexpr int64_t kLongestBlock = 256;
  static bool CanDescribe(const Case& input);

  // One for each distinct entry of the parameters, in their order. Needs a case that it can
  // describe. A gradient's incoming value is the case's first that shows a mask, or else 1.
  static std::vector<ScalarFunction> AllOf(const Case& input);

  const std::string& op() const { return fixed_.op; }
  size_t entry() const { return entry_; }
  bool is_one_of_many() const { return !spread_.empty(); }
  const Placement& placement() const { return placement_; }  // In the case that it came from.
  // Of x, which must have at most 32 bits.
  Domain domain() const { return Domain(input_); }

  Varied varied() const { return varied_; }
  // The output that it gives, by its place among those of a case.
  size_t output() const { return varied_ == Varied::kPeak ? 1 : 0; }
  const OutputSpec& OutputOf(const Case& input) const { return input.outputs()[output()]; }
  // Where the input of that number lies in the x of CaseOf(), and its result in the output.
  size_t InputIndex(int64_t number) const;
  size_t OutputIndex(int64_t number) const;
  double fixed_peak() const { return fixed_peak_; }
  // One block that begins with the values at those two positions.
  Case BlockOf(int64_t peak, int64_t element) const;

  // Of +0, or of the zero point of an integer x.
  int64_t ZeroPosition() const;

  // A case whose `count` elements all have the value at `position`, and this entry's parameters.
  // It keeps the granularity, so a profile chooses the same rule and a kernel the same path.
  // An int64 has no positions, and is 0.
  Case CaseOf(int64_t count, int64_t position) const {
    return CaseOf(count, Stretch{position, position + 1});
  }
  // The same with the inputs of a stretch, whose last is repeated.
  Case CaseOf(int64_t count, Stretch inputs) const;

  // A table of more inputs would take hours.
  static constexpr int64_t kLargestTable = 1 << 16;

  // For a tabular operator, a position stands for a code of each data input, and the last input
  // counts fastest. These take the place of domain().
  int64_t TableSize() const;
  std::string TextAt(int64_t position) const;
  // A row with an element for each position. An input that `constant` names is a single element.
  Case RowOf(const std::vector<int64_t>& positions, std::string_view constant = "") const;
  std::vector<std::string_view> DataNames() const;

  // All that is held fixed, such as "dtype=int8 scale=0.1 x=float32".
  std::string Text() const;

 private:
  ScalarFunction(const Case& input, size_t entry, Varied varied = Varied::kElement);
  Case BlocksOf(int64_t blocks, const std::vector<uint64_t>& bits) const;

  CaseData fixed_;  // Without x. Every input is a scalar.
  DType input_;
  size_t entry_;
  Placement placement_;
  Varied varied_;
  double fixed_peak_ = 0;
  bool has_channels_last_ = false;
  std::vector<std::string> spread_;  // The parameters that were not scalars.
};

}  // namespace qverify
