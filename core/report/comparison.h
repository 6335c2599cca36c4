// What `compare` finds out about some cases of one operator.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace qverify {

struct Throughput {
  double rate = 0;
  std::string unit;  // "elements" or "MAC", each second.
  int64_t work = 0;  // Of the case that was timed, in that unit.
  bool includes_pipe = false;
};

// How the elements of a second tensor differ from those of a first. Integers differ by codes, and
// floats by units in the last place.
struct Histogram {
  // The key of a NaN against a number.
  static constexpr int64_t kNan = INT64_MAX;

  size_t elements = 0;
  // By the difference, or for a large one by the least of its range. 0 is left out.
  std::map<int64_t, size_t> histogram;

  // Needs tensors of one type and size.
  void Add(const Tensor& first, const Tensor& second);
  // Counts one difference other than 0, or kNan. It does not count an element.
  void AddDifference(int64_t difference);
  Histogram& operator+=(const Histogram& other);
  size_t differing() const;
};

// A key of the histogram, such as "-1" or "+5 to +16".
std::string DifferenceText(int64_t key);

// Distances from the real-number result, in steps of the quantization grid.
struct RealError {
  double worst = 0;
  double sum = 0;
  size_t elements = 0;

  double mean() const { return sum / static_cast<double>(elements); }
  RealError& operator+=(const RealError& other);
};

struct Comparison {
  struct Side {
    std::string name;
    RealError error;
    std::optional<Throughput> throughput;
  };
  struct Pair {
    size_t first = 0;  // Places among the sides.
    size_t second = 0;
    Histogram differences;
  };

  std::string op;
  std::string layer;  // Empty unless the cases are those of a model's layer.
  std::vector<Side> sides;
  std::vector<Pair> pairs;
};

}  // namespace qverify
