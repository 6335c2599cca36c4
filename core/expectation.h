#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace qverify {

enum class Allowed : uint8_t {
  kExact,      // One bit pattern.
  kEnclosed,   // Any value between two: a float sum of unspecified order.
  kUndefined,  // Anything: the framework promises nothing.
};

// What is allowed for one output element: a float's bit pattern, or an integer as an int64.
struct AllowedElement {
  Allowed allowed = Allowed::kExact;
  uint64_t value = 0;
  uint64_t low = 0;  // The ends of an enclosure.
  uint64_t high = 0;
};

struct ExpectedTensor {
  std::string name;
  Tensor value;  // An allowed value for every element.
  std::vector<Allowed> allowed;
  // The ends of each enclosure. Both are `value` where there is none.
  Tensor low;
  Tensor high;

  bool operator==(const ExpectedTensor&) const = default;
};

// What the reference allows for the outputs of one case.
struct Expectation {
  std::vector<ExpectedTensor> outputs;

  // Where `outputs` imitates a known defect, the right outputs are allowed in their place: one or
  // the other throughout the case. Both are empty otherwise.
  std::string defect;
  std::vector<ExpectedTensor> corrected;

  // Why the first undefined element is so.
  std::string undefined_because;
  // The undefined elements that lie under a NaN scale, which itself is defined.
  size_t under_nan_scales = 0;

  // Of the elements that could be clamped or masked, how many there are and how many were.
  size_t clampable = 0;
  size_t clamped = 0;

  bool operator==(const Expectation&) const = default;

  // The `value` of each output.
  Tensors Values() const;
};

inline Tensors Expectation::Values() const {
  Tensors values;
  for (const ExpectedTensor& output : outputs) values.emplace(output.name, output.value);
  return values;
}

}  // namespace qverify
